/* Prometheus's text format. Each name gets the prefix "cairn_". */
#ifndef SERVER_HTTP_EXPOSITION_H
#define SERVER_HTTP_EXPOSITION_H

#include <stdio.h>

#include "base/check.h"
#include "base/timings.h"

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct family {
    FILE *out;
    const char *name;
};

/* Its samples must follow before the next family begins. */
struct family family_begin(FILE *out, const char *name, const char *type, const char *help);

/* `labels` formats what goes between the braces. Nothing is escaped, so no user's text may. */
void family_add(struct family family, double value, const char *labels, ...) PRINTF_LIKE(3, 4);

/* For a histogram, in seconds. `label` and `value` are both NULL if it has no label. */
void family_add_timings(struct family family, const struct timings *timings, const char *label,
                        const char *value);

/* Families of one sample. */
void put_gauge(FILE *out, const char *name, double value, const char *help);
void put_counter(FILE *out, const char *name, double value, const char *help);

#endif
