#include "tools/cairn/formats/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/check.h"

#define DIGITS "0123456789"
#define MAX_SECONDS_DIGITS 12

/* Consumes `format` if it matches, and otherwise changes nothing. */
static bool take(const char **text, const char *format, struct tm *fields)
{
    struct tm tried = *fields;
    const char *end = strptime(*text, format, &tried);

    if (end == NULL)
        return false;
    *fields = tried;
    *text = end;
    return true;
}

static unsigned take_milliseconds(const char **text)
{
    unsigned milliseconds = 0;

    if (**text != '.' || !isdigit((unsigned char)(*text)[1]))
        return 0;
    for (unsigned weight = 100; isdigit((unsigned char)*++*text); weight /= 10)
        milliseconds += weight * (unsigned)(**text - '0');
    return milliseconds;
}

static bool to_time_ms(const struct tm *fields, bool has_zone, unsigned milliseconds,
                       uint64_t *time_ms)
{
    struct tm normal = *fields;

    normal.tm_isdst = -1;
    time_t seconds = has_zone ? timegm(&normal) - fields->tm_gmtoff : mktime(&normal);
    *time_ms = (uint64_t)seconds * 1000 + milliseconds;
    /* Both calls move a time that does not exist, such as 30 February, to one that does. */
    return seconds >= 0 && normal.tm_mday == fields->tm_mday && normal.tm_hour == fields->tm_hour;
}

static bool parse_seconds(const char *text, uint64_t *time_ms)
{
    size_t digits = strspn(text, DIGITS);
    const char *rest = text + digits;

    *time_ms = strtoull(text, NULL, 10) * 1000 + take_milliseconds(&rest);
    return digits > 0 && digits <= MAX_SECONDS_DIGITS && *rest == '\0';
}

bool timestamp_parse_date(const char *text, uint64_t *time_ms)
{
    struct tm fields = {0};
    unsigned milliseconds = 0;
    bool has_zone = false;

    if (*text == '@')
        return parse_seconds(text + 1, time_ms);
    if (!take(&text, "%Y-%m-%d", &fields))
        return false;
    if (take(&text, "T%H:%M", &fields) || take(&text, " %H:%M", &fields)) {
        if (take(&text, ":%S", &fields))
            milliseconds = take_milliseconds(&text);
        has_zone = take(&text, " %z", &fields) || take(&text, " UTC", &fields);
    }
    return *text == '\0' && to_time_ms(&fields, has_zone, milliseconds, time_ms);
}

bool timestamp_parse_digits(const char *text, uint64_t *time_ms)
{
    static const char *const formats[] = {
        [8] = "%m%d%H%M", [10] = "%y%m%d%H%M", [12] = "%Y%m%d%H%M"};
    size_t digits = strspn(text, DIGITS);
    time_t now = time(NULL);
    struct tm fields;

    CHECK(localtime_r(&now, &fields) != NULL);
    fields.tm_sec = 0;
    if (digits >= COUNT_OF(formats) || formats[digits] == NULL ||
        !take(&text, formats[digits], &fields))
        return false;
    take(&text, ".%S", &fields);
    return *text == '\0' && to_time_ms(&fields, false, 0, time_ms);
}

struct timestamp_text timestamp_format(uint64_t time_ms, bool exact)
{
    time_t seconds = (time_t)(time_ms / 1000);
    struct timestamp_text shown;
    struct tm fields;

    CHECK(localtime_r(&seconds, &fields) != NULL); /* 2^64 ms is within an int's years. */
    size_t size = strftime(shown.text, sizeof shown.text, "%F %R", &fields);
    if (exact) {
        size += (size_t)snprintf(shown.text + size, sizeof shown.text - size, ":%02d.%03u",
                                 fields.tm_sec, (unsigned)(time_ms % 1000));
        strftime(shown.text + size, sizeof shown.text - size, " %z", &fields);
    }
    return shown;
}
