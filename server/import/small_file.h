/* The files of a few lines in a NameNode's directory. */
#ifndef SERVER_IMPORT_SMALL_FILE_H
#define SERVER_IMPORT_SMALL_FILE_H

#include "base/error.h"

struct small_file {
    char text[1024]; /* With no byte order mark, and no white space at either end. */
};

int small_file_read(struct small_file *small, const char *path, struct cairn_error *err);

/* Writes and syncs it. Frees both strings. */
int small_file_write(char *path, char *text, struct cairn_error *err);

#endif
