/* The counts of troubled blocks, as `admin datanodes` and `admin fsck` both show them. */
#ifndef TOOLS_CAIRN_ADMIN_TROUBLES_TEXT_H
#define TOOLS_CAIRN_ADMIN_TROUBLES_TEXT_H

#include <jansson.h>

#include "cairn.h"

json_t *troubles_json(const struct cairn_block_troubles *troubles);

/* One line. */
void troubles_print(const struct cairn_block_troubles *troubles);

#endif
