#include "server/node/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "server/io/trap.h"
#include "server/node/storage.h"

int advice_add(const struct config *config, int self, struct cairn_error *err)
{
    const char *directory = config->nodes[self].data_dir;
    const struct cairn_error cause = *err;
    struct statvfs disk;

    if (cause.code == CAIRN_DAMAGED && config->node_count > 1)
        return error_set(err, cause.code,
                         "%s. To rebuild the whole node, check that the others are serving, move "
                         "%s away and start again",
                         cause.message, directory);
    if (cause.code == CAIRN_IO && statvfs(directory, &disk) == 0)
        return error_set(err, cause.code,
                         "%s. The disk has %" PRIu64 " MiB free. Make room, or mend the disk, and "
                         "start again: the node goes on from what it had synced",
                         cause.message, (uint64_t)(disk.f_bavail * disk.f_frsize / MIB));
    return (int)cause.code;
}

int advice_set_trap(const struct config *config, int self, struct cairn_error *err)
{
    char *directory = realpath(config->nodes[self].data_dir, NULL);
    struct cairn_error damage;

    if (directory == NULL)
        return error_from_errno(err, "cannot find %s", config->nodes[self].data_dir);
    char *path = must_format("%s/" STORE_FILE, directory);
    (void)tree_damaged(path, "LMDB cannot follow its pages", &damage);
    (void)advice_add(config, self, &damage);
    trap_set(path, damage.message);
    free(path);
    free(directory);
    return 0;
}
