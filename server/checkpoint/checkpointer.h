/* Writing an image of the store, and reading it back, while service goes on. */
#ifndef SERVER_CHECKPOINT_CHECKPOINTER_H
#define SERVER_CHECKPOINT_CHECKPOINTER_H

#include "server/checkpoint/images.h"

enum checkpoint_phase {
    CHECKPOINT_IDLE,
    CHECKPOINT_WRITING,
    CHECKPOINT_VERIFYING,
};

/* All zeros is an idle one. */
struct checkpointer {
    enum checkpoint_phase phase;
    uint64_t failure_count;
    struct cairn_error last_failure;
    uint64_t pause_ms; /* Since the last failure. It doubles, until an image is written. */
    uint64_t paused_until_ms;

    struct images *images;
    uint64_t started_ms;
    char *draft_path;
    struct job job;
    /* The job's, while it is not idle. */
    struct image_header header;
    struct sweep sweep;
    struct image_writer writer;
    struct image_reader reader;
};

/* Starts on an image at `txid`, which is as for store_pin. When that is over the checkpointer is
 * idle again, and either `images` has the new one or the failure is counted. */
void checkpointer_start(struct checkpointer *checkpointer, struct images *images,
                        struct store *store, uint64_t txid, const uuid_t cluster_id);

/* Gives up any image under way. Its job must not be running. */
void checkpointer_stop(struct checkpointer *checkpointer);

#endif
