#include "server/http/exposition.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#define PREFIX "cairn_"
#define NUMBER "%.15g"

struct family family_begin(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
    return (struct family){out, name};
}

void family_add(struct family family, double value, const char *labels, ...)
{
    va_list arguments;

    va_start(arguments, labels);
    fprintf(family.out, PREFIX "%s{", family.name);
    vfprintf(family.out, labels, arguments);
    fprintf(family.out, "} " NUMBER "\n", value);
    va_end(arguments);
}

void family_add_timings(struct family family, const struct timings *timings, const char *label,
                        const char *value)
{
    char *labels = label != NULL ? must_format("%s=\"%s\"", label, value) : must_strdup("");
    uint64_t within = 0;

    for (size_t i = 0; i < TIMING_BUCKETS; i++) {
        char bound[32] = "+Inf";
        if (i + 1 < TIMING_BUCKETS)
            snprintf(bound, sizeof bound, NUMBER, (double)timings_bound_us(i) / 1e6);
        within += timings->buckets[i];
        fprintf(family.out, PREFIX "%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n", family.name, labels,
                label != NULL ? "," : "", bound, within);
    }
    fprintf(family.out, PREFIX "%s_sum{%s} " NUMBER "\n", family.name, labels,
            (double)timings->sum_us / 1e6);
    fprintf(family.out, PREFIX "%s_count{%s} %" PRIu64 "\n", family.name, labels, timings->count);
    free(labels);
}

static void put_alone(struct family family, double value)
{
    fprintf(family.out, PREFIX "%s " NUMBER "\n", family.name, value);
}

void put_gauge(FILE *out, const char *name, double value, const char *help)
{
    put_alone(family_begin(out, name, "gauge", help), value);
}

void put_counter(FILE *out, const char *name, double value, const char *help)
{
    put_alone(family_begin(out, name, "counter", help), value);
}
