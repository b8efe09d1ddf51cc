/* A small record that says what it is and proves itself whole. Each file format starts with one.
 *
 *    0  8 bytes  magic, which names the format
 *    8  u32      version of that format
 *   12  u32      size of the body
 *   16  ...      body
 *       u64      XXH3 of all the above
 */
#ifndef SERVER_IO_SEALED_H
#define SERVER_IO_SEALED_H

#include "base/codec.h"
#include "base/error.h"

struct format {
    char magic[8 + 1];
    uint32_t version;
};

#define SEALED_SIZE(body_size) (16 + (body_size) + 8)

uint8_t *put_sealed(uint8_t *to, const struct format *format, struct bytes body);

/* Finds the body of the record that `bytes` starts with. Fails with CAIRN_DAMAGED, or with
 * CAIRN_UNSUPPORTED for a sound record of another version; `path` is for the message. */
int sealed_open(struct bytes bytes, const struct format *format, const char *path,
                struct reader *body, struct cairn_error *err);

/* Call once the body has been read. Fails with CAIRN_DAMAGED unless that took exactly all of it. */
int sealed_close(const struct reader *body, const char *path, struct cairn_error *err);

#endif
