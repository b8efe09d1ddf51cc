/* Making a store's file from an image, a block at a time. For one thread at a time. */
#ifndef SERVER_CHECKPOINT_RESTORE_H
#define SERVER_CHECKPOINT_RESTORE_H

#include "server/checkpoint/image.h"
#include "server/store/loader.h"

/* All zeros is a closed one. */
struct restore {
    struct image_reader reader;
    struct loader loader;
};

/* Call restore_close whatever happens. */
int restore_open(struct restore *restore, const char *image_path, const char *store_path,
                 struct cairn_error *err);

/* Once it sets `is_done`, the image has been verified and the store's file is durable. */
int restore_step(struct restore *restore, bool *is_done, struct cairn_error *err);

void restore_close(struct restore *restore);

/* All of that at once. */
int restore_whole(const char *image_path, const char *store_path, struct cairn_error *err);

#endif
