/* Keeping blocks at their replication, and decommissioning, with simulated DataNodes. */
#include "server/datanodes/commands.h"
#include "server/datanodes/copies.h"
#include "server/datanodes/healer.h"
#include "tests/server/herd.h"

#define SMALL 1000
#define A_WHILE_MS 6000
#define UNTIL_DEAD_MS (HERD_DEAD_MS + 2000)

#define count_of(set) ((unsigned)__builtin_popcount(set))
#define first_of(set) ((unsigned)__builtin_ctz(set))

static struct healer *healer_of(const struct herd *herd)
{
    return datanodes_healer(herd->solo->node.node->datanodes);
}

static const Pb__Datanodes *list(struct herd *herd)
{
    return solo_do(herd->solo, REQUEST(herd->trial, LIST_DATANODES))->datanodes;
}

static const Pb__BlockTroubles *troubles(struct herd *herd)
{
    const Pb__DatanodeSummary *summary = list(herd)->summary;

    assert_true(summary->has_surveyed);
    return summary->troubles;
}

static void assert_untroubled(struct herd *herd)
{
    Pb__BlockTroubles none = PB__BLOCK_TROUBLES__INIT;

    assert_string_equal(message_text(herd->trial, &troubles(herd)->base),
                        message_text(herd->trial, &none.base));
}

static void set_replication(struct herd *herd, const char *path, uint32_t replication)
{
    Pb__Request *request = PATH_REQUEST(herd->trial, SET_REPLICATION, path);

    request->set_replication->replication = replication;
    solo_do(herd->solo, request);
}

static void set_frozen(struct herd *herd, bool is_frozen)
{
    Pb__Request *request = REQUEST(herd->trial, SET_READ_ONLY);

    request->set_read_only->on = is_frozen;
    solo_do(herd->solo, request);
}

static void set_leaving(struct herd *herd, size_t index, bool is_leaving)
{
    Pb__Request *request = PATH_REQUEST(herd->trial, DECOMMISSION, herd->datanodes[index].uuid);

    request->decommission->cancel = !is_leaving;
    solo_do(herd->solo, request);
}

static const Pb__DatanodeStatus *status_of(struct herd *herd, size_t index)
{
    const Pb__Datanodes *all = list(herd);

    for (size_t i = 0; i < all->n_datanodes; i++)
        if (strcmp(text_of(herd->trial, all->datanodes[i]->id), herd->datanodes[index].uuid) == 0)
            return all->datanodes[i];
    CHECK(!"the DataNode is listed");
}

#define assert_service(herd, index, name) \
    assert_int_equal(status_of(herd, index)->service, PB__DATANODE_STATUS__SERVICE__##name)

static unsigned racks_of(const struct herd *herd, unsigned holders)
{
    unsigned racks = 0;

    for (size_t i = 0; i < herd->size; i++)
        racks |= (holders >> i & 1) << i % herd->rack_count;
    return racks;
}

static size_t commands_so_far(const struct herd *herd)
{
    return herd->mocks->copies + herd->mocks->deletions;
}

/* Copying */

static void a_dead_datanodes_blocks_are_copied_and_trimmed_when_it_returns(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 5, 2);
    uint64_t first = herd_write(herd, "/file", 3, 20, SMALL);

    herd_run(herd, A_WHILE_MS);
    assert_int_equal(commands_so_far(herd), 0);
    mock_stop(&herd->datanodes[0]);
    herd_run(herd, UNTIL_DEAD_MS + A_WHILE_MS);
    assert_int_equal(list(herd)->summary->dead, 1);
    assert_int_equal(commands_so_far(herd), herd->datanodes[0].replica_count);
    for (uint64_t id = first; id < first + 20; id++)
        assert_int_equal(count_of(herd_holders(herd, id) & ~1U), 3);

    mock_start(&herd->datanodes[0]);
    herd_run(herd, A_WHILE_MS);
    for (uint64_t id = first; id < first + 20; id++) {
        assert_int_equal(count_of(herd_holders(herd, id)), 3);
        assert_int_equal(racks_of(herd, herd_holders(herd, id)), 3);
    }
    assert_untroubled(herd);
    herd_close(herd);
}

static struct block row_of(const struct herd *herd, uint64_t id)
{
    struct block block;

    assert_true(block_get(store_tip(herd->solo->node.node->storage.store), id, &block));
    return block;
}

static void assert_outlives_a_holder(struct herd *herd, uint64_t id)
{
    unsigned victim = first_of(herd_holders(herd, id));

    mock_stop(&herd->datanodes[victim]);
    herd_run(herd, UNTIL_DEAD_MS + A_WHILE_MS);
    assert_int_equal(count_of(herd_holders(herd, id) & ~(1U << victim)),
                     row_of(herd, id).replication);
}

static void a_full_block_is_copied_while_its_writer_lingers_in_the_next(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t id = herd_write_unclosed(herd, "/file", 2, SMALL);

    assert_outlives_a_holder(herd, id);
    assert_int_equal(row_of(herd, id).state, BLOCK_COMMITTED);
    herd_close(herd);
}

static void an_open_block_that_only_a_snapshot_holds_is_closed_and_copied(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t orphan = herd_write_unclosed(herd, "/purged/file", 2, SMALL) + 1;
    uint64_t undeletable = herd_write_unclosed(herd, "/deleted/file", 2, SMALL) + 1;
    uint64_t live = herd_write_unclosed(herd, "/file", 2, SMALL) + 1;
    uint64_t empty = live + 1;

    herd_begin_writing(herd, "/empty", 2);
    solo_do(herd->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "s"));
    solo_do(herd->solo, delete_request(trial, "/purged", RECURSIVE | PURGE));
    solo_do(herd->solo, delete_request(trial, "/empty", PURGE));
    solo_do(herd->solo, delete_request(trial, "/deleted", RECURSIVE));
    herd_run(herd, A_WHILE_MS);
    healer_sweep(healer_of(herd));
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(row_of(herd, orphan).state, BLOCK_COMPLETE);
    assert_int_equal(row_of(herd, orphan).length, SMALL);
    assert_int_equal(row_of(herd, empty).state, BLOCK_COMPLETE);
    assert_int_equal(row_of(herd, undeletable).state, BLOCK_WRITING);
    assert_int_equal(row_of(herd, live).state, BLOCK_WRITING);
    assert_untroubled(herd);
    assert_outlives_a_holder(herd, orphan);
    herd_close(herd);
}

static void truncate_file(struct herd *herd, const char *path)
{
    Pb__Request *request = PATH_REQUEST(herd->trial, TRUNCATE, path);

    request->truncate->length = SMALL / 4;
    assert_true(solo_do(herd->solo, request)->written->is_pending);
}

static void a_copy_is_finished_though_its_file_has_gone(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t copy = herd_write(herd, "/file", 2, 1, SMALL) + 1;

    solo_do(herd->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "whole"));
    truncate_file(herd, "/file");
    solo_do(herd->solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "cut"));
    solo_do(herd->solo, delete_request(trial, "/file", PURGE));
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(row_of(herd, copy).state, BLOCK_COMPLETE);
    assert_int_equal(row_of(herd, copy).length, SMALL / 4);
    herd_close(herd);
}

static void a_truncation_passes_no_bad_replica_off_as_sound(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t id = herd_write(herd, "/file", 3, 1, SMALL);
    struct mock_replica stub = *mock_find(&herd->datanodes[1], id);

    stub.length /= 2;
    mock_put(&herd->datanodes[1], stub);
    mock_rot(&herd->datanodes[0], id);
    herd_flush(herd);
    truncate_file(herd, "/file");
    herd_run(herd, 2 * A_WHILE_MS);
    assert_int_equal(herd->mocks->deletions, 2);
    assert_int_equal(herd_holders(herd, id), 0x7);
    assert_untroubled(herd);
    herd_close(herd);
}

static void note_first_copy(void *context, uint64_t block_id)
{
    uint64_t *first = context;

    *first = *first == 0 ? block_id : *first;
}

static void the_block_with_one_replica_left_is_copied_first(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 4, 1);
    uint64_t first = herd_write(herd, "/file", 3, 30, HERD_BLOCK_SIZE);
    uint64_t first_copied = 0;

    for (uint64_t id = first; id < first + 30; id++)
        herd_arrange(herd, id, id == first + 29 ? 0x1 : 0x3);
    herd_flush(herd);
    mock_stop(&herd->datanodes[1]); /* It is slow, and not yet dead. */
    herd->mocks->context = &first_copied;
    herd->mocks->on_copy = note_first_copy;
    herd_run(herd, 3000);
    assert_int_equal(first_copied, first + 29);
    herd_close(herd);
}

static void a_datanode_sends_only_so_much_at_once(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 6, 1);
    uint64_t first = herd_write(herd, "/file", 1, 40, HERD_BLOCK_SIZE);

    for (uint64_t id = first; id < first + 40; id++)
        herd_arrange(herd, id, 0x1);
    herd->datanodes[0].loses_copies = true;
    set_replication(herd, "/file", 2);
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(herd->datanodes[0].copies_asked, URGENT_LIMIT / COPY_MAX_WEIGHT);
    assert_int_equal(list(herd)->summary->transfers, URGENT_LIMIT / COPY_MAX_WEIGHT);
    assert_int_equal(troubles(herd)->endangered, 40);
    herd_close(herd);
}

static void a_lost_copy_is_asked_of_another_source(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t id = herd_write(herd, "/file", 3, 1, SMALL);

    herd_arrange(herd, id, 0x3);
    herd->datanodes[0].loses_copies = herd->datanodes[1].loses_copies = true;
    herd_run(herd, COPY_PATIENCE_MS - A_WHILE_MS);
    assert_int_equal(commands_so_far(herd), 1);
    herd->datanodes[herd->datanodes[0].copies_asked].loses_copies = false;
    herd_run(herd, 2 * A_WHILE_MS);
    assert_int_equal(herd_holders(herd, id), 0x7);
    assert_int_equal(healer_figures(healer_of(herd)).copies_lost, 1);
    herd_close(herd);
}

static void a_block_in_one_rack_moves_to_two(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 6, 2);
    uint64_t id = herd_write(herd, "/file", 3, 1, SMALL);

    herd_arrange(herd, id, 0x15);
    for (size_t i = 1; i < herd->size; i += 2)
        herd->datanodes[i].free_bytes = MIB; /* The fullest disk would lose its replica. */
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(count_of(herd_holders(herd, id)), 3);
    assert_int_equal(racks_of(herd, herd_holders(herd, id)), 3);
    assert_int_equal(commands_so_far(herd), 2);
    herd_close(herd);
}

static void more_troubled_blocks_than_the_queues_hold_are_counted_and_mended(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 4, 1);
    uint64_t first = herd_write(herd, "/file", 1, 300, SMALL);

    herd_run(herd, A_WHILE_MS);
    healer_set_queue_limit(healer_of(herd), 40);
    set_frozen(herd, true);
    for (uint64_t id = first; id < first + 300; id++)
        herd_arrange(herd, id, 0x3);
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(troubles(herd)->over_replicated, 300);
    assert_int_equal(commands_so_far(herd), 0);

    set_frozen(herd, false);
    set_replication(herd, "/file", 3);
    herd_run(herd, 5 * A_WHILE_MS);
    for (uint64_t id = first; id < first + 300; id++)
        assert_int_equal(count_of(herd_holders(herd, id)), 3);
    assert_untroubled(herd);
    herd_close(herd);
}

/* Deleting */

static void a_corrupt_replica_stays_until_it_has_been_replaced(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 4, 1);
    uint64_t id = herd_write(herd, "/file", 3, 1, SMALL);

    herd_arrange(herd, id, 0x7);
    herd->datanodes[1].loses_copies = herd->datanodes[2].loses_copies = true;
    mock_rot(&herd->datanodes[0], id);
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(herd->mocks->deletions, 0);
    assert_int_equal(troubles(herd)->corrupt, 1);

    herd->datanodes[1].loses_copies = herd->datanodes[2].loses_copies = false;
    herd_run(herd, COPY_PATIENCE_MS + A_WHILE_MS);
    assert_int_equal(herd_holders(herd, id), 0xe);
    assert_int_equal(herd->datanodes[0].replica_count, 0);
    herd_close(herd);
}

static void a_corrupt_replica_makes_room_only_if_two_are_good(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);
    uint64_t first = herd_write(herd, "/file", 3, 3, SMALL);

    for (size_t block = 0; block < 3; block++)
        for (size_t i = 0; i <= block; i++)
            mock_rot(&herd->datanodes[i], first + block);
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(herd_holders(herd, first), 0x7);
    assert_int_equal(commands_so_far(herd), 2);
    assert_int_equal(troubles(herd)->corrupt, 2);
    assert_int_equal(troubles(herd)->missing, 1);
    herd_close(herd);
}

static void no_excess_goes_while_a_replica_is_in_doubt(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 4, 1);
    uint64_t id = herd_write(herd, "/file", 2, 1, SMALL);

    herd->datanodes[3].ignores_leases = true;
    mock_start(&herd->datanodes[3]);
    herd_flush(herd);
    herd_arrange(herd, id, 0xf);
    herd_run(herd, 2 * A_WHILE_MS);
    assert_int_equal(troubles(herd)->over_replicated, 1);
    assert_int_equal(herd_holders(herd, id), 0xf);

    herd->datanodes[3].ignores_leases = false;
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(count_of(herd_holders(herd, id)), 2);
    herd_close(herd);
}

static void the_balancers_hint_is_taken_unless_it_costs_a_rack(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 6, 2);
    uint64_t first = herd_write(herd, "/file", 2, 2, SMALL);

    herd->datanodes[2].free_bytes = MIB;
    herd_run(herd, A_WHILE_MS);
    for (size_t i = 0; i < 2; i++) {
        herd_arrange(herd, first + i, 0x3);
        mock_put_moved(&herd->datanodes[2], *mock_find(&herd->datanodes[0], first + i),
                       &herd->datanodes[i]);
    }
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(herd_holders(herd, first), 0x6);
    assert_int_equal(herd_holders(herd, first + 1), 0x3);
    herd_close(herd);
}

/* Decommissioning */

static void decommissioning_ends_only_when_all_is_safe_and_outlasts_restarts(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 4, 1);
    uint64_t first = herd_write(herd, "/file", 3, 10, SMALL);
    size_t held = herd->datanodes[0].replica_count;

    for (size_t i = 0; i < herd->size; i++)
        herd->datanodes[i].loses_copies = true;
    set_leaving(herd, 0, true);
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONING);
    assert_int_equal(status_of(herd, 0)->unsafe_blocks, held);

    for (size_t i = 0; i < herd->size; i++)
        herd->datanodes[i].loses_copies = false;
    herd_restart_node(herd);
    assert_service(herd, 0, DECOMMISSIONING);
    herd_run(herd, 2 * A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONED);
    herd_restart_node(herd);
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONED);
    herd_write(herd, "/later", 4, 1, SMALL);
    assert_int_equal(herd->datanodes[0].replica_count, held);
    for (uint64_t id = first; id < first + 10; id++)
        assert_int_equal(herd_holders(herd, id) & ~1U, 0xe);

    set_leaving(herd, 0, false);
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, IN_SERVICE);
    assert_untroubled(herd);
    herd_close(herd);
}

static void an_open_block_holds_up_decommissioning(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 4, 1);
    Pb__Request *blocking = PATH_REQUEST(trial, LIST_OPEN_FILES, "/");

    herd_begin_writing(herd, "/open", 4);
    blocking->list_open_files->blocking_decommission = true;
    assert_int_equal(solo_do(herd->solo, blocking)->open_files->n_files, 0);
    set_leaving(herd, 0, true);
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONING);
    assert_int_equal(solo_do(herd->solo, blocking)->open_files->n_files, 1);

    solo_do(herd->solo, delete_request(trial, "/open", PURGE));
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONED);
    herd_close(herd);
}

static void a_dead_datanode_is_not_let_go_while_a_block_is_missing(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 3, 1);

    herd_arrange(herd, herd_write(herd, "/file", 1, 1, SMALL), 0x1);
    mock_stop(&herd->datanodes[0]);
    herd_run(herd, UNTIL_DEAD_MS);
    set_leaving(herd, 0, true);
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONING);

    solo_do(herd->solo, delete_request(trial, "/file", PURGE));
    herd_run(herd, A_WHILE_MS);
    assert_service(herd, 0, DECOMMISSIONED);
    assert_int_equal(list(herd)->summary->dead, 0);
    herd_close(herd);
}

/* Anything, in any order */

#define FILES 6
#define BLOCKS_PER_FILE 4
#define MAX_WISH 4
#define STEPS 40

struct ranch {
    struct herd *herd;
    uint64_t first_id;
    uint32_t replication[FILES];
    unsigned fewest[FILES * BLOCKS_PER_FILE]; /* Sound replicas that a deletion may leave. */
    unsigned leaving;
};

static const char *path_of(const struct ranch *ranch, size_t file)
{
    return trial_format(ranch->herd->trial, "/%zu", file);
}

static void check_deletion(void *context, const struct mock_datanode *datanode,
                           const struct mock_replica *replica)
{
    const struct ranch *ranch = context;
    unsigned others = herd_holders(ranch->herd, replica->id) & ~(1U << datanode->index);

    assert_in_range(count_of(others),
                    replica->is_rotten ? 1 : ranch->fewest[replica->id - ranch->first_id],
                    MOCK_DATANODES);
}

static void change_replication(struct ranch *ranch, size_t file)
{
    uint32_t replication = 1 + (uint32_t)roll(ranch->herd->trial, MAX_WISH);

    ranch->replication[file] = replication;
    for (size_t i = file * BLOCKS_PER_FILE; i < (file + 1) * BLOCKS_PER_FILE; i++)
        ranch->fewest[i] = MIN(ranch->fewest[i], replication);
    set_replication(ranch->herd, path_of(ranch, file), replication);
}

/* It leaves two sound replicas: a block with fewer may have nowhere to be mended. */
static void spoil(struct ranch *ranch, struct mock_datanode *datanode, size_t block)
{
    uint64_t id = ranch->first_id + block;

    if (!datanode->is_up || mock_find(datanode, id) == NULL ||
        count_of(herd_holders(ranch->herd, id)) < 3)
        return;
    ranch->fewest[block] = 1;
    if (one_in(ranch->herd->trial, 3))
        mock_drop(datanode, id);
    else
        mock_rot(datanode, id);
}

static void do_anything(struct ranch *ranch)
{
    struct herd *herd = ranch->herd;
    struct trial *trial = herd->trial;
    size_t index = roll(trial, herd->size);
    struct mock_datanode *datanode = &herd->datanodes[index];
    uint64_t choice = roll(trial, 20);

    if (choice < 4) {
        (datanode->is_up ? mock_stop : mock_start)(datanode);
    } else if (choice < 6) {
        datanode->loses_copies ^= true;
    } else if (choice < 10) {
        change_replication(ranch, roll(trial, FILES));
    } else if (choice < 17) {
        spoil(ranch, datanode, roll(trial, COUNT_OF(ranch->fewest)));
    } else if (choice < 19) {
        unsigned leaving = ranch->leaving ^ 1U << index;
        if (herd_registered(herd, index) != NULL && herd->size - count_of(leaving) >= MAX_WISH)
            set_leaving(herd, index, (ranch->leaving = leaving) >> index & 1);
    } else {
        herd_restart_node(herd);
    }
    herd_run(herd, roll(trial, one_in(trial, 6) ? UNTIL_DEAD_MS : 1500));
}

static void assert_mended(struct ranch *ranch)
{
    struct herd *herd = ranch->herd;
    unsigned staying = ((1U << herd->size) - 1) & ~ranch->leaving;

    for (size_t block = 0; block < COUNT_OF(ranch->fewest); block++) {
        unsigned holders = herd_holders(herd, ranch->first_id + block) & staying;
        unsigned replication = ranch->replication[block / BLOCKS_PER_FILE];

        assert_int_equal(count_of(holders), replication);
        assert_true(count_of(racks_of(herd, holders)) >=
                    MIN(MIN(replication, 2), count_of(racks_of(herd, staying))));
    }
    for (size_t i = 0; i < herd->size; i++) {
        for (size_t j = 0; j < herd->datanodes[i].replica_count; j++)
            assert_false(herd->datanodes[i].replicas[j].is_rotten);
        if (ranch->leaving >> i & 1)
            assert_service(herd, i, DECOMMISSIONED);
    }
    assert_untroubled(herd);
}

static void whatever_happens_nothing_is_lost_and_all_is_mended(struct trial *trial)
{
    size_t size = MAX_WISH + 1 + roll(trial, 4);
    struct herd *herd = herd_open(trial, size, 1 + roll(trial, 3));
    struct ranch ranch = {.herd = herd};

    for (size_t file = 0; file < FILES; file++) {
        uint64_t id = herd_write(herd, path_of(&ranch, file), ranch.replication[file] = 3,
                                 BLOCKS_PER_FILE, one_in(trial, 2) ? SMALL : 32 * MIB);
        ranch.first_id = file == 0 ? id : ranch.first_id;
    }
    for (size_t block = 0; block < COUNT_OF(ranch.fewest); block++)
        ranch.fewest[block] = 3;
    herd->mocks->context = &ranch;
    herd->mocks->on_delete = check_deletion;
    for (int step = 0; step < STEPS; step++)
        do_anything(&ranch);

    for (size_t i = 0; i < size; i++) {
        herd->datanodes[i].loses_copies = false;
        if (!herd->datanodes[i].is_up)
            mock_start(&herd->datanodes[i]);
    }
    herd_run(herd, 2 * COPY_PATIENCE_MS);
    assert_mended(&ranch);
    size_t commands = commands_so_far(herd);
    healer_sweep(healer_of(herd));
    herd_run(herd, A_WHILE_MS);
    assert_int_equal(commands_so_far(herd), commands);
    herd_close(herd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_dead_datanodes_blocks_are_copied_and_trimmed_when_it_returns),
        EXAMPLE(a_full_block_is_copied_while_its_writer_lingers_in_the_next),
        EXAMPLE(an_open_block_that_only_a_snapshot_holds_is_closed_and_copied),
        EXAMPLE(a_copy_is_finished_though_its_file_has_gone),
        EXAMPLE(a_truncation_passes_no_bad_replica_off_as_sound),
        EXAMPLE(the_block_with_one_replica_left_is_copied_first),
        EXAMPLE(a_datanode_sends_only_so_much_at_once),
        EXAMPLE(a_lost_copy_is_asked_of_another_source),
        EXAMPLE(a_block_in_one_rack_moves_to_two),
        EXAMPLE(more_troubled_blocks_than_the_queues_hold_are_counted_and_mended),
        EXAMPLE(a_corrupt_replica_stays_until_it_has_been_replaced),
        EXAMPLE(a_corrupt_replica_makes_room_only_if_two_are_good),
        EXAMPLE(no_excess_goes_while_a_replica_is_in_doubt),
        EXAMPLE(the_balancers_hint_is_taken_unless_it_costs_a_rack),
        EXAMPLE(decommissioning_ends_only_when_all_is_safe_and_outlasts_restarts),
        EXAMPLE(an_open_block_holds_up_decommissioning),
        EXAMPLE(a_dead_datanode_is_not_let_go_while_a_block_is_missing),
        PROPERTY(whatever_happens_nothing_is_lost_and_all_is_mended, 20),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
