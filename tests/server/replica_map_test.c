/* The replica map, and the lists that full reports come in. */
#include <stdlib.h>

#include "server/hadoop/replica_list.h"
#include "tests/server/mock_datanodes.h"

#define BLOCKS 30000
#define MOST_REPLICAS 200

/* The ids are spread over the whole range, with both of its ends. */
static uint64_t id_at(size_t index)
{
    return index == BLOCKS - 1 ? UINT64_MAX : index * (UINT64_MAX / BLOCKS);
}

/* A block's replicas have stamps that rise, and add up to its sum. */
struct model {
    struct replica_map map;
    uint64_t counts[BLOCKS], sums[BLOCKS], total;
    uint32_t last_stamp;
};

static void check_run(const struct model *model, size_t index, const struct run *run)
{
    uint64_t sum = 0;

    assert_true(run->block_id == id_at(index) && run->count == model->counts[index]);
    for (size_t i = 0; i < run->count; i++) {
        assert_true(run->items[i].block_id == run->block_id);
        assert_true(i == 0 || run->items[i - 1].stamp < run->items[i].stamp);
        sum += run->items[i].stamp;
    }
    assert_true(sum == model->sums[index]);
}

static void check_all(const struct model *model)
{
    uint64_t from_id = 0;
    uint64_t block_count = 0;
    struct run run;

    for (size_t i = 0; i < BLOCKS; i++)
        if (model->counts[i] > 0) {
            assert_true(replica_map_seek(&model->map, from_id, &run));
            check_run(model, i, &run);
            from_id = run.block_id + 1;
            block_count++;
        }
    if (model->counts[BLOCKS - 1] == 0)
        assert_false(replica_map_seek(&model->map, from_id, &run));
    assert_true(replica_map_bytes(&model->map) < 28 * model->total);
    assert_int_equal(model->map.count, model->total);
    assert_int_equal(model->map.block_count, block_count);
}

static void set_count(struct trial *trial, struct model *model, size_t index, uint64_t count)
{
    struct run run = replica_map_find(&model->map, id_at(index));

    for (; model->counts[index] < count; model->counts[index]++, model->total++) {
        replica_map_add(&model->map, &run)->stamp = ++model->last_stamp;
        model->sums[index] += model->last_stamp;
    }
    for (; model->counts[index] > count; model->counts[index]--, model->total--) {
        size_t victim = roll(trial, run.count);
        model->sums[index] -= run.items[victim].stamp;
        replica_map_remove(&model->map, &run, victim);
    }
    check_run(model, index, &run);
}

static void the_map_holds_what_was_put_in_as_it_grows_and_shrinks(struct trial *trial)
{
    static const uint64_t most_by_phase[] = {4, 2, 1, 5, 1};
    static const size_t strides[] = {1, BLOCKS - 1, 7919};
    struct model *model = memset(ARENA_NEW(&trial->arena, struct model), 0, sizeof *model);

    replica_map_init(&model->map);
    assert_non_null(replica_map_find(&model->map, 1).items);
    for (size_t phase = 0; phase < COUNT_OF(most_by_phase); phase++) {
        size_t stride = PICK(trial, strides);
        for (size_t i = 0; i < BLOCKS; i++)
            set_count(trial, model, i * stride % BLOCKS,
                      roll(trial, one_in(trial, 1000) ? MOST_REPLICAS : most_by_phase[phase]));
        check_all(model);
    }
    assert_true(model->map.branch_count <= 2);
    replica_map_free(&model->map);
}

#define LISTED 40

static size_t make_list(struct trial *trial, struct reported *replicas)
{
    size_t count = roll(trial, LISTED);
    size_t finalized = roll(trial, count + 1);

    for (size_t i = 0; i < count; i++)
        replicas[i] = (struct reported){
            .block_id = random_next(&trial->random_state) >> roll(trial, 64),
            .stamp = random_next(&trial->random_state) >> roll(trial, 64),
            .length = random_next(&trial->random_state) >> (16 + roll(trial, 48)),
            .state = i < finalized ? STATE_FINALIZED : 1 + roll(trial, STATE_TEMPORARY)};
    return count;
}

static int decode(struct trial *trial, const Hadoop__StorageBlocks *blocks,
                  struct reported *replicas, size_t *total)
{
    struct replica_list list;
    size_t wanted = 1 + roll(trial, LISTED);

    replica_list_open(&list, blocks);
    *total = 0;
    for (size_t count = wanted; count == wanted && *total <= LISTED; *total += count)
        TRY(replica_list_take(&list, replicas + *total, &count, &trial->err));
    return 0;
}

static void both_encodings_are_read_however_they_are_cut(struct trial *trial)
{
    for (int round = 0; round < 200; round++) {
        struct reported sent[LISTED];
        struct reported taken[2 * LISTED];
        size_t count = make_list(trial, sent);
        size_t total;

        Hadoop__StorageBlocks *blocks =
            encode_replicas(trial, "s", sent, count, one_in(trial, 2), 1 + roll(trial, 40));
        assert_ok(decode(trial, blocks, taken, &total), &trial->err);
        assert_int_equal(total, count);
        for (size_t i = 0; i < count; i++)
            assert_true(taken[i].block_id == sent[i].block_id && taken[i].stamp == sent[i].stamp &&
                        taken[i].length == sent[i].length && taken[i].state == sent[i].state);
    }
}

/* What it leaves out would count as lost. */
static void a_list_that_is_not_as_announced_is_refused(struct trial *trial)
{
    for (int round = 0; round < 200; round++) {
        struct reported replicas[2 * LISTED];
        size_t count = make_list(trial, replicas);
        bool as_longs = count == 0 || one_in(trial, 2);
        Hadoop__StorageBlocks *blocks =
            encode_replicas(trial, "s", replicas, count, as_longs, SIZE_MAX);
        ProtobufCBinaryData *piece = as_longs ? blocks->longs : blocks->buffers;

        if (one_in(trial, 2))
            piece->len = 1 + roll(trial, piece->len - 1);
        else
            piece->data[piece->len++] = 1;
        assert_int_equal(decode(trial, blocks, replicas, &count), CAIRN_INVALID_ARGUMENT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(the_map_holds_what_was_put_in_as_it_grows_and_shrinks, 3),
        PROPERTY(both_encodings_are_read_however_they_are_cut, 3),
        PROPERTY(a_list_that_is_not_as_announced_is_refused, 3),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
