/* The paths of the inodes that obstacles name. An import keeps no names, so this reads the inodes
 * again for those that it needs. */
#ifndef SERVER_IMPORT_WHEREABOUTS_H
#define SERVER_IMPORT_WHEREABOUTS_H

#include "server/import/lineage.h"

/* Gives each of the lineage's obstacles its `where`. */
int whereabouts_find(const struct lineage *lineage, struct cairn_error *err);

#endif
