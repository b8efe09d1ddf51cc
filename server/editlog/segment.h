/* A segment: one file of the edit log, filled with zeros before it is used. A backup has them too.
 *
 * It starts with a sealed record of its serial number, its size, and the position that its first
 * batch follows. Frames come after that, each at a multiple of 8 bytes:
 *
 *    0  u64  XXH3 of the next 24 bytes, seeded with the frame's offset
 *    8  u64  txid that this node had synced before it wrote the frame
 *   16  u64  txid that it knew to be committed
 *   24  u32  size of the batch
 *   28  u32  "FRAM"
 *   32  ...  batch
 *
 * After each sync a frame with no batch is left at the end, for the next write to overwrite. It
 * vouches for the last batches: a bad frame is damage if any later one calls it synced, and
 * otherwise it is a write that a crash tore before it could be acknowledged. */
#ifndef SERVER_EDITLOG_SEGMENT_H
#define SERVER_EDITLOG_SEGMENT_H

#include "server/editlog/batch.h"
#include "server/io/file.h"
#include "server/io/sealed.h"

#define SEGMENT_HEADER_SIZE ((size_t)SEALED_SIZE(16 + POSITION_SIZE))
#define FRAME_HEADER_SIZE ((size_t)32)

struct segment {
    uint64_t serial;
    uint64_t size; /* A batch that is larger than the room left makes the file longer. */
    struct position after;
};

struct frame {
    uint64_t synced_txid;
    uint64_t committed_txid;
    struct batch batch; /* `encoded` is empty in the frame at the end. */
};

/* The caller frees it. */
char *segment_path(const char *directory, uint64_t serial);

/* 0 if the name is not a segment's. */
uint64_t segment_serial_of(const char *name);

void segment_encode_header(uint8_t header[SEGMENT_HEADER_SIZE], const struct segment *segment);
int segment_write_header(const struct file *file, const struct segment *segment,
                         struct cairn_error *err);

size_t frame_size(size_t batch_size);

/* Appends the frame, as it must be at `offset` of its file. */
void frame_encode(struct buffer *out, uint64_t offset, const struct frame *frame);

struct segment_reader {
    struct file file;
    struct segment segment;
    uint64_t file_size;
    uint64_t offset;          /* Of the next frame. */
    struct position position; /* That the next batch must follow. */
    struct buffer window;
    uint64_t window_offset;
};

/* These two read and check the header. Even after CAIRN_DAMAGED the reader finds whatever frames
 * there are. Call segment_close whatever happens. */
int segment_open_path(struct segment_reader *reader, const char *path, struct cairn_error *err);
int segment_open(struct segment_reader *reader, const char *directory, uint64_t serial,
                 struct cairn_error *err);
void segment_close(struct segment_reader *reader);

/* Reads the next batch, which lasts until the next call. Fails with CAIRN_NOT_FOUND where the sound
 * batches end, for whatever reason. */
int segment_next(struct segment_reader *reader, struct frame *frame, struct cairn_error *err);

/* As segment_next, where there has to be a batch: fails with CAIRN_DAMAGED instead. */
int segment_expect(struct segment_reader *reader, struct frame *frame, struct cairn_error *err);

/* Where segment_next has found no batch: moves to the next sound frame, if what lies between ends
 * at or before `goal`. Otherwise it fails with CAIRN_NOT_FOUND, and stays. */
int segment_pass_damage(struct segment_reader *reader, struct position goal,
                        struct cairn_error *err);

/* Moves to the batch that holds the edit after `txid`. Damage to the batches on the way does not
 * matter. */
int segment_seek(struct segment_reader *reader, uint64_t txid, struct cairn_error *err);

/* Looks at all that follows the last sound batch, and fails with CAIRN_DAMAGED unless it can be a
 * torn write. Sets `is_blank` if there is nothing to erase. */
int segment_check_tail(struct segment_reader *reader, bool *is_blank, struct cairn_error *err);

#endif
