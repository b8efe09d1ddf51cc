/* An image: every row of the store at one txid, compressed, with none of LMDB's layout.
 *
 * It starts with a sealed record of the cluster's id, the mark, the time, the size of the file and
 * the size of the rows. Blocks follow, each with rows of one table, in order:
 *
 *    0  u64  XXH3 of the rest of the block
 *    8  u32  size of the zstd frame
 *   12  ...  zstd frame
 *
 * A frame holds the table's number and four columns, each behind its size. All numbers are varints.
 *   sizes   for each row: bytes that its key shares with the last, other bytes of the key, and
 *           bytes of the value
 *   txids   each less the last, as a zigzag
 *   keys    their other bytes
 *   values
 *
 * The rows' hashes must add up to the mark's digest, so no block can go missing unnoticed. An image
 * gets its name only once it has been synced and read back. */
#ifndef SERVER_CHECKPOINT_IMAGE_H
#define SERVER_CHECKPOINT_IMAGE_H

#include <uuid/uuid.h>
#include <zstd.h>

#include "base/buffer.h"
#include "server/io/file.h"
#include "server/store/sweep.h"

struct image_header {
    uuid_t cluster_id;
    struct mark mark;
    uint64_t time_ms;
    uint64_t file_bytes;
    uint64_t row_bytes; /* Keys and values. */
};

enum image_column {
    COLUMN_SIZES,
    COLUMN_TXIDS,
    COLUMN_KEYS,
    COLUMN_VALUES,
    COLUMN_COUNT,
};

/* Each of these is for one thread at a time. All zeros is a closed one; close it whatever happens.
 */

struct image_writer {
    struct file file;
    struct image_header header;
    ZSTD_CCtx *zstd;
    bool is_hasty; /* Set by the caller: it compresses less, in half the time. */
    unsigned table;
    struct buffer columns[COLUMN_COUNT], frame, block;
    uint8_t last_key[KEY_MAX_SIZE];
    size_t last_key_size;
    uint64_t last_txid;
};

/* The header's sizes are filled in as it goes. */
int image_writer_open(struct image_writer *writer, const char *path,
                      const struct image_header *header, struct cairn_error *err);
sweep_fn image_writer_add; /* The context is the writer. */
int image_writer_finish(struct image_writer *writer, struct cairn_error *err);
void image_writer_close(struct image_writer *writer);

struct image_reader {
    struct file file;
    struct image_header header;
    ZSTD_DCtx *zstd;
    uint64_t offset;
    uint64_t block_end; /* Of the block that was read last, if its size can be believed. */
    uint64_t digest;
    struct buffer frame, block;
    uint64_t last_table; /* These two are of the row before. */
    struct buffer last_key;
};

int image_reader_open(struct image_reader *reader, const char *path, struct cairn_error *err);

/* Reads one block, unless it is done, and checks the digest at the end. `visit` may be NULL. */
int image_reader_step(struct image_reader *reader, void *context, sweep_fn *visit,
                      struct cairn_error *err);

/* After a step has found damage: goes on with what should be the next block. */
void image_reader_pass_damage(struct image_reader *reader);

bool image_reader_is_done(const struct image_reader *reader);
void image_reader_close(struct image_reader *reader);

/* Reads a whole image from the disk. */
int image_verify(const char *path, struct image_header *header, struct cairn_error *err);

#endif
