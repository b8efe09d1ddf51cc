/* The owner and group that the copy of a local file gets. As with cp -a, it keeps each that the
 * caller may give, and loses its set-id bit with one that it cannot keep. */
#ifndef TOOLS_CAIRN_FS_OWNERSHIP_H
#define TOOLS_CAIRN_FS_OWNERSHIP_H

#include <sys/stat.h>

#include "cairn.h"
#include "tools/cairn/accounts.h"

/* Set the first two, and zero the rest. */
struct ownership {
    struct cairn *client;
    const char *directory; /* In the cluster, and the caller's to write. */
    struct accounts accounts;
    struct verdict *verdicts;
};

/* Sets the owner and group in `attributes`, and may change the mode there. The names last until
 * ownership_free. Blocks when it meets a name for the first time. */
void ownership_keep(struct ownership *ownership, const struct stat *local,
                    struct cairn_attributes *attributes);

void ownership_free(struct ownership *ownership);

#endif
