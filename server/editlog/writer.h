/* The edit log's writes to disk, which jobs carry out. Private to the log. */
#ifndef SERVER_EDITLOG_WRITER_H
#define SERVER_EDITLOG_WRITER_H

#include "server/editlog/segments.h"

/* Frames for one place in one segment. */
struct run {
    struct segment segment;
    bool starts_segment;
    uint64_t first_serial; /* The bounds' first, if it starts a segment. */
    uint64_t offset;
    struct buffer frames;
};

/* What one sync makes durable. */
struct group {
    struct run *runs;
    size_t run_count, run_capacity;
    size_t written_count; /* Of the runs. */
    uint64_t first_serial;
    bool refreshes_bounds;
    uint64_t last_txid;
    uint64_t committed_txid;
};

struct run *group_add_run(struct group *group, struct run run);
void group_free(struct group *group);

struct writer {
    const char *directory;
    struct bounds bounds; /* As on disk. */
    struct file file;     /* The last segment. */
};

/* CAIRN_NO_SPACE means that there was no room for a segment: call again with the same group. */
int writer_write(struct writer *writer, struct group *group, struct cairn_error *err);

/* Writes the frame with no batch, at the end of the last segment's synced frames. */
int writer_vouch(struct writer *writer, uint64_t offset, uint64_t synced_txid,
                 uint64_t committed_txid, struct cairn_error *err);

/* Makes the file that the next segment will take over, unless it is there. Safe beside
 * writer_write. */
int writer_make_spare(const char *directory, uint64_t size, struct cairn_error *err);

#endif
