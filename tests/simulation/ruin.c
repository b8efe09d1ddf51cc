#include "tests/simulation/ruin.h"

#include <inttypes.h>
#include <stdio.h>
#include <utlist.h>

#include "server/io/twin.h"
#include "server/namespace/tables.h"
#include "server/node/verdict.h"
#include "tests/simulation/durable_log.h"
#include "tests/simulation/simulation.h"
#include "tests/simulation/wrap.h"

/* The least that any twin's record takes. */
#define TWIN_RECORD_SIZE SEALED_SIZE(8)

#define STRAY_KEY "stray"

static struct machine *diverging;

static bool is_flipped(const struct disk_file *file)
{
    return file != NULL && file->is_flipped;
}

static bool has_flipped(const struct machine *machine, const char *directory, const char *suffix)
{
    const struct disk_name *name;

    DL_FOREACH (machine->disk->names, name)
        if ((is_flipped(name->cached) || is_flipped(name->durable)) &&
            disk_name_matches(machine->disk, name, directory, suffix))
            return true;
    return false;
}

bool ruin_has_flipped_log(const struct machine *machine)
{
    return has_flipped(machine, "log", ".log");
}

static bool is_sound(const struct machine *machine, const struct image_header *image)
{
    char path[64];

    snprintf(path, sizeof path, "images/%020" PRIu64 ".image", image->mark.position.txid);
    const struct disk_file *file = disk_find(machine->disk, path);
    return image->mark.position.txid == 0 || (file != NULL && !file->is_flipped);
}

bool ruin_is_mended(const struct machine *machine)
{
    const struct storage *storage = &machine->server.node->storage;
    const struct disk_name *name;

    DL_FOREACH (machine->disk->names, name)
        if (is_flipped(name->cached) && disk_name_matches(machine->disk, name, "log", ".log") &&
            editlog_start_txid(storage->log) < machine->flipped_txid)
            return false;
    return is_sound(machine, &storage->images.newest) &&
           is_sound(machine, &storage->images.older) && storage_image_meets_log(storage);
}

bool ruin_has_harmed(const struct machine *machine)
{
    return machine->is_rebuilding || machine->is_ruined || machine->may_diverge ||
           machine->simulation->ledger.has_spread_divergence || ruin_has_flipped_log(machine) ||
           has_flipped(machine, "images", ".image");
}

static bool may_lose_data(const struct machine *victim)
{
    struct simulation *simulation = victim->simulation;
    int harmed = 0;

    FOR_EACH_MACHINE (simulation, machine)
        harmed += machine == victim || ruin_has_harmed(machine);
    return harmed <= (int)simulation->config->node_count / 2 &&
           simulation->ledger.committed.txid > 0;
}

/* Could it survive the loss of one of its store, an image, and the log that its store holds? */
static bool has_spare_copy(const struct machine *victim)
{
    const struct node *node = victim->server.node;

    return victim->simulation->count == 1 && !ruin_has_harmed(victim) && node != NULL &&
           !host_has_fault(node->host) && storage_image_meets_log(&node->storage) &&
           disk_find_durable(victim->disk, VERDICT_STORE_REBUILT) == NULL;
}

static void flip(struct machine *victim, struct disk_file *file, const char *name, uint64_t offset)
{
    LOG_INFO("fault", "%s has a bit flipped in %s, at byte %" PRIu64, machine_name(victim), name,
             offset);
    victim->simulation->coverage->flips++;
    disk_flip(victim->disk, file, offset);
}

static void stop_by_chance(struct machine *victim, uint64_t until_ms)
{
    struct trial *trial = victim->simulation->trial;

    if (one_in(trial, 2))
        machine_crash(victim, one_in(trial, 2), until_ms);
}

void ruin_disk(struct machine *victim, uint64_t until_ms)
{
    if (victim->is_at_work || !may_lose_data(victim))
        return;
    LOG_INFO("fault", "%s is wiped", machine_name(victim));
    machine_crash(victim, true, until_ms);
    disk_wipe(victim->disk);
    victim->is_rebuilding = true;
}

static bool may_lose_store(const struct machine *victim)
{
    return !victim->is_at_work && (victim->simulation->count > 1 || has_spare_copy(victim));
}

void ruin_store(struct machine *victim, uint64_t until_ms)
{
    if (!may_lose_store(victim))
        return;
    LOG_INFO("fault", "%s loses its store", machine_name(victim));
    machine_crash(victim, true, until_ms);
    disk_lose(victim->disk, STORE_FILE);
}

/* What the store does on finding a bad row. Real damage could make LMDB end the whole process. */
void ruin_row(struct machine *victim, uint64_t until_ms)
{
    struct cairn_error err;

    (void)until_ms;
    if (!may_lose_store(victim) || !machine_is_up(victim) ||
        disk_find_durable(victim->disk, VERDICT_STORE_REBUILT) != NULL)
        return;
    (void)error_set(&err, CAIRN_DAMAGED, BAD_ROW);
    host_raise_fault(&victim->server.host.host, &err);
}

void ruin_segment(struct machine *victim, uint64_t until_ms)
{
    uint64_t txid = victim->simulation->ledger.records[victim->index].held_txid;
    bool is_alone = has_spare_copy(victim);
    struct spot spot;

    if (is_alone)
        txid = store_flushed(victim->server.node->storage.store).position.txid;
    if ((!is_alone && !may_lose_data(victim)) || ruin_has_flipped_log(victim) ||
        !durable_log_pick_spot(victim->disk, txid, !is_alone, &spot))
        return;
    flip(victim, spot.file, spot.path, spot.offset);
    victim->flipped_txid = spot.txid;
    stop_by_chance(victim, until_ms);
}

void ruin_image(struct machine *victim, uint64_t until_ms)
{
    struct trial *trial = victim->simulation->trial;
    const struct disk_name *chosen = NULL;
    const struct disk_name *name;
    uint64_t count = 0;

    DL_FOREACH (victim->disk->names, name)
        if (name->cached != NULL && !name->cached->is_flipped &&
            disk_name_matches(victim->disk, name, "images", ".image") && one_in(trial, ++count))
            chosen = name;
    if (chosen == NULL || !(has_spare_copy(victim) || may_lose_data(victim)))
        return;
    flip(victim, chosen->cached, chosen->text, roll(trial, chosen->cached->durable.size));
    /* Most images are replaced before anything would read them. */
    if (machine_is_up(victim) && one_in(trial, 2))
        (void)scrub_demand(&victim->server.node->scrub);
    stop_by_chance(victim, until_ms);
}

/* A copy can be spared only while the other is whole, and so not in the middle of an update. */
static bool has_two_copies(const struct disk_file *file)
{
    return file != NULL && !file->is_flipped && file->durable.size == 2 * TWIN_COPY_SIZE &&
           bytes_equal(buffer_bytes(&file->cached), buffer_bytes(&file->durable)) &&
           memcmp(file->durable.data, file->durable.data + TWIN_COPY_SIZE, TWIN_COPY_SIZE) == 0;
}

void ruin_twin(struct machine *victim, uint64_t until_ms)
{
    static const char *const paths[] = {"identity", "identity", "watermark", "log/bounds"};
    struct trial *trial = victim->simulation->trial;
    const char *path = PICK(trial, paths);
    struct disk_file *file = disk_find(victim->disk, path);
    uint64_t copy = roll(trial, 2);

    if (!has_two_copies(file))
        return;
    flip(victim, file, path, copy * TWIN_COPY_SIZE + roll(trial, TWIN_RECORD_SIZE));
    if (one_in(trial, 3) && may_lose_data(victim)) {
        flip(victim, file, path, (1 - copy) * TWIN_COPY_SIZE + roll(trial, TWIN_RECORD_SIZE));
        victim->is_ruined = true;
    }
    stop_by_chance(victim, until_ms);
}

void ruin_digest(struct machine *victim, uint64_t until_ms)
{
    (void)until_ms;
    if (diverging == NULL && may_lose_data(victim))
        ruin_digest_of(victim);
}

void ruin_digest_of(struct machine *victim)
{
    victim->may_diverge = true;
    diverging = victim;
}

WRAP(void, store_mark, struct store *store, struct position position)
{
    if (diverging != NULL && diverging->may_diverge && machine_is_up(diverging) &&
        diverging->server.node->storage.store == store) {
        LOG_INFO("fault", "%s writes a row that is not in the log, at txid %" PRIu64,
                 machine_name(diverging), position.txid);
        store_put(store, TABLE_CLUSTER, bytes_of_string(STRAY_KEY),
                  bytes_of_string(machine_name(diverging)));
        diverging->simulation->ledger.has_diverged = true;
        diverging = NULL;
    }
    real_store_mark(store, position);
}

bool ruin_has_stray_row(const struct machine *machine)
{
    struct store *store = machine->server.node->storage.store;
    struct row row;

    bool has_row = view_get(store_tip(store), TABLE_CLUSTER, bytes_of_string(STRAY_KEY), &row);
    store_rest(store);
    return has_row;
}

void ruin_no_more(void)
{
    diverging = NULL;
}
