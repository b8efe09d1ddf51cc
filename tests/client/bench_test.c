/* The parts of `cairn bench` that its figures rest on. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"
#include "tools/bench/histogram.h"
#include "tools/bench/patterns.h"
#include "tools/bench/schedule.h"

static const struct tree tree = {.base = "/b"};

static void quantiles_are_within_a_hundredth(void **state)
{
    struct histogram *odd = must_calloc(1, sizeof *odd);
    struct histogram *all = must_calloc(1, sizeof *all);

    (void)state;
    assert_int_equal(histogram_quantile(all, 500), 0);
    for (uint64_t value = 1; value <= 100000; value++)
        histogram_add(value % 2 == 1 ? odd : all, value);
    histogram_merge(all, odd);
    assert_int_equal(histogram_quantile(all, 1), 100);
    assert_in_range(histogram_quantile(all, 500), 50000, 50500);
    assert_in_range(histogram_quantile(all, 990), 99000, 99990);
    histogram_add(all, UINT64_MAX);
    assert_true(histogram_quantile(all, 1000) == UINT64_MAX);
    free(odd);
    free(all);
}

static void sixteen_directories_fill_at_once(void **state)
{
    const struct {
        uint64_t file;
        const char *path;
    } cases[] = {
        {0, "/b/table-0000/day-000/part-000000.parquet"},
        {17, "/b/table-0000/day-001/part-000001.parquet"},
        {15999, "/b/table-0000/day-015/part-000999.parquet"},
        {16000, "/b/table-0000/day-016/part-000000.parquet"},
        {368000, "/b/table-0001/day-003/part-000000.parquet"},
    };
    char path[TREE_PATH_SIZE];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tree_path_of(&tree, cases[i].file, path);
        assert_string_equal(path, cases[i].path);
    }
}

static void the_directory_count_covers_the_files_exactly(void **state)
{
    const uint64_t counts[] = {1, 15, 16, 17, 16000, 16001, 16016, 100000};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        char last[TREE_PATH_SIZE] = "";
        char path[TREE_PATH_SIZE];

        for (uint64_t file = 0; file < counts[i]; file++) {
            tree_directory_of(&tree, file, path);
            if (strcmp(path, last) > 0)
                stpcpy(last, path);
        }
        tree_directory(&tree, tree_directory_count(&tree, counts[i]) - 1, path);
        assert_string_equal(path, last);
    }
}

static void a_client_renames_its_own_files_there_and_back(void **state)
{
    struct share share = {.written = &tree, .file_count = 5, .lane = 1, .lanes = 2};
    struct step there;
    struct step back;

    (void)state;
    rename_workload.plan(&share, 1, &there);
    rename_workload.plan(&share, 3, &back);
    assert_string_equal(there.rename.source, "/b/table-0000/day-003/part-000000.parquet");
    assert_string_equal(back.rename.source, there.rename.destination);
    assert_string_equal(back.rename.destination, there.rename.source);
}

static void the_audit_misses_only_what_was_acknowledged(void **state)
{
    const struct cairn_error unknown = {.code = CAIRN_OUTCOME_UNKNOWN};
    const struct cairn_error missing = {.code = CAIRN_NOT_FOUND};
    struct share share = {.written = &tree, .lanes = 1};
    struct step step;

    (void)state;
    ledger_workload.plan(&share, 0, &step);
    ledger_workload.plan(&share, 1, &step);
    assert_null(ledger_workload.judge(&share, 0, NULL, 42));
    assert_ptr_equal(ledger_workload.judge(&share, 1, &unknown, 0), &unknown);

    assert_null(audit_workload.judge(&share, 0, NULL, 42));
    assert_non_null(audit_workload.judge(&share, 0, NULL, 43));
    assert_ptr_equal(audit_workload.judge(&share, 0, &missing, 0), &missing);
    assert_null(audit_workload.judge(&share, 1, &missing, 0));
    free(share.ledger);
}

static void ranks_are_drawn_by_zipfs_law(void **state)
{
    const unsigned draws = 1000000;
    unsigned seen[50] = {0};
    struct zipf zipf = zipf_of(COUNT_OF(seen));
    uint64_t random = 1;
    double total = 0;

    (void)state;
    for (unsigned i = 0; i < draws; i++) {
        uint64_t rank = zipf_draw(&zipf, &random);
        assert_in_range(rank, 0, COUNT_OF(seen) - 1);
        seen[rank]++;
    }
    for (unsigned k = 1; k <= COUNT_OF(seen); k++)
        total += pow(k, -0.99);
    for (unsigned k = 1; k <= COUNT_OF(seen); k++) {
        double expected = draws * pow(k, -0.99) / total;
        assert_true(fabs(seen[k - 1] - expected) < 4 * sqrt(expected));
    }
}

static void one_call_in_twenty_of_read_heavy_writes(void **state)
{
    struct share share = {.written = &tree, .read = &tree, .file_count = 100, .lanes = 1};
    unsigned counts[STEP_stat + 1] = {0};

    (void)state;
    for (uint64_t call = 0; call < 2000; call++) {
        struct step step;
        read_heavy_workload.plan(&share, call, &step);
        counts[step.kind]++;
    }
    assert_int_equal(counts[STEP_create], 100);
    assert_int_equal(counts[STEP_stat], 1900);
}

static void a_job_keeps_to_its_strand(void **state)
{
    struct share share = {.written = &tree, .lanes = 1};
    struct strand strands[2] = {{0}};
    struct step step;

    (void)state;
    for (unsigned call = 0; call <= 2 * JOB_CALLS; call++) {
        const char *jobs[] = {"/b/table-0000/day-000/", "/b/table-0000/day-001/"};
        const char *job = call < 2 * JOB_CALLS ? jobs[call % 2] : "/b/table-0000/day-002/";

        share.strand = &strands[call % 2];
        job_commit_workload.plan(&share, call, &step);
        assert_memory_equal(step.path, job, strlen(job));
    }
    assert_int_equal(step.kind, STEP_mkdir);
}

static void a_schedule_has_its_rate_whatever_the_tick(void **state)
{
    const uint64_t rates[] = {1, 3, 4999, 150000, MAX_RATE};
    const uint64_t span_ns = 86400 * NS_PER_SECOND + 1000000;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        uint64_t calls = schedule_calls_within(rates[i], span_ns);

        assert_int_equal(schedule_due_ns(rates[i], 7 * rates[i]), 7 * NS_PER_SECOND);
        assert_true(schedule_due_ns(rates[i], calls - 1) < span_ns);
        assert_true(schedule_due_ns(rates[i], calls) >= span_ns);
    }
    assert_int_equal(schedule_due_ns(150000, 29), 0);
    assert_int_equal(schedule_due_ns(150000, 30), SCHEDULE_TICK_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_within_a_hundredth),
        cmocka_unit_test(sixteen_directories_fill_at_once),
        cmocka_unit_test(the_directory_count_covers_the_files_exactly),
        cmocka_unit_test(a_client_renames_its_own_files_there_and_back),
        cmocka_unit_test(the_audit_misses_only_what_was_acknowledged),
        cmocka_unit_test(ranks_are_drawn_by_zipfs_law),
        cmocka_unit_test(one_call_in_twenty_of_read_heavy_writes),
        cmocka_unit_test(a_job_keeps_to_its_strand),
        cmocka_unit_test(a_schedule_has_its_rate_whatever_the_tick),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
