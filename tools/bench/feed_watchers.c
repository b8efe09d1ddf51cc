/* `cairn bench feed-watchers`: idle watchers, each with a directory and a connection of its own.
 * It fails unless every watch lasts until the standard input ends. */
#include <stdlib.h>

#include "base/error.h"
#include "base/open_files.h"
#include "tools/bench/feed.h"
#include "tools/bench/lookout.h"

static int watch_directory(struct cairn *client, const char *path, struct lookout **lookout,
                           struct cairn_error *err)
{
    uint64_t ignored_ns;

    *lookout = lookout_start(client, path);
    return lookout_await(*lookout, 0, &ignored_ns, err);
}

static int idle(const struct stage *stage, struct cairn *client, const struct tree *tree,
                struct cairn_error *err)
{
    struct lookout **all =
        (struct lookout **)must_calloc(stage->arguments->watchers, sizeof(void *));
    char path[TREE_PATH_SIZE];
    size_t count = 0;
    int rc = CAIRN_OK;

    while (rc == CAIRN_OK && count < stage->arguments->watchers) {
        (void)tree_path_of(tree, count, path);
        rc = watch_directory(client, path, &all[count++], err);
    }
    if (rc == CAIRN_OK) {
        (void)puts("watching");
        stage_hold();
    }
    for (size_t i = 0; i < count; i++)
        lookout_stop(all[i]);
    for (size_t i = 0; i < count; i++)
        rc = lookout_finish(all[i], rc, err);
    free((void *)all);
    return rc;
}

int feed_watchers_run(const struct stage *stage, struct cairn_error *err)
{
    struct cairn *client;
    struct tree tree;

    open_files_raise_limit();
    TRY(stage_claim(stage, &tree, NULL, err));
    TRY(stage_run(stage, stage->caller, &tree, &mkdir_workload, stage->arguments->watchers, err));
    TRY(cairn_open(&stage->arguments->client.cairn, &client, err));
    int rc = idle(stage, client, &tree, err);
    cairn_close(client);
    return rc;
}
