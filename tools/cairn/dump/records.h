/* Rows with named columns, as JSON Lines or as CSV. Quick enough for millions. */
#ifndef TOOLS_CAIRN_DUMP_RECORDS_H
#define TOOLS_CAIRN_DUMP_RECORDS_H

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"

enum records_format {
    RECORDS_JSON,
    RECORDS_CSV,
};

struct records {
    FILE *out;
    enum records_format format;
    bool to_terminal;

    const char *const *names; /* Of the columns. */
    size_t column_count;
    size_t column; /* The first that the row has not come to. */
    struct buffer line, scratch;
};

/* Call once the first three are set. Prints CSV's heading. */
void records_begin(struct records *records, const char *const *names, size_t column_count);
void records_free(struct records *records);

/* A row's columns come in rising order. One that it skips is absent in JSON, and empty in CSV. */
void records_add_number(struct records *records, size_t column, uint64_t number);
void records_add_text(struct records *records, size_t column, struct bytes text);

/* Releases `value`. CSV has it as JSON text. */
void records_add_json(struct records *records, size_t column, json_t *value);

void records_end_row(struct records *records);

#endif
