#include "server/store/tree.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "server/io/file.h"
#include "server/io/sealed.h"

#define MIN_MAP_BYTES ((size_t)1 << 36)
#define MAX_MAP_BYTES ((size_t)1 << 45)
#define LOCK_FILE_BYTES (8 * KIB) /* For LMDB's 126 readers. */
/* More than one transaction adds to the file. */
#define HEADROOM_BYTES ((uint64_t)1 << 30)

static const struct format store_format = {"CAIRNSTO", 1};

int tree_damaged(const char *path, const char *how, struct cairn_error *err)
{
    return error_set(err, CAIRN_DAMAGED, "%s is damaged: %s", path, how);
}

static bool has_address_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

int tree_result(const struct tree *tree, int rc, struct cairn_error *err)
{
    switch (rc) {
    case MDB_SUCCESS:
        return 0;
    case MDB_CORRUPTED:
        return tree_damaged(tree->path, "a row or a page fails its check", err);
    case MDB_NOTFOUND:
    case MDB_PAGE_NOTFOUND:
    case MDB_INVALID:
    case MDB_VERSION_MISMATCH:
    case MDB_INCOMPATIBLE:
    case MDB_CURSOR_FULL:
    case MDB_BAD_TXN:
    case MDB_PAGE_FULL:
    case MDB_MAP_RESIZED: /* Only this process writes the file. */
        return tree_damaged(tree->path, mdb_strerror(rc), err);
    default:
        if (rc == ENOMEM && has_address_limit())
            return error_set(err, CAIRN_WRONG_STATE,
                             "cannot map %s, which takes as much address space as its disk is "
                             "large; lift the limit on that (ulimit -v, or LimitAS)",
                             tree->path);
        /* LMDB reports a short write as EIO. */
        if (rc == EIO && path_free_bytes(tree->path) < MIB)
            rc = ENOSPC;
        return error_set(err, write_failure_code(rc), "cannot use %s: %s", tree->path,
                         mdb_strerror(rc));
    }
}

int tree_load_row(unsigned table, MDB_val key, MDB_val stored, struct row *row)
{
    return row_load(table, from_mdb(key), from_mdb(stored), row) ? 0 : MDB_CORRUPTED;
}

MDB_val tree_saved_key(struct saved_key *space, uint64_t pin_id, unsigned table, struct bytes key)
{
    uint8_t *end = put_u64(space->data, pin_id);

    *end++ = (uint8_t)table;
    end = bytes_copy(end, key);
    return (MDB_val){(size_t)(end - space->data), space->data};
}

uint64_t tree_saved_pin_id(MDB_val saved_key)
{
    struct reader reader = reader_of(from_mdb(saved_key));

    return take_u64(&reader);
}

/* Growing the map would stop every reader, so it starts out as large as the disk. */
static size_t map_size(const char *path)
{
    char *copy = must_strdup(path);
    struct statvfs disk;
    size_t size = statvfs(dirname(copy), &disk) == 0 ? disk.f_blocks * disk.f_frsize : 0;

    free(copy);
    size = MAX(size, MIN_MAP_BYTES);
    return MIN(size, MAX_MAP_BYTES) / MIB * MIB;
}

static int open_environment(struct tree *tree, const char *path, unsigned flags)
{
    *tree = (struct tree){.path = must_strdup(path)};
    TRY(mdb_env_create(&tree->env));
    TRY(mdb_env_set_maxdbs(tree->env, TABLE_COUNT + 2));
    TRY(mdb_env_set_mapsize(tree->env, map_size(path)));
    return mdb_env_open(tree->env, path, flags | MDB_NOSUBDIR | MDB_NOTLS | MDB_NORDAHEAD, 0600);
}

struct table_name {
    char text[16];
};

static const char *name_table(struct table_name *name, unsigned table)
{
    (void)snprintf(name->text, sizeof name->text, "%u", table);
    return name->text;
}

int tree_open_pages(const struct tree *tree, MDB_txn *txn, unsigned table, struct pages *pages)
{
    struct table_name name;

    return pages_open(pages, &tree->map, txn, name_table(&name, table));
}

static int open_databases_in(struct tree *tree, MDB_txn *txn, unsigned flags)
{
    struct table_name name;

    for (unsigned table = 0; table < TABLE_COUNT; table++)
        TRY(mdb_dbi_open(txn, name_table(&name, table), flags, &tree->tables[table]));
    TRY(mdb_dbi_open(txn, "mark", flags, &tree->marks));
    return mdb_dbi_open(txn, "saved", flags, &tree->saved);
}

/* Only MDB_CREATE writes, so a store opens on a full disk. */
static int open_databases(struct tree *tree, unsigned flags)
{
    MDB_txn *txn;

    TRY(mdb_txn_begin(tree->env, NULL, flags == MDB_CREATE ? 0 : MDB_RDONLY, &txn));
    int rc = open_databases_in(tree, txn, flags);
    if (rc != 0) {
        mdb_txn_abort(txn);
        return rc;
    }
    return mdb_txn_commit(txn);
}

static int descriptor_of(const struct tree *tree)
{
    int fd = -1;

    CHECK(mdb_env_get_fd(tree->env, &fd) == 0);
    return fd;
}

static uint64_t size_of_pages(const struct tree *tree)
{
    MDB_envinfo info;
    MDB_stat statistics;

    CHECK(mdb_env_info(tree->env, &info) == 0 && mdb_env_stat(tree->env, &statistics) == 0);
    return (info.me_last_pgno + 1) * statistics.ms_psize;
}

/* LMDB may leave its last pages unwritten, if they are free. A hole past them keeps rule (2). */
static int leave_headroom(const struct tree *tree, uint64_t headroom, struct cairn_error *err)
{
    if (ftruncate(descriptor_of(tree), (off_t)(size_of_pages(tree) + headroom)) != 0)
        return error_from_errno(err, "cannot resize %s", tree->path);
    return 0;
}

/* Gives the headroom back, however the transaction ended. `rc` is how. */
static int drop_headroom(const struct tree *tree, int rc, struct cairn_error *err)
{
    struct cairn_error second;

    int resized = leave_headroom(tree, 0, rc == 0 ? err : &second);
    return rc != 0 ? rc : resized;
}

static int read_mark(struct tree *tree, struct mark *mark, struct cairn_error *err)
{
    MDB_val key = to_mdb(bytes_of_string("mark"));
    MDB_val value;
    MDB_txn *txn;
    struct reader body = {0};

    TRY(tree_result(tree, mdb_txn_begin(tree->env, NULL, MDB_RDONLY, &txn), err));
    int rc = tree_result(tree, mdb_get(txn, tree->marks, &key, &value), err);
    if (rc == 0)
        rc = sealed_open(from_mdb(value), &store_format, tree->path, &body, err);
    if (rc == CAIRN_DAMAGED)
        rc = tree_damaged(tree->path, "the record of its txid cannot be read", err);
    if (rc == 0) {
        *mark = take_mark(&body);
        rc = tree_result(tree, page_map_find(&tree->map, txn, "mark", from_mdb(value)), err);
    }
    mdb_txn_abort(txn);
    return rc;
}

static int cut_short(const char *path, struct cairn_error *err)
{
    return tree_damaged(path, "it is cut short", err);
}

/* LMDB would map a hole, and on a full disk its first write there would raise SIGBUS. */
static int make_lock_file(const char *store_path, struct cairn_error *err)
{
    char *path = must_format("%s-lock", store_path);
    struct file file = {0};

    int rc = path_exists(path) ? 0 : file_open(&file, path, FILE_CREATE, err);
    if (file_is_open(&file) && (rc = file_fill(&file, 0, LOCK_FILE_BYTES, err)) != 0)
        path_discard(path);
    file_close(&file);
    free(path);
    return rc;
}

static int open_file(struct tree *tree, const char *path, unsigned flags, struct mark *mark,
                     struct cairn_error *err)
{
    struct stat info;

    if (stat(path, &info) != 0)
        return error_from_errno(err, "cannot open %s", path);
    if (info.st_size == 0) /* LMDB would make it a new, empty store. */
        return cut_short(path, err);
    if ((flags & MDB_NOLOCK) == 0)
        TRY(make_lock_file(path, err));
    int rc = open_environment(tree, path, flags);
    /* LMDB maps as much as the file's header says. */
    if ((rc == ENOMEM && !has_address_limit()) || rc == EINVAL)
        return tree_damaged(path, "it cannot be mapped", err);
    TRY(tree_result(tree, rc, err));
    if ((uint64_t)info.st_size < size_of_pages(tree)) /* Reading would raise SIGBUS. */
        return cut_short(path, err);
    TRY(tree_result(tree, open_databases(tree, 0), err));
    return read_mark(tree, mark, err);
}

int tree_open(struct tree *tree, const char *path, struct mark *mark, struct cairn_error *err)
{
    return open_file(tree, path, 0, mark, err);
}

int tree_open_read_only(struct tree *tree, const char *path, struct mark *mark,
                        struct cairn_error *err)
{
    return open_file(tree, path, MDB_RDONLY | MDB_NOLOCK, mark, err);
}

/* An earlier process that saved a row has committed a transaction since it chose its ids. */
uint64_t tree_unused_pin_id(const struct tree *tree)
{
    MDB_envinfo info;

    CHECK(mdb_env_info(tree->env, &info) == 0);
    return (uint64_t)info.me_last_txnid << 32;
}

int tree_create(struct tree *tree, const char *path, struct cairn_error *err)
{
    TRY(tree_result(tree, open_environment(tree, path, MDB_NOLOCK), err));
    return tree_result(tree, open_databases(tree, MDB_CREATE), err);
}

void tree_close(struct tree *tree)
{
    if (tree->env != NULL)
        mdb_env_close(tree->env);
    free(tree->path);
    *tree = (struct tree){0};
}

int tree_commit(struct tree *tree, MDB_txn *txn, struct mark mark, struct cairn_error *err)
{
    uint8_t body[MARK_SIZE];
    uint8_t sealed[SEALED_SIZE(sizeof body)];
    MDB_val key = to_mdb(bytes_of_string("mark"));
    MDB_val value = {sizeof sealed, sealed};

    put_mark(body, mark);
    put_sealed(sealed, &store_format, bytes_of(body, sizeof body));
    int rc = tree_result(tree, mdb_put(txn, tree->marks, &key, &value, 0), err);
    if (rc == 0)
        rc = leave_headroom(tree, HEADROOM_BYTES, err);
    if (rc != 0) {
        mdb_txn_abort(txn);
        return rc;
    }
    return drop_headroom(tree, tree_result(tree, mdb_txn_commit(txn), err), err);
}
