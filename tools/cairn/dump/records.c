#include "tools/cairn/dump/records.h"

#include "base/check.h"
#include "base/text.h"
#include "server/json/message_json.h"
#include "tools/cairn/formats/json_text.h"

static void pass_columns(struct records *records, size_t end)
{
    for (; records->column < end; records->column++)
        if (records->format == RECORDS_CSV && records->column > 0)
            buffer_append_byte(&records->line, ',');
}

static void start_column(struct records *records, size_t column)
{
    CHECK(column >= records->column && column < records->column_count);
    if (records->format == RECORDS_JSON) {
        buffer_append_string(&records->line, records->column == 0 ? "{\"" : ",\"");
        buffer_append_string(&records->line, records->names[column]);
        buffer_append_string(&records->line, "\":");
    }
    pass_columns(records, column + 1);
}

void records_end_row(struct records *records)
{
    pass_columns(records, records->column_count);
    buffer_append_string(&records->line, records->format == RECORDS_JSON ? "}\n" : "\n");
    fwrite(records->line.data, 1, records->line.size, records->out);
    records->line.size = 0;
    records->column = 0;
}

void records_begin(struct records *records, const char *const *names, size_t column_count)
{
    records->names = names;
    records->column_count = column_count;
    if (records->format != RECORDS_CSV)
        return;
    for (size_t column = 0; column < records->column_count; column++)
        records_add_text(records, column, bytes_of_string(records->names[column]));
    records_end_row(records);
}

void records_free(struct records *records)
{
    buffer_free(&records->line);
    buffer_free(&records->scratch);
}

void records_add_number(struct records *records, size_t column, uint64_t number)
{
    start_column(records, column);
    buffer_append_decimal(&records->line, number);
}

/* A spreadsheet would run it, but for an apostrophe in front. Text that starts with one gets
 * another, so that a reader can always drop the first. */
static bool needs_apostrophe(struct bytes text)
{
    return text.size > 0 && strchr("=+-@\t\r\n '", text.data[0]) != NULL;
}

static bool needs_quotes(struct bytes text)
{
    bool needs = needs_apostrophe(text);

    for (size_t i = 0; i < text.size; i++)
        needs |=
            text.data[i] < ' ' || text.data[i] == '"' || text.data[i] == ',' || text.data[i] == ';';
    return needs;
}

static void add_csv_text(struct buffer *out, struct bytes text)
{
    if (!needs_quotes(text)) {
        buffer_append(out, text);
        return;
    }
    buffer_append_string(out, needs_apostrophe(text) ? "\"'" : "\"");
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            buffer_append_byte(out, '"');
        buffer_append_byte(out, text.data[i]);
    }
    buffer_append_byte(out, '"');
}

void records_add_text(struct records *records, size_t column, struct bytes text)
{
    start_column(records, column);
    if (records->format == RECORDS_JSON && text_is_valid(text)) {
        json_text_string(&records->line, text);
    } else if (records->format == RECORDS_JSON) {
        buffer_append_json(&records->line, text_json(text));
    } else if (records->to_terminal) {
        records->scratch.size = 0;
        text_escape(&records->scratch, text);
        add_csv_text(&records->line, buffer_bytes(&records->scratch));
    } else {
        add_csv_text(&records->line, text);
    }
}

void records_add_json(struct records *records, size_t column, json_t *value)
{
    start_column(records, column);
    if (records->format == RECORDS_JSON) {
        buffer_append_json(&records->line, value);
        return;
    }
    records->scratch.size = 0;
    buffer_append_json(&records->scratch, value);
    add_csv_text(&records->line, buffer_bytes(&records->scratch));
}
