#include "tools/bench/stage.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/bench/schedule.h"
#include "tools/common/report.h"

int stage_open_hadoop(const struct arguments *arguments, struct hadoop_steps **opened)
{
    struct cairn_error err;

    if (hadoop_steps_open(arguments->hadoop, &arguments->client.cairn, opened, &err) != 0)
        return report_error(&err);
    return 0;
}

int stage_open(struct stage *stage, const struct arguments *arguments)
{
    struct client_options options = arguments->client;

    *stage = (struct stage){.arguments = arguments};
    if (arguments->hadoop != NULL)
        return stage_open_hadoop(arguments, &stage->hadoop);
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
    hadoop_steps_close(stage->hadoop);
}

int stage_call(const struct stage *stage, struct cairn *client, const struct step *step,
               struct cairn_error *err)
{
    struct answer answer;

    if (stage->hadoop != NULL)
        return hadoop_steps_run(stage->hadoop, step, err);
    int rc = step_run(client, step, &answer, err);
    cairn_free(answer.owned);
    return rc;
}

int stage_look_up(struct cairn *client, const char *path, struct cairn_error *err)
{
    struct cairn_inode *inode;
    int rc = cairn_stat(client, &(struct cairn_stat_request){.path = path}, &inode, err);

    cairn_free(inode);
    return rc;
}

static void place(const struct stage *stage, struct tree *tree, const char *kind, uint64_t number)
{
    const struct arguments *arguments = stage->arguments;
    size_t root_size = strlen(arguments->root);

    root_size -= arguments->root[root_size - 1] == '/';
    (void)snprintf(tree->base, sizeof tree->base, "%.*s/%s-%" PRIu64 "%s%s", (int)root_size,
                   arguments->root, kind, number, arguments->random_names ? "-random" : "",
                   arguments->guarded ? "-guarded" : "");
    tree->random_names = arguments->random_names;
    tree->shape = arguments->benchmark->shape;
}

void stage_place_shared(const struct stage *stage, struct tree *tree)
{
    static const char *const kinds[] = {
        [TREE_PLAIN] = "files", [TREE_WIDE] = "wide", [TREE_DEEP] = "deep-files"};
    const struct benchmark *benchmark = stage->arguments->benchmark;

    place(stage, tree, benchmark->scatters ? "scattered-files" : kinds[benchmark->shape],
          stage->arguments->files);
}

int stage_claim(const struct stage *stage, struct tree *tree, const char *owner,
                struct cairn_error *err)
{
    uint64_t number = clock_wall_ms();
    struct step step;

    /* Apart, or `owner` would get the root too. */
    (void)stpcpy(step.path, stage->arguments->root);
    STEP_SET(&step, mkdir, .path = step.path, .parents = true);
    TRY(stage_call(stage, stage->caller, &step, err));
    step.mkdir.attributes.owner = owner;
    step.mkdir.exclusive = true;
    do {
        place(stage, tree, stage->arguments->benchmark->name, number++);
        (void)stpcpy(step.path, tree->base);
    } while (stage_call(stage, stage->caller, &step, err) == CAIRN_EXISTS);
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

bool stage_has_round(const struct stage *stage, uint64_t round, uint64_t start_ns)
{
    return round < stage->arguments->calls &&
           (clock_now_ns() - start_ns) / NS_PER_MS < stage->arguments->duration_ms;
}

void stage_hold(void)
{
    (void)fflush(stdout);
    while (getchar() != EOF)
        continue;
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
