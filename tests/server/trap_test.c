/* Damage that would end the process without a word. Each case runs in a child, which is not
 * prepared to relaunch, and so exits. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/node/advice.h"
#include "server/node/verdict.h"
#include "tests/server/damage.h"
#include "tests/server/solo.h"

#define PAGE_KIND_OFFSET 10
#define PAGE_LOWER_OFFSET 12
#define BRANCH 1

static const char *store_path(struct solo *solo)
{
    return solo->node.node->storage.store_path;
}

/* Returns the child's status. */
static int run_with_trap(struct solo *solo, void (*harm)(struct solo *solo))
{
    int status;

    pid_t child = fork();
    if (child == 0) {
        int output = open(trial_path(solo->trial, "stderr"), O_WRONLY | O_CREAT, 0600);
        CHECK(dup2(output, STDERR_FILENO) >= 0 && setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
        CHECK(signal(SIGSEGV, SIG_DFL) != SIG_ERR && signal(SIGBUS, SIG_DFL) != SIG_ERR);
        CHECK(advice_set_trap(solo->config->nodes[0].data_dir, &solo->trial->err) == 0);
        harm(solo);
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void assert_leaves_a_verdict(struct trial *trial, void (*harm)(struct solo *solo))
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    for (int i = 0; i < 300; i++)
        solo_do(solo, create_request(trial, trial_format(trial, "/%d", i), 0));
    solo_idle(solo, 3 * store_default_limits.overlay_age_ms);
    int status = run_with_trap(solo, harm);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    struct bytes output = read_contents(trial, trial_path(trial, "stderr"));
    const char *text = (const char *)arena_copy(&trial->arena, output).data;
    assert_contains(text, "n1/store.mdb is damaged");
    assert_damaged(
        verdict_check(solo->config->nodes[0].data_dir, VERDICT_STORE_DAMAGED, &trial->err),
        &trial->err, "n1/store.mdb is damaged");
    solo_close(solo);
}

static void look_in_each_table(struct solo *solo)
{
    struct row row;

    for (unsigned table = 0; table < TABLE_COUNT; table++)
        view_get(store_tip(solo->node.node->storage.store), table, bytes_of_string("key"), &row);
}

static void cut_the_open_store(struct solo *solo)
{
    CHECK(truncate(store_path(solo), 2 * sysconf(_SC_PAGESIZE)) == 0);
    look_in_each_table(solo);
}

static void leave_each_branch_one_child(struct solo *solo)
{
    struct bytes file = read_contents(solo->trial, store_path(solo));
    uint16_t lower = 16 + sizeof lower;

    for (size_t page = 0; page < file.size; page += (size_t)sysconf(_SC_PAGESIZE))
        if (file.data[page + PAGE_KIND_OFFSET] == BRANCH)
            overwrite(store_path(solo), page + PAGE_LOWER_OFFSET, bytes_of(&lower, sizeof lower));
    look_in_each_table(solo);
}

static void lead_lmdb_astray(struct solo *solo)
{
    MDB_stat statistics;

    (void)solo;
    (void)mdb_env_stat(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), &statistics);
}

static void abort_elsewhere(struct solo *solo)
{
    (void)solo;
    abort();
}

static void fault_elsewhere(struct solo *solo)
{
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)solo;
    *forbidden = 1;
}

static void a_fault_in_the_map_names_the_file(struct trial *trial)
{
    assert_leaves_a_verdict(trial, cut_the_open_store);
}

static void a_failed_assertion_in_lmdb_names_the_file(struct trial *trial)
{
    assert_leaves_a_verdict(trial, leave_each_branch_one_child);
}

static void a_fault_of_lmdb_outside_the_map_names_the_file(struct trial *trial)
{
    assert_leaves_a_verdict(trial, lead_lmdb_astray);
}

static void another_fault_keeps_its_signal(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    int status = run_with_trap(solo, fault_elsewhere);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    status = run_with_trap(solo, abort_elsewhere);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_fault_in_the_map_names_the_file),
        EXAMPLE(a_failed_assertion_in_lmdb_names_the_file),
        EXAMPLE(a_fault_of_lmdb_outside_the_map_names_the_file),
        EXAMPLE(another_fault_keeps_its_signal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
