#include "tools/common/output.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/text.h"
#include "tools/common/report.h"

void output_json(json_t *value)
{
    CHECK(value != NULL);
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
}

json_t *output_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

void output_name(const char *name, bool to_terminal)
{
    struct buffer escaped = {0};

    if (!to_terminal || *name == '\0') {
        fputs(name, stdout);
        return;
    }
    text_escape(&escaped, bytes_of_string(name));
    fwrite(escaped.data, 1, escaped.size, stdout);
    buffer_free(&escaped);
}

/* Names are UTF-8, whatever the user's locale. A byte of anything else counts as one column. */
static size_t columns_of(struct bytes text)
{
    size_t columns = 0;

    while (text.size > 0) {
        ucs4_t character = 0;
        int size = u8_mbtoucr(&character, text.data, text.size);
        int width = size > 0 ? uc_width(character, "UTF-8") : -1;

        columns += width >= 0 ? (size_t)width : 1;
        text = bytes_after(text, (size_t)MAX(size, 1));
    }
    return columns;
}

size_t output_width(const char *name, bool to_terminal)
{
    struct buffer escaped = {0};

    if (to_terminal)
        text_escape(&escaped, bytes_of_string(name));
    size_t width = columns_of(to_terminal ? buffer_bytes(&escaped) : bytes_of_string(name));
    buffer_free(&escaped);
    return width;
}

void output_padded(const char *name, size_t width, bool to_terminal)
{
    output_name(name, to_terminal);
    for (size_t taken = output_width(name, to_terminal); taken < width; taken++)
        putchar(' ');
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

struct size_text output_size(uint64_t bytes, bool human)
{
    const char *prefix = "KMGTPE";
    uint64_t unit = KIB;
    struct size_text size;

    if (!human || bytes < KIB) {
        snprintf(size.text, sizeof size.text, "%" PRIu64, bytes);
        return size;
    }
    for (; divide_up(bytes, unit) >= KIB; unit *= KIB)
        prefix++;
    unsigned tenths = (unsigned)(bytes / unit * 10 + divide_up(bytes % unit * 10, unit));
    if (tenths < 100)
        snprintf(size.text, sizeof size.text, "%u.%u%c", tenths / 10, tenths % 10, *prefix);
    else
        snprintf(size.text, sizeof size.text, "%" PRIu64 "%c", divide_up(bytes, unit), *prefix);
    return size;
}

static bool is_reader_gone(void)
{
    struct pollfd out = {.fd = STDOUT_FILENO}; /* Asks for nothing, so it hears only of trouble. */

    return poll(&out, 1, 0) > 0 && (out.revents & (POLLERR | POLLHUP)) != 0;
}

bool output_is_lost(void)
{
    return fflush(stdout) != 0 || ferror(stdout) || is_reader_gone();
}

void output_forgive_closed_pipe(void)
{
    if (!is_reader_gone())
        return;
    __fpurge(stdout);
    clearerr(stdout);
}

int output_close(int status)
{
    struct cairn_error err;

    if (fflush(stdout) != 0)
        error_from_errno(&err, "cannot write to standard output");
    else if (ferror(stdout))
        error_set(&err, CAIRN_IO, "cannot write to standard output");
    else
        return status;
    int failure = report_error(&err);
    return MAX(status, failure);
}
