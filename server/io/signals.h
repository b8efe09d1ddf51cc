/* SIGINT and SIGTERM, as something for a loop to ask about. */
#ifndef SERVER_IO_SIGNALS_H
#define SERVER_IO_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* Call before any thread starts. */
void signals_hold(void);

bool signals_ask_to_stop(void);

/* Returns the signal, or 0. */
int signals_await_stop(uint64_t timeout_ms);

#endif
