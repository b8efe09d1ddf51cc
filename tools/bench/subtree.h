/* `cairn bench subtree`: how long operations on one large subtree take, for the superuser and for
 * its owner, and what they do to another client meanwhile. */
#ifndef TOOLS_BENCH_SUBTREE_H
#define TOOLS_BENCH_SUBTREE_H

#include "tools/bench/stage.h"

/* Prints a result for each operation as it goes. */
int subtree_run(const struct stage *stage, struct cairn_error *err);

#endif
