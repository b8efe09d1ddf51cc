/* Finds the word that a user meant. Start with {.typed = WORD} and offer it each known word. */
#ifndef CONFIG_SPELLING_H
#define CONFIG_SPELLING_H

#include <stddef.h>

struct spelling {
    const char *typed;
    const char *nearest; /* Borrowed from an offer; NULL while none has come close. */
    size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *known);

#endif
