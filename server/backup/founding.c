#include "server/backup/founding.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "server/io/lock.h"
#include "server/namespace/tables.h"
#include "server/node/storage.h"

#define IDENTITY_DRAFT IDENTITY_FILE ".draft"
#define DELETES_IN_BATCH 1000

static const enum table dropped_tables[] = {TABLE_SESSIONS, TABLE_REPLIES, TABLE_RECEIPTS,
                                            TABLE_SUBSCRIPTIONS, TABLE_FAILOVERS};

static char *path_of(const struct founding *founding, const char *name)
{
    return must_format("%s/%s", founding->directory, name);
}

/* Beginning */

static void note_name(void *found, const char *name)
{
    if (strcmp(name, "lock") != 0 && strcmp(name, "lost+found") != 0)
        *(struct quoted *)found = text_quote(bytes_of_string(name));
}

static int check_is_empty(const struct node_config *node, struct cairn_error *err)
{
    struct quoted found = {""};

    if (path_exists(node->data_dir))
        TRY(path_list(node->data_dir, &found, note_name, err));
    if (found.text[0] == '\0')
        return 0;
    return error_set(err, CAIRN_EXISTS,
                     "%s, the data_dir of %s, holds %s, and a new cluster needs it empty; move it "
                     "out of the way",
                     node->data_dir, node->id, found.text);
}

int founding_begin(struct founding *founding, const struct config *config, int self,
                   struct cairn_error *err)
{
    *founding = (struct founding){
        .config = config, .self = self, .directory = config->nodes[self].data_dir};
    founding->store_path = path_of(founding, STORE_FILE);
    workbench_init(&founding->bench);
    for (size_t node = 0; node < config->node_count; node++)
        TRY(check_is_empty(&config->nodes[node], err));
    TRY(lock_acquire(&founding->lock, founding->directory, err));
    TRY(check_is_empty(&config->nodes[self], err)); /* Now nobody else can be filling it. */
    founding->is_unfinished = true;

    char *path = path_of(founding, IMAGES_DIRECTORY);
    int rc = images_open(&founding->images, &founding->bench.host, path, (uuid_t){0}, err);
    free(path);
    return rc;
}

/* Finishing */

static int draft_identity(struct founding *founding, const char *path, const uuid_t cluster_id,
                          struct cairn_error *err)
{
    struct identity *identity = &founding->identity;
    struct promise promise = {.voted_for = NO_NODE};

    TRY(identity_open(identity, &founding->bench.host, founding->config, founding->self, path, true,
                      err));
    uuid_copy(promise.cluster_id, cluster_id);
    identity_set_promise(identity, &promise, NULL);
    (void)identity_step(identity);
    return workbench_run_jobs(&founding->bench, err);
}

static int empty_table(struct workbench *bench, enum table table, struct cairn_error *err)
{
    struct store *store = bench->store;
    struct buffer from = {0};
    int rc = 0;

    for (size_t count = DELETES_IN_BATCH; rc == 0 && count == DELETES_IN_BATCH;) {
        struct position position = store_applied(store).position;
        struct scan scan;
        struct row row;

        position.txid = store_next_txid(store);
        scan_open(&scan, store_tip(store), table, buffer_bytes(&from));
        for (count = 0; count < DELETES_IN_BATCH && scan_next(&scan, &row); count++)
            store_delete(store, table, row.key);
        scan_close(&scan);
        from.size = 0;
        if (count == DELETES_IN_BATCH)
            buffer_append(&from, row.key);
        store_mark(store, position);
        rc = workbench_step(bench, err);
    }
    buffer_free(&from);
    return rc;
}

/* The founder alone votes, and admits the others. The rows stay in the old cluster's format. */
static int encode_members(const struct founding *founding, struct buffer *out,
                          struct cairn_error *err)
{
    struct roster *roster = must_malloc(sizeof *roster);
    struct membership membership = membership_of_config(founding->config);
    struct membership old;
    struct row row;

    if (!view_get(store_tip(founding->bench.store), TABLE_CLUSTER, bytes_of_string(CLUSTER_MEMBERS),
                  &row))
        row = (struct row){0};
    roster_init(roster, founding->config, founding->self);
    int rc = membership_decode(&old, row.value, row.txid, roster, err);
    if (rc == CAIRN_UNSUPPORTED) {
        free(roster);
        return rc;
    }
    membership.format = MAX(membership.format, old.format);
    membership.is_founding = true;
    membership.members[founding->self].duty = DUTY_VOTER;
    membership_admit(&membership, founding->self, founding->identity.directory_id);
    membership_encode(&membership, roster, out);
    free(roster);
    return 0;
}

static int take_over_rows(struct founding *founding, struct position start, struct cairn_error *err)
{
    struct workbench *bench = &founding->bench;
    struct buffer members = {0};

    for (size_t i = 0; i < COUNT_OF(dropped_tables); i++)
        TRY(empty_table(bench, dropped_tables[i], err));
    TRY(encode_members(founding, &members, err));
    store_next_txid(bench->store);
    struct block_counters counters = block_counters_get(store_tip(bench->store));
    block_counters_leap(&counters, clock_wall_ms());
    block_counters_put(bench->store, &counters);
    store_put(bench->store, TABLE_CLUSTER, bytes_of_string(CLUSTER_MEMBERS),
              buffer_bytes(&members));
    store_mark(bench->store, start);
    buffer_free(&members);
    return workbench_flush(bench, err);
}

/* The other nodes start from this image. */
static int write_image(struct founding *founding, const struct founded *founded,
                       struct cairn_error *err)
{
    char *draft = images_draft_path(&founding->images, "founding");

    int rc = founding->bulk != NULL
                 ? bulk_load(&founding->bench, founding->bulk, founding->store_path, draft,
                             founded->cluster_id, err)
                 : workbench_write_image(&founding->bench, draft, founded->cluster_id, err);
    if (rc == 0)
        rc = images_publish(&founding->images, draft, founded->txid, err);
    free(draft);
    return rc;
}

static int create_log(const struct founding *founding, struct position start,
                      struct cairn_error *err)
{
    char *path = path_of(founding, LOG_DIRECTORY);
    int rc = editlog_create_after(path, founding->config->segment_bytes, start, err);

    free(path);
    return rc;
}

static int fill_directory(struct founding *founding, const char *identity_draft,
                          const struct founded *founded, struct cairn_error *err)
{
    struct position start = store_applied(founding->bench.store).position;

    start.txid = founded->txid;
    memcpy(&start.checksum, founded->cluster_id, sizeof start.checksum);
    if (!position_is_possible(start))
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "there are no txids left for a new cluster");
    TRY(draft_identity(founding, identity_draft, founded->cluster_id, err));
    TRY(take_over_rows(founding, start, err));
    TRY(write_image(founding, founded, err));
    return create_log(founding, start, err);
}

int founding_finish(struct founding *founding, uint64_t highest_txid, struct founded *founded,
                    struct cairn_error *err)
{
    char *draft = path_of(founding, IDENTITY_DRAFT);
    char *path = path_of(founding, IDENTITY_FILE);

    uuid_generate_random(founded->cluster_id);
    founded->txid = MAX(highest_txid, store_txid(founding->bench.store)) + FOUNDING_TXID_GAP;
    int rc = fill_directory(founding, draft, founded, err);
    if (rc == 0)
        rc = path_rename(draft, path, err);
    founding->is_unfinished = rc != 0;
    free(path);
    free(draft);
    return rc;
}

/* Closing */

/* Rule (2), backwards. */
static void discard_all(const struct founding *founding)
{
    static const char *const names[] = {IDENTITY_FILE,   IDENTITY_DRAFT,     IDENTITY_DRAFT ".new",
                                        STORE_FILE,      STORE_FILE "-lock", LOG_DIRECTORY,
                                        IMAGES_DIRECTORY};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        path_discard_in(founding->directory, names[i]);
}

void founding_close(struct founding *founding)
{
    workbench_close(&founding->bench);
    identity_close(&founding->identity);
    images_close(&founding->images);
    if (founding->is_unfinished)
        discard_all(founding);
    file_close(&founding->lock);
    free(founding->store_path);
}
