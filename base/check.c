#include "base/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_failed(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "cairn: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}

static void *allocated(void *memory)
{
    if (memory == NULL) {
        (void)fputs("cairn: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *must_malloc(size_t size)
{
    return allocated(malloc(MAX(size, 1)));
}

void *must_calloc(size_t count, size_t size)
{
    return allocated(calloc(MAX(count, 1), size));
}

void *must_realloc(void *old, size_t size)
{
    return allocated(realloc(old, MAX(size, 1)));
}

char *must_strdup(const char *text)
{
    return allocated(strdup(text));
}

char *must_format(const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    return allocated(size < 0 ? NULL : text);
}

void *must_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX(2 * count, 16);
    return allocated(reallocarray(items, *capacity, item_size));
}
