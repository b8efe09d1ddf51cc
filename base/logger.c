#include "base/logger.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"

void logger_write(const char *level, const char *who, const char *format, ...)
{
    char message[2048];
    char stamp[32];
    uint64_t now_ms = clock_wall_ms();
    time_t seconds = (time_t)(now_ms / 1000);
    struct tm fields;
    va_list args;

    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    (void)strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &fields));
    (void)fprintf(stderr, "%s.%03uZ %s %s: %s\n", stamp, (unsigned)(now_ms % 1000), level, who,
                  message);
}
