#include "server/datanodes/movable.h"

#include "server/datanodes/internal.h"

#define ROW_COST 10

static bool is_wanted(const struct datanodes *datanodes, const struct held *held,
                      const struct movable_search *search)
{
    const struct volume *volume = held != NULL ? held_volume(datanodes, held) : NULL;

    return volume != NULL && volume->is_fresh && held->length >= search->min_length &&
           (search->medium == 0 || volume->medium == search->medium);
}

bool movable_next(struct datanodes *datanodes, struct view view, struct datanode *datanode,
                  struct movable_search *search, size_t *budget, struct block *block)
{
    uint64_t *resume_id = &registrant_of(datanode)->next_movable_id;
    struct run run;

    if (search->looks == 0)
        search->next_id = *resume_id;
    while (*budget > 0) {
        search->is_over = search->looks >= datanodes->map.block_count ||
                          !(replica_map_seek(&datanodes->map, search->next_id, &run) ||
                            replica_map_seek(&datanodes->map, 0, &run));
        if (search->is_over)
            break;
        search->looks++;
        *resume_id = search->next_id = run.block_id + 1;
        --*budget;

        const struct held *held = held_on(datanodes, &run, datanode);
        if (!is_wanted(datanodes, held, search))
            continue;
        *budget -= MIN(*budget, ROW_COST);
        if (block_get(view, run.block_id, block) && block->state == BLOCK_COMPLETE &&
            held_condition(held, block) == REPLICA_GOOD)
            return true;
    }
    return false;
}
