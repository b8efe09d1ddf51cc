/* Reading, replacing and damaging whole files. */
#ifndef TESTS_SERVER_DAMAGE_H
#define TESTS_SERVER_DAMAGE_H

#include "tests/server/trial.h"

/* In the trial's arena. */
struct bytes read_contents(struct trial *trial, const char *path);
void write_contents(const char *path, struct bytes contents);
void overwrite(const char *path, size_t offset, struct bytes bytes);

/* Doing it again mends the file. */
void flip_byte(const char *path, size_t offset);

/* Flips the first byte of every copy of `text`: LMDB keeps old pages. */
void flip_each(struct trial *trial, const char *path, const char *text);

/* Seals the record at the start of the file again, with the next version of its format. */
void raise_format_version(struct trial *trial, const char *path);

#define assert_damaged(call, err, path)          \
    do {                                         \
        assert_int_equal((call), CAIRN_DAMAGED); \
        assert_contains((err)->message, (path)); \
    } while (0)

#endif
