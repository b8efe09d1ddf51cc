#include "base/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/check.h"

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;

    CHECK(clock_gettime(clock, &now) == 0);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_BOOTTIME);
}

uint64_t clock_now_ms(void)
{
    return clock_now_ns() / 1000000;
}

uint64_t clock_wall_ms(void)
{
    return read_ns(CLOCK_REALTIME) / 1000000;
}

struct utc_text utc_format(uint64_t wall_ms)
{
    const time_t seconds = (time_t)(wall_ms / 1000);
    struct utc_text utc = {""};
    struct tm parts;

    if (gmtime_r(&seconds, &parts) != NULL)
        (void)strftime(utc.text, sizeof utc.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return utc;
}

struct utc_text utc_format_ms(uint64_t wall_ms)
{
    struct utc_text utc = utc_format(wall_ms);
    size_t size = strcspn(utc.text, "Z");

    (void)snprintf(utc.text + size, sizeof utc.text - size, ".%03uZ", (unsigned)(wall_ms % 1000));
    return utc;
}
