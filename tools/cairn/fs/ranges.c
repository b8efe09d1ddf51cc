#include "tools/cairn/fs/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"
#include "base/clock.h"
#include "tools/cairn/formats/timestamp.h"

#define DIGITS "0123456789"
#define MAX_SIZE_DIGITS 19
#define MAX_AGE_CHARACTERS 10

static void keep_from(struct cairn_range *range, uint64_t min)
{
    range->min = MAX(range->min, min);
}

static void keep_up_to(struct cairn_range *range, uint64_t max)
{
    range->max = range->has_max ? MIN(range->max, max) : max;
    range->has_max = true;
}

static void keep_nothing(struct cairn_range *range)
{
    keep_from(range, 1);
    keep_up_to(range, 0);
}

static char take_sign(const char **text)
{
    if (**text != '+' && **text != '-')
        return '=';
    return *(*text)++;
}

bool range_narrow_by_size(struct cairn_range *range, const char *text)
{
    static const char letters[] = "cwbkMG";
    static const uint64_t units[] = {1, 2, 512, KIB, MIB, 1024 * MIB, /* With no letter: */ 512};
    char sign = take_sign(&text);
    size_t digits = strspn(text, DIGITS);
    const char *letter = strchr(letters, text[digits]);

    if (digits == 0 || digits > MAX_SIZE_DIGITS || letter == NULL || strlen(text) > digits + 1)
        return false;
    uint64_t unit = units[letter - letters];
    uint64_t size = 0;
    if (__builtin_mul_overflow(strtoull(text, NULL, 10), unit, &size))
        return false;

    if (sign == '+') {
        keep_from(range, size + 1);
    } else if (sign == '=') {
        keep_from(range, size == 0 ? 0 : size - unit + 1);
        keep_up_to(range, size);
    } else if (size == 0) {
        keep_nothing(range);
    } else {
        keep_up_to(range, size - unit);
    }
    return true;
}

/* N stands for the unit of time that starts N + `lag` units ago. */
static bool narrow_by_age(struct cairn_range *range, const char *text, uint64_t now_ms,
                          int64_t unit_ms, int64_t lag)
{
    char sign = take_sign(&text);
    size_t size = strspn(text, DIGITS ".");
    char *end = NULL;
    double count = strtod(text, &end);

    if (size == 0 || size > MAX_AGE_CHARACTERS || end != text + size || *end != '\0')
        return false;
    int64_t then_ms = (int64_t)now_ms - (int64_t)(count * (double)unit_ms);
    int64_t start_ms = then_ms - lag * unit_ms;
    int64_t first_ms = (sign == '-' ? then_ms : start_ms) + 1;
    int64_t last_ms = sign == '+' ? start_ms - 1 : start_ms + unit_ms;

    if (sign != '+' && first_ms > 0)
        keep_from(range, (uint64_t)first_ms);
    if (sign != '-' && last_ms >= 0)
        keep_up_to(range, (uint64_t)last_ms);
    else if (sign != '-')
        keep_nothing(range);
    return true;
}

bool range_narrow_by_days(struct cairn_range *range, const char *text, uint64_t now_ms)
{
    /* For -N, GNU find counts from the last second of the day that ends now. */
    return narrow_by_age(range, text, *text == '-' ? now_ms - 1000 : now_ms, DAY_MS, 1);
}

bool range_narrow_by_minutes(struct cairn_range *range, const char *text, uint64_t now_ms)
{
    return narrow_by_age(range, text, now_ms, MINUTE_MS, 0);
}

bool range_narrow_by_date(struct cairn_range *range, const char *text)
{
    uint64_t time_ms = 0;

    if (!timestamp_parse_date(text, &time_ms))
        return false;
    keep_from(range, time_ms + 1);
    return true;
}
