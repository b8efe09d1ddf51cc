#include "tls/refusals.h"

#include <openssl/lhash.h>

#include "base/clock.h"
#include "base/logger.h"

void refusals_log(struct refusals *refusals, const char *who, const char *whom, const char *reason)
{
    uint64_t hash = OPENSSL_LH_strhash(reason);
    uint64_t now_ms = clock_now_ms();

    if (now_ms >= refusals->period_end_ms)
        *refusals = (struct refusals){.period_end_ms = now_ms + REFUSAL_PERIOD_MS};
    if (refusals->count == REFUSALS_PER_PERIOD)
        return;
    for (size_t i = 0; i < refusals->count; i++)
        if (refusals->logged[i] == hash)
            return;
    refusals->logged[refusals->count++] = hash;
    LOG_WARNING(who, "refused %s: %s%s", whom, reason,
                refusals->count == REFUSALS_PER_PERIOD ? "; others go unlogged for a while" : "");
}
