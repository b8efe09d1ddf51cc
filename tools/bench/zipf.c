/* By rejection-inversion: a point is drawn under the continuous curve x^-s, and goes to the nearest
 * whole k. The strip around k is a little larger than k^-s, so a point in the excess is drawn
 * again. */
#include "tools/bench/zipf.h"

#include <math.h>

#include "base/random.h"

#define RISE (1 - ZIPF_EXPONENT)

static double area_up_to(double x)
{
    return pow(x, RISE) / RISE;
}

struct zipf zipf_of(uint64_t count)
{
    return (struct zipf){count, area_up_to(1.5) - 1, area_up_to((double)count + 0.5)};
}

uint64_t zipf_draw(const struct zipf *zipf, uint64_t *random)
{
    for (;;) {
        double fraction = (double)(random_next(random) >> 11) * 0x1p-53;
        double area = zipf->least_area + fraction * (zipf->most_area - zipf->least_area);
        double x = pow(area * RISE, 1 / RISE);
        double k = floor(x + 0.5);

        /* The excess is at the strip's left edge, so its right half needs no test. */
        if (k <= (double)zipf->count &&
            (x >= k || area >= area_up_to(k + 0.5) - pow(k, -ZIPF_EXPONENT)))
            return (uint64_t)k - 1;
    }
}
