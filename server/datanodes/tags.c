#include "server/datanodes/tags.h"

#include <stdlib.h>

#include "base/check.h"
#include "server/datanodes/replica_map.h"

void tags_free(struct tags *tags)
{
    free(tags->items);
    *tags = (struct tags){0};
}

uint32_t tags_take(struct tags *tags, struct volume *volume, uint32_t older, bool is_expectation)
{
    uint32_t number = tags->free;

    if (number != NO_TAG) {
        tags->free = tags->items[number].next;
    } else if (tags->count < LARGEST(TAG_BITS)) {
        number = (uint32_t)++tags->count;
        tags->items = must_grow(tags->items, number, &tags->capacity, sizeof *tags->items);
    } else {
        return NO_TAG;
    }
    tags->items[number] = (struct tag){.volume = volume,
                                       .datanode_index = volume->datanode->index,
                                       .next = older,
                                       .is_expectation = is_expectation};
    return number;
}

static void free_if_unused(struct tags *tags, uint32_t number)
{
    struct tag *tag = &tags->items[number];

    if (tag->volume != NULL || tag->count > 0)
        return;
    tag->next = tags->free;
    tags->free = number;
}

bool tags_retire(struct tags *tags, uint32_t *tag)
{
    bool is_borne = false;

    while (*tag != NO_TAG) {
        uint32_t number = *tag;
        struct tag *retired = &tags->items[number];

        *tag = retired->next;
        if (!retired->is_expectation)
            retired->volume->replica_count -= retired->count;
        retired->volume->doubted_count -= retired->doubted_count;
        retired->volume = NULL;
        is_borne |= retired->count > 0;
        free_if_unused(tags, number);
    }
    return is_borne;
}

void tags_attach(struct tags *tags, uint32_t tag, bool is_doubted)
{
    struct tag *borne = &tags->items[tag];

    borne->count++;
    borne->doubted_count += is_doubted;
    borne->volume->replica_count += !borne->is_expectation;
    borne->volume->doubted_count += is_doubted;
}

void tags_detach(struct tags *tags, uint32_t tag, bool is_doubted)
{
    struct tag *borne = &tags->items[tag];

    borne->count--;
    borne->doubted_count -= is_doubted;
    if (borne->volume != NULL) {
        borne->volume->replica_count -= !borne->is_expectation;
        borne->volume->doubted_count -= is_doubted;
    }
    free_if_unused(tags, tag);
}
