/* `cairn admin backup`. */
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/backup_source.h"
#include "client/hold.h"
#include "server/backup/archive.h"
#include "tools/cairn/backup/backup_text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/interrupt.h"

#define SYNC_INTERVAL_MS 200
#define HOLD_INTERVAL_MS 10000 /* Each move of the subscription is one more edit to copy. */
#define OUTAGE_PAUSE_S 1
#define PATROL_INTERVAL_MS 1000
#define PATROL_BYTES (4 * MIB)

enum {
    OPTION_FOLLOW = 1,
    OPTION_NEW_IMAGE
};

struct backup {
    struct cairn *client;
    struct archive archive;
    char subscription[sizeof "backup-" + 8];
    bool follows, wants_image, has_gap, has_told_damage;
    struct source_log log;
    struct inspection inspection;
    struct patrol patrol;
    uint64_t next_sync_ms, next_hold_ms, next_patrol_ms;
};

/* No failure of the backup's own disk has one of these codes. */
static bool may_pass(int rc)
{
    return exit_status_of((enum cairn_code)rc) == EXIT_UNREACHABLE;
}

static bool skips_log(const struct backup *backup)
{
    return backup->has_gap || backup->archive.synced_txid == 0;
}

/* A cluster whose disks are full takes no write, and is worth a backup all the more. */
static int hold(struct backup *backup, struct cairn_error *err)
{
    struct cairn_position synced = {.txid = backup->archive.synced_txid};
    int rc =
        hold_log(backup->client, backup->subscription, skips_log(backup) ? NULL : &synced, err);

    backup->next_hold_ms = clock_now_ms() + HOLD_INTERVAL_MS;
    return rc == CAIRN_NO_SPACE ? 0 : rc;
}

static int take_image_bytes(void *archive, uint64_t offset, struct bytes bytes,
                            struct cairn_error *err)
{
    if (offset == 0)
        TRY(archive_begin_image(archive, err));
    return archive_add_to_image(archive, bytes, err);
}

static int take_image(struct backup *backup, struct cairn_error *err)
{
    TRY(source_fetch_image(backup->client, &backup->archive, take_image_bytes, err));
    TRY(archive_finish_image(&backup->archive, skips_log(backup), err));
    backup->wants_image = backup->has_gap = false;
    return 0;
}

/* Damage ends the round, so that the next tells of it, and takes an image if need be. */
static int patrol(struct backup *backup, struct cairn_error *err)
{
    backup->next_patrol_ms = clock_now_ms() + PATROL_INTERVAL_MS;
    if (inspect_further(&backup->inspection, &backup->patrol, PATROL_BYTES))
        return 0;
    backup->has_told_damage = false;
    backup->log.is_enough = true;
    return manifest_write(&backup->archive.manifest, err);
}

static int take_batches(struct source_log *log, struct bytes batches, struct cairn_error *err)
{
    struct backup *backup = CONTAINER_OF(log, struct backup, log);

    TRY(archive_append(&backup->archive, batches, err));
    log->txid = backup->archive.position.txid;
    if (clock_now_ms() < backup->next_sync_ms)
        return 0;
    TRY(archive_sync(&backup->archive, err));
    backup->next_sync_ms = clock_now_ms() + SYNC_INTERVAL_MS;
    log->is_enough = backup->follows && archive_wants_image(&backup->archive);
    if (backup->follows && clock_now_ms() >= backup->next_patrol_ms)
        TRY(patrol(backup, err));
    int rc = clock_now_ms() >= backup->next_hold_ms ? hold(backup, err) : 0;
    return may_pass(rc) ? 0 : rc;
}

/* A run that follows has no end at which to say so. */
static void tell_damage(struct backup *backup)
{
    const struct manifest *manifest = &backup->archive.manifest;

    if (!backup->follows || backup->has_told_damage || manifest_count(manifest, PART_DAMAGED) == 0)
        return;
    (void)report(EXIT_REFUSED, "the backup is damaged, and goes on from a sound image");
    backup_text_print(stderr, manifest);
    backup->has_told_damage = true;
}

static int copy_log(struct backup *backup, struct cairn_error *err)
{
    struct archive *archive = &backup->archive;

    backup->log = (struct source_log){
        .take = take_batches, .txid = archive->position.txid, .follows = backup->follows};
    int rc = source_read_log(backup->client, archive->manifest.cluster_id, &backup->log, err);
    if (rc == 0 || rc == CAIRN_EXPIRED || may_pass(rc))
        TRY(archive_sync(archive, err));
    return rc;
}

static int copy_round(struct backup *backup, struct cairn_error *err)
{
    TRY(hold(backup, err));
    if (backup->wants_image || backup->has_gap || archive_wants_image(&backup->archive))
        TRY(take_image(backup, err));
    tell_damage(backup);
    return copy_log(backup, err);
}

static int copy(struct backup *backup, struct cairn_error *err)
{
    for (;;) {
        int rc = copy_round(backup, err);
        if (rc == CAIRN_EXPIRED) {
            (void)report(EXIT_REFUSED,
                         "the cluster no longer has the log after txid %" PRIu64
                         ": taking a new image, and leaving a gap up to that",
                         backup->archive.synced_txid);
            backup->has_gap = true;
        } else if (!backup->follows || (rc != 0 && !may_pass(rc))) {
            return rc;
        } else if (rc != 0) {
            (void)report(EXIT_UNREACHABLE, "%s; trying again", err->message);
            (void)sleep(OUTAGE_PAUSE_S);
        }
    }
}

static int back_up(struct backup *backup, struct cairn_error *err)
{
    char id[UUID_STR_LEN];

    backup->inspection =
        (struct inspection){&backup->archive.manifest, SAMPLE_BYTES, backup_text_note_damage};
    TRY(archive_inspect(&backup->archive, &backup->inspection, err));
    uuid_unparse_lower(backup->archive.manifest.backup_id, id);
    (void)snprintf(backup->subscription, sizeof backup->subscription, "backup-%.8s", id);
    TRY(copy(backup, err));
    if (cairn_drop_subscription(backup->client,
                                &(struct cairn_drop_subscription_request){backup->subscription},
                                NULL, err) != 0 &&
        err->code != CAIRN_NOT_FOUND)
        (void)report(EXIT_REFUSED, "the backup's subscription %s may be left: %s",
                     backup->subscription, err->message);
    return 0;
}

static int run_backup(struct invocation *invocation)
{
    struct backup backup = {.client = invocation->client,
                            .follows = invocation_has(invocation, OPTION_FOLLOW),
                            .wants_image = invocation_has(invocation, OPTION_NEW_IMAGE)};
    struct cairn_error err;
    uuid_t cluster_id;

    if (invocation->operands[0][0] == '\0')
        return report(EXIT_USAGE, "DIR is empty");
    interrupt_catch(backup.follows); /* A backup may be ended at any moment. */
    if (source_find_cluster_id(backup.client, cluster_id, &err) != 0)
        return report_error(&err);
    int rc = archive_open(&backup.archive, invocation->operands[0], cluster_id, &err);
    if (rc == 0)
        rc = back_up(&backup, &err);
    int status = rc == 0 ? backup_text_conclude(&backup.archive.manifest, invocation->options.json,
                                                "the backup is up to date")
                         : 0;
    patrol_free(&backup.patrol);
    archive_close(&backup.archive);
    if (rc == 0)
        return status;
    return may_pass(rc) ? report_error(&err) : report(EXIT_REFUSED, "%s", err.message);
}

const struct command backup_command = {
    .name = "backup",
    .summary = "Copy an image and the log after it to a local directory",
    .details = "Service does not pause. Running it again on DIR adds the log since the last run, "
               "however that ended. It first reads the files that the present rests on, and some "
               "older ones. On damage it takes a new image if need be, says what is lost, and "
               "exits with 1. Only the superuser may take a backup.",
    .example = "cairn admin backup /backup --follow",
    .options = OPTIONS(
        {"follow", OPTION_FOLLOW, NULL, 0, "Go on copying the log as it grows", 0},
        {"new-image", OPTION_NEW_IMAGE, NULL, 0, "Add an image, even if the log is short", 0}),
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_backup,
};
