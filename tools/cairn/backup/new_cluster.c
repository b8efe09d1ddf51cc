#include "tools/cairn/backup/new_cluster.h"

#include <inttypes.h>

void new_cluster_print(const struct founded *founded, const struct config *config, int node)
{
    size_t count = config->node_count;
    char id[UUID_STR_LEN];

    uuid_unparse_lower(founded->cluster_id, id);
    printf("founded a cluster of %zu in %s, with the id %s; its txids go on from %" PRIu64 "\n",
           count, config->nodes[node].data_dir, id, founded->txid);
    if (count == 1)
        printf("next: start %s\n", config->nodes[node].id);
    else
        printf("next: stop all that is left of the old cluster, and start %s, and the others on "
               "empty data directories. Do not format. Writes wait until %zu nodes have joined.\n",
               config->nodes[node].id, count / 2 * 2);
}

void new_cluster_print_json(const struct founded *founded, json_t *facts)
{
    char id[UUID_STR_LEN];

    uuid_unparse_lower(founded->cluster_id, id);
    json_object_set_new(facts, "cluster_id", json_string(id));
    json_object_set_new(facts, "new_txid", output_count(founded->txid));
    output_json(facts);
}
