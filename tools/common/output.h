/* Results, on stdout. Writes are not checked one by one: main calls output_close. */
#ifndef TOOLS_COMMON_OUTPUT_H
#define TOOLS_COMMON_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

/* Prints `value` on one line, and releases it. */
void output_json(json_t *value);

/* A JSON number. Beyond 2^63 - 1, which is jansson's limit, it loses precision. */
json_t *output_count(uint64_t count);

/* Prints a name that somebody else chose: escaped for a terminal, else byte for byte. */
void output_name(const char *name, bool to_terminal);

/* How many columns that takes. */
size_t output_width(const char *name, bool to_terminal);

/* output_name, followed by spaces up to `width` columns. */
void output_padded(const char *name, size_t width, bool to_terminal);

struct size_text {
    char text[24];
};

/* In bytes, or if `human` rounded up as coreutils' -h does: "512", "1.5K", "12M". */
struct size_text output_size(uint64_t bytes, bool human);

/* Flushes. Has a write failed, or the reader of the pipe gone away? */
bool output_is_lost(void);

/* For a command that ends when its reader does: output_close will not call that a failure. */
void output_forgive_closed_pipe(void);

/* Returns `status`, or a failure if anything that was printed was lost. */
int output_close(int status);

#endif
