#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

#define MINUTE_MS ((uint64_t)60 * 1000)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Time since boot. It never steps back and runs on in suspend, so a lease may rest on it. */
uint64_t clock_now_ns(void);
uint64_t clock_now_ms(void);

/* Milliseconds since 1970: for stamps that people read, never for intervals. */
uint64_t clock_wall_ms(void);

struct utc_text {
    char text[40];
};

/* "2027-01-02T15:04:05Z", and the same with milliseconds. */
struct utc_text utc_format(uint64_t wall_ms);
struct utc_text utc_format_ms(uint64_t wall_ms);

#endif
