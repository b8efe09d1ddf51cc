#include "server/store/copy.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/store/loader.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};

/* In memory that the child shares. */
struct outcome {
    int result;
    struct mark mark;
    struct cairn_error error;
};

struct copy {
    struct tree tree;
    MDB_txn *txn;
    struct loader loader;
    uint64_t digest;
};

/* Keys have to rise, so no bad page can lead round in a circle. */
static int copy_table(struct copy *copy, unsigned table, struct cairn_error *err)
{
    const struct tree *tree = &copy->tree;
    struct row last = {0};
    MDB_cursor *cursor;
    MDB_val key;
    MDB_val stored;
    int rc;

    TRY(tree_result(tree, mdb_cursor_open(copy->txn, tree->tables[table], &cursor), err));
    while ((rc = mdb_cursor_get(cursor, &key, &stored, MDB_NEXT)) == 0) {
        struct row row;
        TRY(tree_result(tree, tree_load_row(table, key, stored, &row), err));
        if (bytes_compare(row.key, last.key) <= 0)
            return tree_damaged(tree->path, "a row is out of order", err);
        TRY(loader_add(&copy->loader, table, &row, err));
        copy->digest += row.hash;
        last = row;
    }
    return rc == MDB_NOTFOUND ? 0 : tree_damaged(tree->path, mdb_strerror(rc), err);
}

/* The process ends with this, so it releases nothing. */
static int copy_rows(const char *from, const char *to, struct mark *mark, struct cairn_error *err)
{
    struct copy copy = {0};

    TRY(tree_open_read_only(&copy.tree, from, mark, err));
    TRY(tree_result(&copy.tree, mdb_txn_begin(copy.tree.env, NULL, MDB_RDONLY, &copy.txn), err));
    TRY(loader_open(&copy.loader, to, err));
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        TRY(copy_table(&copy, table, err));
    if (copy.digest != mark->digest)
        return tree_damaged(from, "its rows do not add up to its digest", err);
    return loader_finish(&copy.loader, *mark, err);
}

static _Noreturn void run_child(const char *from, const char *to, struct outcome *outcome)
{
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)prctl(PR_SET_DUMPABLE, 0);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        (void)signal(crashes[i], SIG_DFL);
    outcome->result = copy_rows(from, to, &outcome->mark, &outcome->error);
    _exit(EXIT_SUCCESS);
}

static int await_child(pid_t child, const char *from, struct cairn_error *err)
{
    int status;

    if (child < 0 || waitpid(child, &status, 0) < 0)
        return error_from_errno(err, "cannot run a process to read %s", from);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        if (WIFSIGNALED(status) && WTERMSIG(status) == crashes[i])
            return tree_damaged(from, "LMDB cannot follow its pages", err);
    if (status != 0)
        return error_set(err, CAIRN_IO, "the process that was reading %s has been ended", from);
    return 0;
}

int store_copy(const char *from, const char *to, struct mark *mark, struct cairn_error *err)
{
    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    CHECK(outcome != MAP_FAILED && signal(SIGCHLD, SIG_DFL) != SIG_ERR);
    pid_t child = fork();
    if (child == 0)
        run_child(from, to, outcome);
    int rc = await_child(child, from, err);
    if (rc == 0 && (rc = outcome->result) != 0)
        *err = outcome->error;
    *mark = outcome->mark;
    munmap(outcome, sizeof *outcome);
    return rc;
}
