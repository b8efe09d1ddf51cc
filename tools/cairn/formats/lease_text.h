/* A write lease as one word, which one command prints and others read: "INODE:TXID:HOLDER". */
#ifndef TOOLS_CAIRN_FORMATS_LEASE_TEXT_H
#define TOOLS_CAIRN_FORMATS_LEASE_TEXT_H

#include <stdint.h>

#include "base/error.h"

struct lease {
    uint64_t inode_id;
    uint64_t txid;
    const char *holder;
};

/* The caller frees it. */
char *lease_format(const struct lease *lease);

/* The holder points into `text`. Fails with CAIRN_INVALID_ARGUMENT. */
int lease_parse(const char *text, struct lease *lease, struct cairn_error *err);

#endif
