#include "base/logger.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

void logger_write(const char *level, const char *who, const char *format, ...)
{
    char message[2048];

    va_list args;

    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    (void)fprintf(stderr, "%s %s %s: %s\n", utc_format_ms(clock_wall_ms()).text, level, who,
                  message);
}
