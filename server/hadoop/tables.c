#include "server/hadoop/tables.h"

const struct hadoop_table *const hadoop_tables[] = {
    &hadoop_fleet_table,
    &hadoop_ha_table,
    &hadoop_access_table,
    &hadoop_admin_table,
    &hadoop_changes_table,
    &hadoop_features_table,
    &hadoop_lookups_table,
    &hadoop_snapshots_table,
    &hadoop_inotify_table,
    &hadoop_observers_table,
    &hadoop_contents_table,
    &hadoop_writing_table,
    &hadoop_heartbeats_table,
    &hadoop_block_reports_table,
    &hadoop_lifeline_table,
    &hadoop_balancer_table,
    NULL,
};
