#include "server/node/advice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/io/trap.h"
#include "server/node/storage.h"
#include "server/node/verdict.h"

int advice_add(const char *data_dir, struct cairn_error *err)
{
    const struct cairn_error cause = *err;

    if (cause.code != CAIRN_IO && cause.code != CAIRN_NO_SPACE)
        return (int)cause.code;
    return error_set(err, cause.code,
                     "%s. The disk has %" PRIu64 " MiB free. Make room, or mend the disk, and "
                     "start again: the node goes on from what it had synced",
                     cause.message, (uint64_t)(path_free_bytes(data_dir) / MIB));
}

int advice_set_trap(const char *data_dir, struct cairn_error *err)
{
    char *directory = realpath(data_dir, NULL);
    struct cairn_error damage;

    if (directory == NULL)
        return error_from_errno(err, "cannot find %s", data_dir);
    char *path = must_format("%s/" STORE_FILE, directory);
    (void)tree_damaged(path, "LMDB cannot follow its pages", &damage);
    trap_set(&(struct trap){
        .file = path,
        .library = "/liblmdb.so",
        .marker = must_format("%s/" VERDICT_STORE_DAMAGED, directory),
        .message = must_strdup(damage.message),
    });
    free(directory);
    return 0;
}
