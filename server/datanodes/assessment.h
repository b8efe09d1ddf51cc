/* What, if anything, is wrong with a block. The healer and fsck share this judgement. */
#ifndef SERVER_DATANODES_ASSESSMENT_H
#define SERVER_DATANODES_ASSESSMENT_H

#include "server/datanodes/datanodes.h"
#include "server/namespace/blocks.h"

/* BlockTroubles in cairn.proto says what they mean. */
enum trouble {
    TROUBLE_MISSING,
    TROUBLE_MISSING_UNREPLICATED,
    TROUBLE_CORRUPT,
    TROUBLE_UNDER_REPLICATED,
    TROUBLE_ENDANGERED,
    TROUBLE_MISPLACED,
    TROUBLE_OVER_REPLICATED,
    TROUBLE_COUNT,
};

#define TROUBLE(name) (1U << TROUBLE_##name)

/* How many blocks have each. */
struct troubles {
    uint64_t of[TROUBLE_COUNT];
};

/* Counts a block that has this set of troubles, or with a `step` of -1 stops counting it. */
void troubles_count(struct troubles *troubles, unsigned set, int step);

/* The DataNodes that could take a replica: those in service and not dead. */
struct takers {
    size_t count;
    bool spans_racks;
};

struct takers takers_of(const struct datanodes *datanodes);

struct assessment {
    struct locations replicas;
    unsigned good, leaving; /* Good replicas: on DataNodes in service, and on others. */
    unsigned sure;          /* Of the first, those that are known to be there still. */
    unsigned corrupt;
    unsigned ahead; /* Newer than the row, as after a restore. They can be read, but not copied. */
    bool spans_racks;  /* The good ones do. */
    unsigned troubles; /* An open block can only be missing. */
};

void assess(const struct datanodes *datanodes, struct takers takers, const struct block *block,
            struct assessment *assessment);

static inline bool replica_stays(const struct location *replica)
{
    return replica->condition == REPLICA_GOOD && replica->volume->datanode->service == IN_SERVICE;
}

/* Would the block lose nothing that it needs if the DataNodes that are leaving went now? */
bool assessment_is_safe(const struct assessment *assessment, struct takers takers,
                        const struct block *block);

#endif
