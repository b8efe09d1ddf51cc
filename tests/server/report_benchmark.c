/* How long a node takes over a DataNode's full report, and how much memory it keeps for a replica.
 * A call is timed from its packed bytes to its response, with all else that the turns do.
 * Nothing here waits, so the times are the thread's CPU time.
 *
 * Usage: report_benchmark [BLOCKS] */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "server/namespace/blocks.h"
#include "server/namespace/tables.h"
#include "tests/server/mock_datanodes.h"

#define DATANODES 3
#define ROWS_PER_EDIT 10000
#define FIRST_ID ((uint64_t)1 << 30)

static size_t block_count = 1000000;

/* In bytes. What is resident includes the holes between what is allocated. */
struct memory {
    double allocated, resident;
};

struct bench {
    struct solo *solo;
    struct mocks *mocks;
    struct reported *replicas;
    uint64_t longest_turn_ns;
    struct memory before;
};

static uint64_t cpu_ns(void)
{
    struct timespec now;

    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The clock stands still, so that no DataNode falls silent. Returns true if there is more to do. */
static bool turn(struct bench *bench)
{
    struct test_node *node = &bench->solo->node;
    uint64_t start_ns = cpu_ns();

    node_begin_turn(node->node);
    bool has_more = gateway_step(node->gateway);
    has_more |= node_end_turn(node->node);
    bench->longest_turn_ns = MAX(bench->longest_turn_ns, cpu_ns() - start_ns);
    return has_more;
}

/* Rows with no files are enough, and much quicker to make. They ride on another edit. */
static void add_some_rows(struct bench *bench, size_t first, size_t end)
{
    struct solo *solo = bench->solo;
    struct node *node = solo->node.node;
    Pb__Batch *batch = batch_of(solo->trial, chmod_request(solo->trial, "/", first % 0777));
    uint8_t value[BLOCK_VALUE_MAX_SIZE];
    struct key key;

    while (node_write_readiness(node) != READY)
        solo_idle(solo, 1);
    assert_ok(connection_send(&solo->connection, batch), &solo->trial->err);
    service_step(solo->node.service);
    for (size_t i = first; i < end; i++) {
        struct block block = {.id = FIRST_ID + i,
                              .stamp = 1000 + i,
                              .length = 128 * MIB,
                              .replication = DATANODES,
                              .holds = 1};

        bench->replicas[i] =
            (struct reported){block.id, block.stamp, block.length, STATE_FINALIZED};
        store_put(node->storage.store, TABLE_BLOCKS, id_key(&key, block.id),
                  block_encode(value, &block));
    }
    solo_await(solo, &solo->connection, batch);
}

static void add_rows(struct bench *bench)
{
    struct solo *solo = bench->solo;

    for (size_t i = 0; i < block_count; i += ROWS_PER_EDIT)
        add_some_rows(bench, i, MIN(i + ROWS_PER_EDIT, block_count));
    for (int i = 0; i < 3; i++) {
        solo_idle(solo, 2000);
        test_host_drain(&solo->node.host);
    }
}

static void shuffle(struct bench *bench)
{
    for (size_t i = block_count; i > 1; i--) {
        struct reported *other = &bench->replicas[roll(bench->solo->trial, i)];
        struct reported last = bench->replicas[i - 1];

        bench->replicas[i - 1] = *other;
        *other = last;
    }
}

static struct memory measure_memory(void)
{
    struct mallinfo2 heap = mallinfo2();
    FILE *status = fopen("/proc/self/status", "re");
    struct memory memory = {.allocated = (double)(heap.uordblks + heap.hblkhd)};
    char line[256];

    CHECK(status != NULL);
    malloc_trim(0);
    while (fgets(line, sizeof line, status) != NULL)
        if (bytes_start_with(bytes_of_string(line), bytes_of_string("RssAnon:")))
            memory.resident = strtod(strchr(line, ':') + 1, NULL) * KIB;
    CHECK(fclose(status) == 0);
    return memory;
}

static uint64_t count_replicas(const struct bench *bench)
{
    uint64_t count = 0;

    FOR_EACH_DATANODE (bench->solo->node.node->datanodes, datanode)
        for (size_t i = 0; i < datanode->volume_count; i++)
            count += datanode->volumes[i]->replica_count;
    return count;
}

static void report(struct bench *bench, const char *what, size_t index, size_t count, bool as_longs)
{
    struct trial scratch = {0};
    Hadoop__FullReportRequest *request = mock_full_report(bench->mocks->datanodes[index].links);

    request->n_storages = 1;
    request->storages[0] = encode_replicas(&scratch, (char *)request->storages[0]->storage->id.data,
                                           bench->replicas, count, as_longs, 64 * KIB);
    bench->longest_turn_ns = 0;
    uint64_t start_ns = cpu_ns();
    const struct hadoop_result *result =
        hadoop_send(&bench->solo->node, "", "blockReport", request, NULL);
    while (result->call != NULL)
        turn(bench);
    uint64_t answered_ns = cpu_ns();
    while (turn(bench))
        continue;
    uint64_t checked_ns = cpu_ns();
    assert_non_null(result->response);
    arena_free(&scratch.arena);

    struct memory memory = measure_memory();
    double replicas = (double)count_replicas(bench);
    printf("%-33s answered in %4.0f ms, checked in %4.0f ms more, longest turn %3.1f ms; bytes a "
           "replica: %4.1f allocated, %4.1f resident\n",
           what, (double)(answered_ns - start_ns) / 1e6, (double)(checked_ns - answered_ns) / 1e6,
           (double)bench->longest_turn_ns / 1e6,
           (memory.allocated - bench->before.allocated) / replicas,
           (memory.resident - bench->before.resident) / replicas);
}

static void run(struct trial *trial)
{
    struct bench bench = {.solo = solo_open(trial, &store_default_limits),
                          .replicas = must_calloc(block_count, sizeof *bench.replicas)};
    struct test_node *node = &bench.solo->node;

    add_rows(&bench);
    bench.mocks = mocks_open(trial, &node, 1, DATANODES);
    while (!mocks_is_quiet(bench.mocks)) {
        mocks_step(bench.mocks, node->host.now_ms);
        solo_idle(bench.solo, 1);
    }
    while (turn(&bench))
        continue;

    bench.before = measure_memory();
    printf("Full reports of %zu blocks. Memory includes the healer's bounded list of blocks.\n",
           block_count);
    report(&bench, "the first replicas, by id", 0, block_count, false);
    shuffle(&bench);
    report(&bench, "the second, in random order", 1, block_count, false);
    report(&bench, "the third, in the older encoding", 2, block_count, true);
    report(&bench, "the same again", 2, block_count, false);
    report(&bench, "with half of them gone", 2, block_count / 2, false);
    for (size_t i = 0; i < DATANODES; i++)
        report(&bench, "a tenth is left, on one more", i, block_count / 10, false);
    free(bench.replicas);
    solo_close(bench.solo);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        block_count = strtoul(argv[1], NULL, 10);
    trial_run_seed(&(struct trial){.body = run}, 1);
    return 0;
}
