/* sample-fsimage DIR INODES: writes a NameNode's directory of that size, for tools/benchmark.
 *
 * A tenth of the inodes are directories. Files arrive in the 64 newest by turns, but for a tenth,
 * which go to any. A file has a name of 30 bytes and one block, or in one case of twenty has four.
 * Two ids of three have been deleted, and the inodes lie in the order of a NameNode's hash table.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "proto/message.h"
#include "server/import/fsimage_writer.h"
#include "server/import/name_directory.h"
#include "server/import/strings_table.h"
#include "server/namespace/inode.h"

#define ID_STEP 3
#define DIRECTORY_STEP 10
#define MAX_BLOCKS 4
#define FIRST_BLOCK_ID ((uint64_t)1 << 30)
#define OWNERS 20
#define TXID 1000

/* Inodes go by their index, which for the root is 0. */
struct sample {
    uint64_t count;
    struct fsimage_writer writer;
    struct strings strings;
};

static uint64_t id_of(uint64_t index)
{
    return ROOT_ID + ID_STEP * index;
}

static uint64_t parent_of(uint64_t index)
{
    uint64_t state = index;
    uint64_t older = (index - 1) / DIRECTORY_STEP + 1;
    bool is_anywhere = index % DIRECTORY_STEP == 0 || random_below(&state, 10) == 0;

    return older - 1 - random_below(&state, is_anywhere ? older : MIN(older, 64U));
}

static int write_inode(struct sample *sample, uint64_t index, struct cairn_error *err)
{
    uint64_t permission = (1 + index / 1000 % OWNERS) << 40 | 1 << 16 | 0755;
    uint64_t time_ms = 1700000000000 + 37 * index;
    uint64_t state = ~index;
    Fsimage__Inode inode = FSIMAGE__INODE__INIT;
    Fsimage__Directory directory = FSIMAGE__DIRECTORY__INIT;
    Fsimage__File file = FSIMAGE__FILE__INIT;
    Fsimage__Block blocks[MAX_BLOCKS];
    Fsimage__Block *list[MAX_BLOCKS];
    char name[64] = "";

    inode.id = id_of(index);
    inode.type = index % DIRECTORY_STEP == 0 ? INODE_DIRECTORY : INODE_FILE;
    if (inode.type == INODE_DIRECTORY) {
        if (index > 0)
            (void)snprintf(name, sizeof name, "batch=%010" PRIu64, index);
        SET(directory, permission, permission);
        SET(directory, mtime_ms, time_ms);
        SET(directory, max_names, index > 0 ? UINT64_MAX : INT64_MAX);
        SET(directory, max_space, UINT64_MAX);
        inode.directory = &directory;
    } else {
        (void)snprintf(name, sizeof name, "part-%010" PRIu64 "-%06" PRIx64 ".parquet", index,
                       random_below(&state, 1 << 24));
        SET(file, permission, permission - 0111);
        SET(file, mtime_ms, time_ms + random_below(&state, 5000));
        SET(file, atime_ms, time_ms);
        SET(file, replication, 3);
        SET(file, block_size, 128 * MIB);
        SET(file, storage_policy, 0);
        SET(file, is_striped, 0);
        file.blocks = list;
        file.n_blocks = random_below(&state, 20) == 0 ? MAX_BLOCKS : 1;
        inode.file = &file;
    }
    for (size_t i = 0; i < file.n_blocks; i++) {
        fsimage__block__init(list[i] = &blocks[i]);
        blocks[i].stamp = 1001 + MAX_BLOCKS * index + i;
        blocks[i].id = FIRST_BLOCK_ID + blocks[i].stamp;
        SET(blocks[i], length, i + 1 < file.n_blocks ? 128 * MIB : random_below(&state, 128 * MIB));
    }
    SET(inode, name, string_to_pb(name));
    return fsimage_writer_add(&sample->writer, &inode.base, err);
}

static int write_inodes(struct sample *sample, struct cairn_error *err)
{
    Fsimage__InodesHeader header = FSIMAGE__INODES_HEADER__INIT;
    uint64_t lap = sample->count / ID_STEP + 1;

    SET(header, last_id, id_of(sample->count));
    SET(header, count, sample->count);
    TRY(fsimage_writer_add(&sample->writer, &header.base, err));
    for (uint64_t bucket = 0; bucket < lap; bucket++)
        for (uint64_t index = bucket; index < sample->count; index += lap)
            TRY(write_inode(sample, index, err));
    fsimage_writer_end_section(&sample->writer, section_names[SECTION_INODES]);
    return 0;
}

/* By their names, directories come before files. */
static int write_children(struct sample *sample, struct cairn_error *err)
{
    uint64_t directories = sample->count / DIRECTORY_STEP + 1;
    Fsimage__Children *lists = must_calloc(directories, sizeof *lists);
    int rc = 0;

    for (int files = 0; files <= 1; files++) {
        for (uint64_t index = 1; index < sample->count; index++) {
            Fsimage__Children *list = &lists[parent_of(index)];
            if ((index % DIRECTORY_STEP != 0) != files)
                continue;
            list->ids = must_realloc(list->ids, (list->n_ids + 1) * sizeof *list->ids);
            list->ids[list->n_ids++] = id_of(index);
        }
    }
    for (uint64_t i = 0; i < directories; free(lists[i++].ids)) {
        lists[i].base.descriptor = &fsimage__children__descriptor;
        SET(lists[i], directory_id, id_of(i * DIRECTORY_STEP));
        if (rc == 0 && lists[i].n_ids > 0)
            rc = fsimage_writer_add(&sample->writer, &lists[i].base, err);
    }
    free(lists);
    fsimage_writer_end_section(&sample->writer, section_names[SECTION_CHILDREN]);
    return rc;
}

static int write_image(struct sample *sample, const char *path, struct cairn_error *err)
{
    Fsimage__Counters counters = FSIMAGE__COUNTERS__INIT;

    SET(counters, namespace_id, 1);
    SET(counters, txid, TXID);
    SET(counters, last_stamp, 1001 + MAX_BLOCKS * sample->count);
    SET(counters, last_block_id, FIRST_BLOCK_ID + counters.last_stamp);
    TRY(fsimage_writer_open(&sample->writer, path, err));
    TRY(fsimage_writer_add(&sample->writer, &counters.base, err));
    fsimage_writer_end_section(&sample->writer, section_names[SECTION_COUNTERS]);
    TRY(write_inodes(sample, err));
    TRY(write_children(sample, err));
    for (char name[] = "user-a"; name[5] < 'a' + OWNERS; name[5]++)
        (void)strings_number(&sample->strings, bytes_of_string(name));
    TRY(strings_write(&sample->strings, &sample->writer, err));
    return fsimage_writer_finish(&sample->writer, NEWEST_LAYOUT, NULL, err);
}

int main(int argc, char **argv)
{
    struct sample sample = {.count = argc == 3 ? strtoull(argv[2], NULL, 10) : 0};
    struct pool pool = {1, 0, bytes_of_string("CID-sample"), bytes_of_string("BP-sample")};
    struct cairn_error err;

    if (sample.count == 0) {
        fputs("usage: sample-fsimage DIR INODES\n", stderr);
        return 2;
    }
    char *path = name_directory_image_path(argv[1], TXID);
    bool has_failed = path_make_directory(argv[1], &err) != 0 ||
                      version_write(&pool, NEWEST_LAYOUT, argv[1], &err) != 0 ||
                      write_image(&sample, path, &err) != 0;
    if (has_failed)
        fprintf(stderr, "sample-fsimage: %s\n", err.message);
    fsimage_writer_close(&sample.writer);
    strings_free(&sample.strings);
    free(path);
    return has_failed;
}
