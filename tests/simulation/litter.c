#include "tests/simulation/litter.h"

#include <stdlib.h>
#include <utlist.h>

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names != NULL && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

static bool is_needed_segment(const struct storage *storage, uint64_t serial)
{
    uint64_t txid =
        MIN(storage->images.older.mark.position.txid, store_flushed(storage->store).position.txid);
    struct log_extent first;

    return serial > 0 && (!editlog_locate(storage->log, txid, &first) || serial >= first.serial);
}

static bool is_needed(const struct machine *machine, const struct disk_name *name)
{
    static const char *const in_root[] = {"identity", "watermark",      "log", "images", "damaged",
                                          STORE_FILE, "store.mdb-lock", NULL};
    static const char *const in_log[] = {"bounds", "spare", NULL};
    const struct storage *storage = &machine->server.node->storage;

    if (disk_name_matches(machine->disk, name, "", ""))
        return is_one_of(name->text, in_root);
    if (disk_name_matches(machine->disk, name, "log", ""))
        return is_one_of(name->text, in_log) ||
               is_needed_segment(storage, strtoull(name->text, NULL, 10));
    return !disk_name_matches(machine->disk, name, "images", "") ||
           strtoull(name->text, NULL, 10) >= MAX(storage->images.older.mark.position.txid, 1);
}

const char *litter_find(const struct machine *machine)
{
    const struct disk_name *name;

    DL_FOREACH (machine->disk->names, name)
        if (machine_is_up(machine) && name->cached != NULL && !is_needed(machine, name))
            return name->text;
    return NULL;
}
