/* The syntax of the configuration file: headings and entries, each with its line. */
#ifndef CONFIG_INI_FILE_H
#define CONFIG_INI_FILE_H

#include "base/error.h"

/* The strings are trimmed and unquoted, and last only for the call. To stop the reading,
 * fill the error that ini_file_read was given and return its code. */
struct ini_visitor {
    int (*heading)(void *context, int line, const char *title);
    int (*entry)(void *context, int line, const char *key, const char *value);
    void *context;
};

/* On failure `*line` is where reading stopped, or 0 if the file as a whole is at fault. */
int ini_file_read(const char *path, const struct ini_visitor *visitor, int *line,
                  struct cairn_error *err);

#endif
