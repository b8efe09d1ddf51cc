#include "config/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"

struct unit {
    uint64_t factor;
    const char *names[6]; /* The first is how we write it. */
};

/* Each table rises, and ends with a factor of 0. */
static const struct unit size_units[] = {
    {1, {"B", "byte", "bytes"}},      {1000, {"KB"}},
    {1ULL << 10, {"KiB", "Ki", "K"}}, {1000000, {"MB"}},
    {1ULL << 20, {"MiB", "Mi", "M"}}, {1000000000, {"GB"}},
    {1ULL << 30, {"GiB", "Gi", "G"}}, {1000000000000, {"TB"}},
    {1ULL << 40, {"TiB", "Ti", "T"}}, {1000000000000000, {"PB"}},
    {1ULL << 50, {"PiB", "Pi", "P"}}, {0},
};

static const struct unit time_units[] = {
    {1, {"ms", "msec", "millisecond", "milliseconds"}},
    {1000, {"s", "sec", "secs", "second", "seconds"}},
    {60000, {"min", "m", "mins", "minute", "minutes"}},
    {3600000, {"h", "hr", "hour", "hours"}},
    {86400000, {"d", "day", "days"}},
    {0},
};

static const struct {
    const struct unit *units;
    const char *advice;
} dimensions[] = {
    [DIMENSION_BYTES] = {size_units, "write a number and one of B, KiB, MiB, GiB, as in 16MiB"},
    [DIMENSION_MILLISECONDS] = {time_units,
                                "write a number and one of ms, s, min, h, d, as in 1.5s"},
};

static const struct unit *find_unit(const struct unit *units, const char *name)
{
    for (const struct unit *unit = units; unit->factor != 0; unit++)
        for (const char *const *known = unit->names; *known != NULL; known++)
            if (strcasecmp(*known, name) == 0)
                return unit;
    return NULL;
}

/* Read without strtod, which also takes signs, "inf" and hexadecimal. */
struct decimal {
    uint64_t digits;
    size_t places; /* How many of the digits follow the point. */
    bool overflowed;
};

static const char *take_decimal(const char *text, struct decimal *number)
{
    bool in_fraction = false;

    *number = (struct decimal){0};
    for (;; text++) {
        if (*text == '.' && !in_fraction && isdigit((unsigned char)text[1])) {
            in_fraction = true;
            continue;
        }
        if (!isdigit((unsigned char)*text))
            return text;
        number->overflowed |= number->digits >= UINT64_MAX / 10;
        number->digits = 10 * number->digits + (uint64_t)(*text - '0');
        number->places += in_fraction;
    }
}

int quantity_parse(enum dimension dimension, const char *text, uint64_t *value,
                   struct cairn_error *err)
{
    struct decimal number;
    const char *rest = take_decimal(text, &number);
    const struct unit *unit = find_unit(dimensions[dimension].units, rest + strspn(rest, " \t"));

    if (strcmp(text, "0") == 0)
        unit = dimensions[dimension].units;
    if (rest == text || unit == NULL)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s %s; %s", QUOTED_STRING(text),
                         rest != text && *rest == '\0' ? "has no unit" : "is not understood",
                         dimensions[dimension].advice);
    if (number.overflowed || __builtin_mul_overflow(number.digits, unit->factor, value))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s has too many digits",
                         QUOTED_STRING(text));
    for (size_t i = 0; i < number.places; i++)
        *value /= 10;
    return 0;
}

struct quantity_text quantity_format(enum dimension dimension, uint64_t value)
{
    const struct unit *best = dimensions[dimension].units;
    struct quantity_text formatted;

    for (const struct unit *unit = best + 1; unit->factor != 0 && unit->factor <= value; unit++)
        if (value % unit->factor == 0)
            best = unit;
    snprintf(formatted.text, sizeof formatted.text, "%" PRIu64 "%s", value / best->factor,
             best->names[0]);
    return formatted;
}
