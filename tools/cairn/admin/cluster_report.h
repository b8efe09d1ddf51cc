/* What the nodes' statuses say of their cluster. */
#ifndef TOOLS_CAIRN_ADMIN_CLUSTER_REPORT_H
#define TOOLS_CAIRN_ADMIN_CLUSTER_REPORT_H

#include "cairn.h"

/* NULL if there is none. */
const struct cairn_node_report *cluster_find_active(const struct cairn_report *cluster);

/* Fails, with the likeliest cause. */
int cluster_explain_no_active(const struct cairn_report *cluster, struct cairn_error *err);

#endif
