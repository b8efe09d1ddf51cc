#include "tools/cairn/formats/lease_text.h"

#include <inttypes.h>

#include "base/text.h"

char *lease_format(const struct lease *lease)
{
    return must_format("%" PRIu64 ":%" PRIu64 ":%s", lease->inode_id, lease->txid, lease->holder);
}

/* Consumes a number and its colon. */
static bool take_number(const char **text, uint64_t *number)
{
    return text_take_number(text, number) && *(*text)++ == ':';
}

int lease_parse(const char *text, struct lease *lease, struct cairn_error *err)
{
    lease->holder = text;
    if (take_number(&lease->holder, &lease->inode_id) &&
        take_number(&lease->holder, &lease->txid) && *lease->holder != '\0')
        return 0;
    return error_set(err, CAIRN_INVALID_ARGUMENT,
                     "%s is not a lease as `cairn fs open` prints it: INODE:TXID:HOLDER",
                     QUOTED_STRING(text));
}
