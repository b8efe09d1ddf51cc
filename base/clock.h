#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

/* Time since boot. It never steps back and runs on in suspend, so a lease may rest on it. */
uint64_t clock_now_ns(void);
uint64_t clock_now_ms(void);

/* Milliseconds since 1970: for stamps that people read, never for intervals. */
uint64_t clock_wall_ms(void);

#endif
