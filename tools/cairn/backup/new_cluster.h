/* What the commands that found a cluster have in common. */
#ifndef TOOLS_CAIRN_BACKUP_NEW_CLUSTER_H
#define TOOLS_CAIRN_BACKUP_NEW_CLUSTER_H

#include "server/backup/founding.h"
#include "tools/cairn/node_choice.h"
#include "tools/common/output.h"

/* clang-format off */
#define NEW_CLUSTER_OPTIONS                                                                    \
    {"config", OPTION_CONFIG, "FILE", 0, "The new cluster's configuration", 0},                \
    {"node", OPTION_NODE, "ID", 0, "Its node on this host, whose data_dir gets the data", 0},  \
    JSON_OPTION("Print JSON")
/* clang-format on */

/* Says what was founded, and the next step. */
void new_cluster_print(const struct founded *founded, const struct config *config, int node);

/* Adds the same to `facts`, prints them and releases them. */
void new_cluster_print_json(const struct founded *founded, json_t *facts);

#endif
