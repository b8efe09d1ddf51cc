#include "server/checkpoint/restore.h"

int restore_open(struct restore *restore, const char *image_path, const char *store_path,
                 struct cairn_error *err)
{
    *restore = (struct restore){0};
    TRY(image_reader_open(&restore->reader, image_path, err));
    return loader_open(&restore->loader, store_path, err);
}

static int load_row(void *loader, unsigned table, const struct row *row, struct cairn_error *err)
{
    return loader_add(loader, table, row, err);
}

int restore_step(struct restore *restore, bool *is_done, struct cairn_error *err)
{
    TRY(image_reader_step(&restore->reader, &restore->loader, load_row, err));
    *is_done = image_reader_is_done(&restore->reader);
    return *is_done ? loader_finish(&restore->loader, restore->reader.header.mark, err) : 0;
}

void restore_close(struct restore *restore)
{
    image_reader_close(&restore->reader);
    loader_close(&restore->loader);
}

int restore_whole(const char *image_path, const char *store_path, struct cairn_error *err)
{
    struct restore restore;

    int rc = restore_open(&restore, image_path, store_path, err);
    for (bool is_done = false; rc == 0 && !is_done;)
        rc = restore_step(&restore, &is_done, err);
    restore_close(&restore);
    return rc;
}
