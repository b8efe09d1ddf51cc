#include "server/node/advice.h"

#include <inttypes.h>
#include <sys/statvfs.h>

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
