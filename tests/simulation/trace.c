#include "tests/simulation/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "tests/simulation/wrap.h"

static struct trace {
    const uint64_t *now_ms; /* NULL between simulations. */
    struct coverage *coverage;
    bool is_printed;
    uint64_t hash;
} trace;

void trace_begin(const struct trial *trial, const uint64_t *now_ms, struct coverage *coverage)
{
    trace = (struct trace){.now_ms = now_ms, .coverage = coverage, .is_printed = trial->is_traced};
}

uint64_t trace_end(void)
{
    trace.now_ms = NULL;
    return trace.hash;
}

void trace_bytes(struct bytes bytes)
{
    trace.hash = XXH3_64bits_withSeed(bytes.data, bytes.size, trace.hash);
}

void trace_event(const char *who, const char *what, const char *object, uint64_t first,
                 uint64_t second)
{
    const uint64_t numbers[] = {*trace.now_ms, first, second};

    trace_bytes(bytes_of_string(who));
    trace_bytes(bytes_of_string(what));
    trace_bytes(bytes_of_string(object));
    trace_bytes(bytes_of(numbers, sizeof numbers));
    if (trace.is_printed)
        fprintf(stderr, "%7" PRIu64 " %s: %s %s %" PRIu64 " %" PRIu64 "\n", *trace.now_ms, who,
                what, object, first, second);
}

PRINTF_LIKE(3, 4)
WRAP(void, logger_write, const char *level, const char *who, const char *format, ...)
{
    char line[2 * CAIRN_MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (trace.now_ms == NULL) {
        real_logger_write(level, who, "%s", line);
        return;
    }
    trace_bytes(bytes_of_string(line));
    coverage_read_log(trace.coverage, line);
    fprintf(stderr, "%7" PRIu64 " %s %s: %s\n", *trace.now_ms, level, who, line);
}

void violation(const char *format, ...)
{
    char line[2 * CAIRN_MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fprintf(stderr, "%7" PRIu64 " VIOLATION: %s\n", *trace.now_ms, line);
    fail();
    abort();
}
