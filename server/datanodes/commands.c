#include <stdlib.h>
#include <utlist.h>

#include "server/datanodes/internal.h"

/* Its volumes may be gone by the time that it is sent, so it names them by number. */
struct waiting_mission {
    struct mission mission;
    struct waiting_mission *prev, *next;
    struct {
        uint32_t datanode_index;
        uint64_t serial;
    } volumes[];
};

/* A recovery goes first: a writer is waiting for it. */
bool commands_add_mission(struct datanode *datanode, const struct mission *mission)
{
    struct registrant *registrant = registrant_of(datanode);

    if (registrant->mission_count == MAX_WAITING_MISSIONS)
        return false;
    struct waiting_mission *waiting =
        must_malloc(sizeof *waiting + mission->volume_count * sizeof waiting->volumes[0]);
    waiting->mission = *mission;
    for (size_t i = 0; i < mission->volume_count; i++) {
        waiting->volumes[i].datanode_index = mission->volumes[i]->datanode->index;
        waiting->volumes[i].serial = mission->volumes[i]->serial;
    }
    if (mission->recovery_stamp != 0)
        DL_PREPEND(registrant->missions, waiting);
    else
        DL_APPEND(registrant->missions, waiting);
    registrant->mission_count++;
    return true;
}

static void drop_first_mission(struct registrant *registrant)
{
    struct waiting_mission *waiting = registrant->missions;

    DL_DELETE(registrant->missions, waiting);
    registrant->mission_count--;
    free(waiting);
}

void commands_drop_missions(struct datanode *datanode)
{
    while (registrant_of(datanode)->missions != NULL)
        drop_first_mission(registrant_of(datanode));
}

bool commands_copy(struct datanodes *datanodes, const struct block *block, struct datanode *source,
                   struct volume *const *targets, size_t count)
{
    struct mission copy = {.block_id = block->id,
                           .stamp = block->stamp,
                           .length = block->length,
                           .volumes = targets,
                           .volume_count = count};

    return datanodes->leading_epoch != 0 && commands_add_mission(source, &copy);
}

size_t commands_waiting_deletions(const struct datanode *datanode)
{
    return id_queue_size(&registrant_of(datanode)->deletions);
}

/* A copy makes do with the targets that are left. A recovery might miss the one good replica. */
static bool resolve(const struct datanodes *datanodes, const struct waiting_mission *waiting,
                    struct mission *mission, struct arena *arena)
{
    size_t listed = waiting->mission.volume_count;
    struct volume **volumes = arena_alloc(arena, listed * sizeof(struct volume *));
    size_t count = 0;

    for (size_t i = 0; i < listed; i++) {
        volumes[count] = lookup_volume(datanodes, waiting->volumes[i].datanode_index,
                                       waiting->volumes[i].serial);
        count += volumes[count] != NULL;
    }
    *mission = waiting->mission;
    mission->volumes = volumes;
    mission->volume_count = count;
    return mission->recovery_stamp != 0 ? count == listed : count > 0;
}

/* A DataNode would let the older attempt at a truncation write over the newer one's copy. */
static bool is_overtaken(const struct review *review, const struct mission *mission)
{
    uint64_t id = mission->truncated_id != 0 ? mission->truncated_id : mission->block_id;
    struct block block;

    return mission->recovery_stamp != 0 &&
           !(block_get(review->view, id, &block) && block.state == BLOCK_RECOVERING &&
             block.recovery_stamp == mission->recovery_stamp);
}

struct commands commands_take(struct datanodes *datanodes, const struct datanodes_turn *turn,
                              struct datanode *datanode, struct arena *arena)
{
    struct registrant *registrant = registrant_of(datanode);
    struct review review = review_of(datanodes, turn);
    struct commands commands = {0};

    datanodes_follow_role(datanodes, turn);
    if (turn->leading_epoch == 0)
        return commands;
    size_t missions = MIN(registrant->mission_count, MAX_MISSIONS_PER_HEARTBEAT);
    commands.missions = arena_alloc(arena, missions * sizeof *commands.missions);
    for (size_t i = 0; i < missions && registrant->missions != NULL; i++) {
        if (!is_overtaken(&review, &registrant->missions->mission))
            commands.mission_count += resolve(datanodes, registrant->missions,
                                              &commands.missions[commands.mission_count], arena);
        drop_first_mission(registrant);
    }
    if (turn->is_frozen)
        return commands;
    size_t deletions = MIN(commands_waiting_deletions(datanode), MAX_DELETIONS_PER_HEARTBEAT);
    commands.deletions = arena_alloc(arena, deletions * sizeof *commands.deletions);
    commands.deletion_count = deletion_take(&review, datanode, commands.deletions);
    /* A damaged row reads as one that is not there. */
    return host_has_fault(datanodes->host) ? (struct commands){0} : commands;
}
