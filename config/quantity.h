/* Sizes and durations as people write them: "16MiB", "0.5 s". */
#ifndef CONFIG_QUANTITY_H
#define CONFIG_QUANTITY_H

#include <stdint.h>

#include "base/error.h"

enum dimension {
    DIMENSION_BYTES,
    DIMENSION_MILLISECONDS,
};

/* All but "0" needs a unit, in either case. K, M and G mean KiB, MiB and GiB, and KB, MB and GB
 * are powers of 1,000, as in coreutils. What is less than a byte or a millisecond is dropped. */
int quantity_parse(enum dimension dimension, const char *text, uint64_t *value,
                   struct cairn_error *err);

struct quantity_text {
    char text[32];
};

/* In the largest unit that divides it. */
struct quantity_text quantity_format(enum dimension dimension, uint64_t value);

#endif
