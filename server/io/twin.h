/* A file that holds one small record, twice: a sealed record at offset 0, and the same at 4096.
 *
 * An update writes and syncs the first copy, then the second, in place, so it costs no metadata
 * and is quick even while other files are being written. Once it has returned, losing either copy
 * loses nothing. A crash in the middle leaves the old record or the new. */
#ifndef SERVER_IO_TWIN_H
#define SERVER_IO_TWIN_H

#include "server/io/sealed.h"

#define TWIN_COPY_SIZE ((size_t)4096)

struct twin {
    uint8_t copies[2][TWIN_COPY_SIZE];
};

/* `body` borrows from `twin`. Mends a copy that is bad or behind. */
int twin_read(const char *path, const struct format *format, struct twin *twin, struct reader *body,
              struct cairn_error *err);

/* As twin_read, but it writes nothing. */
int twin_peek(const char *path, const struct format *format, struct twin *twin, struct reader *body,
              struct cairn_error *err);

/* Creates the file if need be, all or nothing. Durable on return. */
int twin_write(const char *path, const struct format *format, struct bytes body,
               struct cairn_error *err);

#endif
