/* A node's verified images: the newest two, as TXID.image in one directory. */
#ifndef SERVER_CHECKPOINT_IMAGES_H
#define SERVER_CHECKPOINT_IMAGES_H

#include "server/checkpoint/image.h"

struct images {
    struct host *host;
    char *directory;
    struct image_header newest, older; /* All zeros, so txid 0, where there is none. */

    uint64_t tidy_below_txid;
    bool tidying;
    struct job job;
};

/* Makes the directory if need be, and removes what was left unfinished in it. An image with a bad
 * header, or of another cluster, is reported and not used. Call images_close whatever happens. */
int images_open(struct images *images, struct host *host, const char *directory,
                const uuid_t cluster_id, struct cairn_error *err);
void images_close(struct images *images);

/* The caller frees these two. They are safe from any thread. */
char *images_path(const struct images *images, uint64_t txid);
char *images_draft_path(const struct images *images, const char *purpose);

/* Gives a verified draft its name. From any thread; the loop then calls images_add. */
int images_publish(const struct images *images, const char *draft_path, uint64_t txid,
                   struct cairn_error *err);
void images_add(struct images *images, const struct image_header *header);

/* Removes the files of images that are no longer kept. */
void images_step(struct images *images);

#endif
