#include "server/feed/debt.h"

#include <stdlib.h>
#include <string.h>

#include "base/check.h"

#define MAX_IDS 16384

void debt_free(struct debt *debt)
{
    free(debt->ids);
    *debt = (struct debt){0};
}

/* Where the id is, or would be. */
static size_t place_of(const struct debt *debt, uint64_t id)
{
    size_t low = 0;

    for (size_t high = debt->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (debt->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool debt_has(const struct debt *debt, uint64_t id)
{
    size_t i = place_of(debt, id);

    return i < debt->count && debt->ids[i] == id;
}

void debt_add_all(struct debt *debt, uint64_t txid)
{
    uint64_t first_txid = debt->txid != 0 ? debt->txid : txid;

    debt_free(debt);
    *debt = (struct debt){.txid = first_txid, .is_all = true};
}

void debt_add(struct debt *debt, uint64_t txid, uint64_t id)
{
    if (debt->is_all || debt_has(debt, id))
        return;
    if (debt->count == MAX_IDS) {
        debt_add_all(debt, txid);
        return;
    }
    size_t i = place_of(debt, id);
    debt->ids = must_grow(debt->ids, debt->count, &debt->capacity, sizeof id);
    memmove(debt->ids + i + 1, debt->ids + i, (debt->count++ - i) * sizeof id);
    debt->ids[i] = id;
    if (debt->txid == 0)
        debt->txid = txid;
}
