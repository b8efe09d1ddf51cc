/* A pin keeps a txid readable for a long scan, without holding an LMDB transaction open: while it
 * lasts, flushes save the rows that it can see before they replace them. */
#ifndef SERVER_STORE_PIN_H
#define SERVER_STORE_PIN_H

#include "server/store/mark.h"

#define MAX_PINS 64

struct pin {
    uint64_t id; /* Never 0, and never used again. */
    struct mark mark;
};

struct pins {
    struct pin items[MAX_PINS];
    size_t count;
};

/* `count` if it is not there. */
static inline size_t pins_find(const struct pins *pins, uint64_t id)
{
    size_t i = 0;

    while (i < pins->count && pins->items[i].id != id)
        i++;
    return i;
}

#endif
