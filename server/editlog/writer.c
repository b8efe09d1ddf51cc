#include "server/editlog/writer.h"

#include <stdlib.h>

#define PAGE_SIZE ((size_t)4096)

struct run *group_add_run(struct group *group, struct run run)
{
    group->runs = must_grow(group->runs, group->run_count, &group->run_capacity, sizeof run);
    group->runs[group->run_count] = run;
    return &group->runs[group->run_count++];
}

void group_free(struct group *group)
{
    for (size_t i = 0; i < group->run_count; i++)
        buffer_free(&group->runs[i].frames);
    free(group->runs);
    *group = (struct group){0};
}

static char *spare_path(const char *directory)
{
    return must_format("%s/spare", directory);
}

/* Filling a disk to its last block only to find that out would hurt whatever else uses it. */
static int create_filled(struct file *file, const char *directory, const char *path, uint64_t size,
                         struct cairn_error *err)
{
    if (path_free_bytes(directory) < size)
        return error_set(err, CAIRN_NO_SPACE, "there is no room for %s", path);
    TRY(file_open(file, path, FILE_CREATE, err));
    return file_fill(file, 0, size, err);
}

int writer_make_spare(const char *directory, uint64_t size, struct cairn_error *err)
{
    char *path = spare_path(directory);
    char *draft = must_format("%s.new", path);
    struct file file = {0};
    int rc = 0;

    if (!path_exists(path)) {
        rc = create_filled(&file, directory, draft, size, err);
        if (rc == 0)
            rc = path_rename(draft, path, err);
    }
    if (rc != 0)
        path_discard(draft);
    file_close(&file);
    free(draft);
    free(path);
    return rc;
}

/* Leaves the writer's file open on at least `size` bytes of zeros at `path`. */
static int open_blank(struct writer *writer, const char *path, const char *spare, uint64_t size,
                      struct cairn_error *err)
{
    struct file *file = &writer->file;
    uint64_t filled;

    if (!path_exists(spare)) {
        TRY(create_filled(file, writer->directory, path, size, err));
        return path_sync_name(path, err);
    }
    TRY(path_rename(spare, path, err));
    TRY(file_open(file, path, FILE_UPDATE, err));
    TRY(file_size(file, &filled, err));
    return filled < size ? file_fill(file, filled, size, err) : 0;
}

static int set_bounds(struct writer *writer, struct bounds bounds, struct cairn_error *err)
{
    writer->bounds = bounds;
    return bounds_write(writer->directory, bounds, err);
}

static int make_segment(struct writer *writer, const struct run *run, struct cairn_error *err)
{
    char *path = segment_path(writer->directory, run->segment.serial);
    char *spare = spare_path(writer->directory);

    file_close(&writer->file);
    int rc = open_blank(writer, path, spare, run->segment.size, err);
    if (rc != 0) {
        path_discard(path);
        file_close(&writer->file);
    }
    free(spare);
    free(path);
    return rc;
}

static int start_segment(struct writer *writer, const struct run *run, struct cairn_error *err)
{
    TRY(segment_write_header(&writer->file, &run->segment, err));
    TRY(file_sync(&writer->file, err));
    return set_bounds(writer, (struct bounds){run->first_serial, run->segment.serial}, err);
}

/* Pads with zeros to the end of a page, or the kernel would first read that page from the disk. */
static int write_frames(struct writer *writer, struct run *run, struct cairn_error *err)
{
    size_t size = run->frames.size;
    size_t end = run->offset + size + FRAME_HEADER_SIZE;
    size_t padding = FRAME_HEADER_SIZE + (PAGE_SIZE - end % PAGE_SIZE) % PAGE_SIZE;

    memset(buffer_reserve(&run->frames, padding), 0, padding);
    TRY(file_write(&writer->file, run->offset, bytes_of(run->frames.data, size + padding), err));
    return file_sync(&writer->file, err);
}

/* Not synced: it only helps to tell damage from a torn write. */
int writer_vouch(struct writer *writer, uint64_t offset, uint64_t synced_txid,
                 uint64_t committed_txid, struct cairn_error *err)
{
    struct frame frame = {.synced_txid = synced_txid, .committed_txid = committed_txid};
    struct buffer encoded = {0};

    frame_encode(&encoded, offset, &frame);
    int rc = file_write(&writer->file, offset, buffer_bytes(&encoded), err);
    buffer_free(&encoded);
    return rc;
}

static int write_run(struct writer *writer, const struct group *group, struct run *run,
                     struct cairn_error *err)
{
    if (run->starts_segment)
        TRY(start_segment(writer, run, err));
    TRY(write_frames(writer, run, err));
    if (run != &group->runs[group->run_count - 1])
        return 0;
    return writer_vouch(writer, run->offset + run->frames.size, group->last_txid,
                        group->committed_txid, err);
}

/* A write into a file that is already filled may have left anything there, and is not repeated. */
static int as_final(int rc, struct cairn_error *err)
{
    return rc == 0 ? 0 : (int)(err->code = CAIRN_IO);
}

int writer_write(struct writer *writer, struct group *group, struct cairn_error *err)
{
    for (; group->written_count < group->run_count; group->written_count++) {
        struct run *run = &group->runs[group->written_count];
        if (run->starts_segment)
            TRY(make_segment(writer, run, err));
        TRY(as_final(write_run(writer, group, run, err), err));
    }
    if (group->first_serial == writer->bounds.first_serial && !group->refreshes_bounds)
        return 0;
    struct bounds bounds = {group->first_serial, writer->bounds.last_serial};
    return as_final(set_bounds(writer, bounds, err), err);
}
