#include "tests/simulation/tails.h"

#include "server/editlog/tail.h"
#include "tests/simulation/wrap.h"

static bool are_short;

void tails_keep_short(bool keeps_short)
{
    are_short = keeps_short;
}

WRAP(void, tail_trim, struct tail *tail, uint64_t synced_txid)
{
    if (are_short && tail->count > 0 && tail->items[tail->count - 1].after_txid < synced_txid)
        tail_truncate(tail, 0);
    real_tail_trim(tail, synced_txid);
}
