#include "server/hadoop/tables.h"

const struct hadoop_table *const hadoop_tables[] = {
    &hadoop_ha_table,
    NULL,
};
