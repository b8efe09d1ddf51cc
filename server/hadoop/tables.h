/* The tables of methods: one for each subject. */
#ifndef SERVER_HADOOP_TABLES_H
#define SERVER_HADOOP_TABLES_H

#include "server/hadoop/method.h"

extern const struct hadoop_table hadoop_access_table;
extern const struct hadoop_table hadoop_admin_table;
extern const struct hadoop_table hadoop_balancer_table;
extern const struct hadoop_table hadoop_block_reports_table;
extern const struct hadoop_table hadoop_changes_table;
extern const struct hadoop_table hadoop_contents_table;
extern const struct hadoop_table hadoop_features_table;
extern const struct hadoop_table hadoop_fleet_table;
extern const struct hadoop_table hadoop_ha_table;
extern const struct hadoop_table hadoop_inotify_table;
extern const struct hadoop_table hadoop_heartbeats_table;
extern const struct hadoop_table hadoop_lifeline_table;
extern const struct hadoop_table hadoop_lookups_table;
extern const struct hadoop_table hadoop_observers_table;
extern const struct hadoop_table hadoop_snapshots_table;
extern const struct hadoop_table hadoop_writing_table;

/* All of those. Ends with NULL. */
extern const struct hadoop_table *const hadoop_tables[];

#endif
