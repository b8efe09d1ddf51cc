/* A node's verified images: the newest two, as TXID.image in one directory. */
#ifndef SERVER_CHECKPOINT_IMAGES_H
#define SERVER_CHECKPOINT_IMAGES_H

#include "server/checkpoint/image.h"

struct images {
    struct host *host;
    char *directory;
    struct image_header newest, older; /* All zeros, so txid 0, where there is none. */

    bool has_lost_one; /* It was damaged, and none has been added since. */

    uint64_t inspected_txid;       /* Of the image that is being read again; 0 if none is. */
    struct image_reader inspected; /* The inspection's. */
    enum lane inspection_lane;     /* Of its next job. Whoever started it may change it. */
    struct job inspection;

    uint64_t tidy_below_txid;
    bool tidying;
    struct job job;
};

/* Makes the directory if need be, and removes what was left unfinished in it. An image with a bad
 * header, or of another cluster, is reported and not used. Call images_close whatever happens. */
int images_open(struct images *images, struct host *host, const char *directory,
                const uuid_t cluster_id, struct cairn_error *err);
void images_close(struct images *images);

/* The caller frees these three. They are safe from any thread. */
char *images_path_in(const char *directory, uint64_t txid);
char *images_path(const struct images *images, uint64_t txid);
char *images_draft_path(const struct images *images, const char *purpose);

/* 0 if the name is not an image's. */
uint64_t images_txid_of(const char *name);

/* Gives a verified draft its name. From any thread; the loop then calls images_add. */
int images_publish(const struct images *images, const char *draft_path, uint64_t txid,
                   struct cairn_error *err);
void images_add(struct images *images, const struct image_header *header);

/* Reads the image of `txid` again, if it is kept and no other is being read. One that is damaged
 * is set aside. */
void images_inspect(struct images *images, uint64_t txid);

/* The image of `txid` is no longer kept, but as evidence. */
void images_set_aside(struct images *images, uint64_t txid, const struct cairn_error *damage);

/* NULL if no image of `txid` is kept. */
const struct image_header *images_find(const struct images *images, uint64_t txid);

/* Reads from a kept image, for another to copy. After a failure that image is inspected. */
int images_read(struct images *images, uint64_t txid, uint64_t offset, void *to, size_t size,
                struct cairn_error *err);

/* Removes the files of images that are no longer kept. */
void images_step(struct images *images);

#endif
