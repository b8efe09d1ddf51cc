/* DataNodes as they register, send heartbeats and fall silent. */
#ifndef SERVER_DATANODES_REGISTRY_H
#define SERVER_DATANODES_REGISTRY_H

#include "server/datanodes/datanodes.h"
#include "server/datanodes/racks.h"

/* One with a known UUID keeps its replicas until it reports. Another that had this address and port
 * is forgotten. Fails with CAIRN_LIMIT_EXCEEDED if MAX_DATANODES others are not dead. */
int registry_enrol(struct datanodes *datanodes, const struct datanode_address *address,
                   const char *version, struct datanode **enrolled, struct cairn_error *err);

/* What a DataNode says of a volume. */
struct volume_news {
    struct bytes id;
    enum medium medium;
    bool is_read_only;
    struct capacity capacity;
};

/* Finds the volume, or adds it. It takes no notice of the capacity. */
int registry_volume(struct datanodes *datanodes, struct datanode *datanode,
                    const struct volume_news *news, struct volume **volume,
                    struct cairn_error *err);

struct heartbeat {
    const struct volume_news *volumes; /* Any other has failed, and its replicas with it. */
    size_t volume_count;
    struct datanode_load load;
    bool hears_active; /* The answer will say that this node is active. */
};

/* For a DataNode that is not dead: one that is must register again. */
int registry_heartbeat(struct datanodes *datanodes, const struct datanodes_turn *turn,
                       struct datanode *datanode, const struct heartbeat *heartbeat,
                       struct cairn_error *err);

/* Its heartbeats are held up, and with them its news of replicas. So it goes stale all the same,
 * but does not count as dead. */
void registry_note_lifeline(struct datanodes *datanodes, struct datanode *datanode);

/* It has said that it cannot go on. */
void registry_give_up_on(struct datanodes *datanodes, struct datanode *datanode);

/* Takes over `racks`, and moves the DataNodes to match. */
void registry_set_racks(struct datanodes *datanodes, struct racks *racks);

#endif
