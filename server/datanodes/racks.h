/* Which host is in which rack, from a file in the format of Hadoop's TableMapping: a host name or
 * an address and then a rack on each line, and # for comments. */
#ifndef SERVER_DATANODES_RACKS_H
#define SERVER_DATANODES_RACKS_H

#include "base/arena.h"
#include "base/error.h"

#define MAX_RACKS_FILE_SIZE (4 * MIB)

struct rack {
    const char *name;
    uint32_t number;
};

/* All zeros puts every host in the default rack, whose number is 0. */
struct racks {
    struct rack_entry *hosts, *racks;
    uint32_t last_number;
    struct arena arena;
};

/* Fails with CAIRN_INVALID_ARGUMENT, and names the line. Any thread. */
int racks_parse(struct racks *racks, struct bytes text, struct cairn_error *err);
void racks_free(struct racks *racks);

/* Returns false, and gives the default rack, if the file does not name the host. */
bool racks_find(const struct racks *racks, const char *host, struct rack *rack);

#endif
