#include "config/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/check.h"

#define MAX_WORD_SIZE 32

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped to turn `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t cost[MAX_WORD_SIZE + 1][MAX_WORD_SIZE + 1] = {{0}};

    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

void spelling_offer(struct spelling *spelling, const char *known)
{
    size_t typed_size = strlen(spelling->typed);
    size_t known_size = strlen(known);

    if (typed_size > MAX_WORD_SIZE || known_size > MAX_WORD_SIZE)
        return;
    size_t distance = edit_distance(spelling->typed, typed_size, known, known_size);
    bool is_close = distance <= (known_size + 1) / 3 ||
                    (typed_size >= 3 && strncasecmp(spelling->typed, known, typed_size) == 0);
    if (is_close && (spelling->nearest == NULL || distance < spelling->distance)) {
        spelling->nearest = known;
        spelling->distance = distance;
    }
}
