#include "tools/bench/stage.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

int stage_open(struct stage *stage, const struct arguments *arguments)
{
    struct client_options options = arguments->client;

    *stage = (struct stage){.arguments = arguments};
    options.cairn.unary = options.cairn.read_nearest = false;
    options.cairn.read_from = NULL;
    TRY(options_open_client(&options, &stage->caller));
    options.cairn.user = ORDINARY_USER;
    return options_open_client(&options, &stage->ordinary);
}

void stage_close(struct stage *stage)
{
    cairn_close(stage->caller);
    cairn_close(stage->ordinary);
}

int stage_look_up(struct cairn *client, const char *path, struct cairn_error *err)
{
    struct cairn_inode *inode;
    int rc = cairn_stat(client, &(struct cairn_stat_request){.path = path}, &inode, err);

    cairn_free(inode);
    return rc;
}

void stage_place(const struct stage *stage, struct tree *tree, const char *kind, uint64_t number)
{
    const struct arguments *arguments = stage->arguments;
    size_t root_size = strlen(arguments->root);

    root_size -= arguments->root[root_size - 1] == '/';
    (void)snprintf(tree->base, sizeof tree->base, "%.*s/%s-%" PRIu64 "%s%s", (int)root_size,
                   arguments->root, kind, number, arguments->random_names ? "-random" : "",
                   arguments->guarded ? "-guarded" : "");
    tree->random_names = arguments->random_names;
    tree->is_wide = arguments->benchmark->is_wide;
}

void stage_place_shared(const struct stage *stage, struct tree *tree)
{
    const struct arguments *arguments = stage->arguments;

    stage_place(stage, tree, arguments->benchmark->is_wide ? "wide" : "files", arguments->files);
}

int stage_claim(const struct stage *stage, struct tree *tree, const char *owner,
                struct cairn_error *err)
{
    struct cairn_mkdir_request request = {
        .path = tree->base, .parents = true, .attributes.owner = owner, .exclusive = true};
    uint64_t number = clock_wall_ms();

    /* Apart, or `owner` would get the root too. */
    TRY(cairn_mkdir(stage->caller,
                    &(struct cairn_mkdir_request){.path = stage->arguments->root, .parents = true},
                    NULL, err));
    do
        stage_place(stage, tree, stage->arguments->benchmark->name, number++);
    while (cairn_mkdir(stage->caller, &request, NULL, err) == CAIRN_EXISTS);
    return (int)err->code;
}

struct share stage_share(const struct stage *stage, const struct tree *written,
                         const struct tree *read, unsigned lane)
{
    return (struct share){.written = written,
                          .read = read,
                          .file_count = stage->arguments->files,
                          .lane = lane,
                          .lanes = stage->arguments->clients,
                          .random = clock_now_ns()};
}

int stage_run(const struct stage *stage, struct cairn *client, const struct tree *tree,
              const struct workload *workload, uint64_t calls, struct cairn_error *err)
{
    struct participant filler = {
        .client = client,
        .hadoop = stage->hadoop,
        .share = {.written = tree, .file_count = stage->arguments->files, .lanes = 1},
        .calls = calls,
    };
    struct load_options options = {.workload = workload,
                                   .depth =
                                       stage->hadoop != NULL ? MAX_HADOOP_DEPTH : UNTIMED_DEPTH,
                                   .duration_ms = UNLIMITED,
                                   .stop_at_error = true};
    struct measurement measurement;

    load_finish(load_start(&options, &filler, 1), &measurement);
    *err = measurement.first_error;
    return (int)err->code;
}

int stage_populate(const struct stage *stage, struct cairn *client, const struct tree *tree,
                   const struct workload *workload, struct cairn_error *err)
{
    (void)fprintf(stderr, "making %" PRIu64 " files first, untimed\n", stage->arguments->files);
    return stage_run(stage, client, tree, workload, stage->arguments->files, err);
}

static void keep_first_error(void *first, const struct cairn_error *err,
                             const struct cairn_written *written)
{
    (void)written;
    if (err != NULL && ((struct cairn_error *)first)->code == CAIRN_OK)
        *(struct cairn_error *)first = *err;
}

int stage_delete_snapshots(const struct stage *stage, const char *directory,
                           struct cairn_error *err)
{
    bool more;

    do {
        struct cairn_snapshots *page;

        TRY(cairn_list_snapshots(
            stage->caller, &(struct cairn_list_snapshots_request){.path = directory}, &page, err));
        for (size_t i = 0; i < page->count; i++)
            cairn_delete_snapshot_async(
                stage->caller,
                &(struct cairn_delete_snapshot_request){directory, page->snapshots[i].name}, err,
                keep_first_error);
        cairn_drain(stage->caller);
        more = page->more;
        cairn_free(page);
    } while (more && err->code == CAIRN_OK);
    return (int)err->code;
}
