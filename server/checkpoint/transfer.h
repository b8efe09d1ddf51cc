/* Getting an image from the active to a node whose edits the log no longer holds.
 *
 * The active keeps no state: it offers its newest image with each heartbeat, and answers each
 * request for a chunk. The receiver asks for one chunk at a time, asks again if none comes, and
 * then builds a store's file from the image. Its own store is untouched until the node swaps them.
 * If the image proves damaged the receiver says so, and the sender inspects its file.
 */
#ifndef SERVER_CHECKPOINT_TRANSFER_H
#define SERVER_CHECKPOINT_TRANSFER_H

#include "server/checkpoint/images.h"
#include "server/checkpoint/restore.h"
#include "server/replication/replica.h"

enum transfer_phase {
    TRANSFER_IDLE,
    TRANSFER_WAITING, /* For a chunk. */
    TRANSFER_WRITING, /* A chunk. */
    TRANSFER_RESTORING,
    TRANSFER_READY, /* The file at `store_path` is at `header.mark`, and `images` has the image. */
};

struct transfer {
    struct images *images;
    struct replica *replica;
    const char *store_path;
    char *draft_path;

    enum transfer_phase phase;
    int source;
    uint64_t txid, size;
    uint64_t heard_ms;    /* From the source, about this image. */
    uint64_t next_try_ms; /* For a chunk, or after a failure. */
    struct job job;
    /* The job's, while writing or restoring. */
    struct file file;
    uint64_t offset;
    struct buffer chunk;
    struct restore restore;
    bool is_restored;
    struct image_header header;
};

/* All three are borrowed. */
void transfer_init(struct transfer *transfer, struct images *images, struct replica *replica,
                   const char *store_path);

/* Its job must not be running. */
void transfer_free(struct transfer *transfer);

/* Back to idle. Its job must not be running. */
void transfer_reset(struct transfer *transfer);

void transfer_offer(struct transfer *transfer, int to, const struct image_header *image);

/* Takes the messages about images, once the replica has accepted them, and ignores the others. */
void transfer_receive(struct transfer *transfer, int from, const Peer__Message *message);

void transfer_step(struct transfer *transfer);

#endif
