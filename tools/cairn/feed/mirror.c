/* `cairn mirror`. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "proto/frozen.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/interrupt.h"
#include "tools/common/output.h"

#define COPY_NEWS_MS 10000 /* The least time between two lines on the same thing. */
#define OTHER_NEWS_MS 60000

enum {
    OPTION_FROM = 1,
    OPTION_TO,
    OPTION_AS,
    OPTION_REPLACE,
    OPTION_ONCE,
    OPTION_FORCE,
    OPTION_TIMEOUT,
    OPTION_USER,
    OPTION_FROM_CERT,
    OPTION_TO_CERT,
    OPTION_NEAREST,
};

/* With two clusters, these stand in for the options of other client commands. */
/* clang-format off */
#define TARGET_OPTIONS                                                                             \
    {"to", OPTION_TO, "CONFIG", 0, "The configuration of the cluster with the copy", 0},           \
    {"to-cert", OPTION_TO_CERT, "FILE", 0, "The certificate for it, if not the usual one", 0},     \
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "How long to wait for each answer (default 30)", 0}, \
    {"user", OPTION_USER, "NAME", 0, "The superuser's name; by default one's own", 0},             \
    JSON_OPTION("Print results as JSON, one object a line")
#define COPY_OPTIONS                                                                               \
    {"from", OPTION_FROM, "CONFIG", 0, "The configuration of the source", 0},                      \
    {"from-cert", OPTION_FROM_CERT, "FILE", 0, "The certificate for it, if not the usual one", 0}, \
    {"as", OPTION_AS, "PATH", 0, "The path of the copy (default: the same)", 0},                   \
    {"nearest", OPTION_NEAREST, NULL, 0, "Read the source's nearest node, even a standby", 0},     \
    TARGET_OPTIONS
/* clang-format on */

struct clusters {
    struct cairn *source; /* NULL without --from. */
    struct cairn *target;
};

typedef int clusters_fn(const struct invocation *invocation, struct clusters clusters);

static int open_cluster(const struct invocation *invocation, int key, struct cairn **client)
{
    const char *timeout = invocation->given[OPTION_TIMEOUT];
    struct client_options options = {
        .cairn = {.config = invocation->given[key],
                  .cert = invocation->given[key == OPTION_FROM ? OPTION_FROM_CERT : OPTION_TO_CERT],
                  .user = invocation->given[OPTION_USER],
                  .read_nearest =
                      key == OPTION_FROM && invocation_has(invocation, OPTION_NEAREST)}};

    if (timeout != NULL)
        options.cairn.timeout_ms = options_duration_ms(invocation->parser, "--timeout", timeout);
    return invocation_has(invocation, key) ? options_open_client(&options, client) : 0;
}

/* Neither cluster has a default, since a mistake could replace a tree. */
static int with_clusters(struct invocation *invocation, bool needs_source, clusters_fn *work)
{
    struct clusters clusters = {0};

    if (!invocation_has(invocation, OPTION_TO) ||
        (needs_source && !invocation_has(invocation, OPTION_FROM)))
        return report(EXIT_USAGE, "%s required, as in: %s",
                      needs_source ? "--from and --to are" : "--to is",
                      invocation->command->example);
    TRY(invocation_refuse_empty_options(invocation));

    int status = open_cluster(invocation, OPTION_FROM, &clusters.source);
    if (status == 0)
        status = open_cluster(invocation, OPTION_TO, &clusters.target);
    if (status == 0)
        status = work(invocation, clusters);
    cairn_close(clusters.source);
    cairn_close(clusters.target);
    return status;
}

/* Running and validating */

struct run {
    const struct invocation *invocation;
    struct cairn_mirror_request request;
    struct cairn_mirror_progress last, told; /* Not their pointers. */
    uint64_t differences;
    bool has_news;           /* That it has started, or got over a setback. */
    enum cairn_code setback; /* The last that was told. */
    uint64_t told_ms;
};

static struct run run_of(const struct invocation *invocation, struct clusters clusters)
{
    const char *path = invocation->operands[0];
    const char *copy = invocation->given[OPTION_AS];

    return (struct run){
        .invocation = invocation,
        .request = {.source = clusters.source,
                    .source_path = path,
                    .path = copy != NULL ? copy : path},
        .has_news = true,
    };
}

static bool is_exact(const struct cairn_mirror_progress *progress)
{
    return progress->position.owed_txid == 0 && !progress->is_partial;
}

static json_t *position_json(const char *path, const struct cairn_mirror_progress *progress)
{
    return json_pack("{ss so sb}", "path", path, "txid", output_count(progress->position.txid),
                     "is_exact", is_exact(progress));
}

static void print_progress(const struct run *run, FILE *out, const char *prefix)
{
    const struct cairn_mirror_progress *last = &run->last;

    if (run->invocation->options.json) {
        json_t *object = position_json(run->request.path, last);
        json_object_set_new(object, "events", output_count(last->events));
        output_json(object);
        fflush(stdout);
    } else if (!is_exact(last)) {
        fprintf(out, "%scopying to %s; events applied: %" PRIu64 "\n", prefix,
                QUOTED_STRING(run->request.path), last->events);
    } else {
        fprintf(out, "%s%s is the source as of txid %" PRIu64 "; events applied: %" PRIu64 "\n",
                prefix, QUOTED_STRING(run->request.path), last->position.txid, last->events);
    }
}

static bool has_passed(const struct run *run, uint64_t duration_ms)
{
    return clock_now_ms() >= run->told_ms + duration_ms;
}

static void tell_setback(struct run *run, const struct cairn_error *setback)
{
    if (setback->code == run->setback && !has_passed(run, OTHER_NEWS_MS))
        return;
    report(EXIT_REFUSED, "%s: %s", setback->code == CAIRN_EXPIRED ? "copying afresh" : "waiting",
           setback->message);
    run->setback = setback->code;
    run->told_ms = clock_now_ms();
    run->has_news = true;
}

/* The end of a copy is news only if its start was, so a stream of short ones says little. */
static bool is_worth_telling(const struct run *run)
{
    bool is_copying = !is_exact(&run->last);

    if (run->request.once || run->request.validate) /* Their result is still to come. */
        return !run->invocation->options.json && has_passed(run, COPY_NEWS_MS);
    if (run->has_news || (!is_copying && !is_exact(&run->told)))
        return true;
    return run->last.events != run->told.events &&
           has_passed(run, is_copying ? COPY_NEWS_MS : OTHER_NEWS_MS);
}

static void print_difference(const struct run *run, const struct cairn_difference *difference)
{
    const char *kind = "different";

    if (difference->kind == CAIRN_CREATED)
        kind = "missing";
    else if (difference->kind == CAIRN_DELETED)
        kind = "extra";
    if (run->invocation->options.json) {
        output_json(json_pack("{ss ss}", "kind", kind, "path", difference->path));
    } else {
        printf("%s\t", kind);
        output_name(difference->path, true);
        putchar('\n');
    }
}

static bool on_progress(void *context, const struct cairn_mirror_progress *progress)
{
    struct run *run = context;

    for (size_t i = 0; i < progress->difference_count; i++, run->differences++)
        print_difference(run, &progress->differences[i]);
    fflush(stdout);
    run->last = *progress;
    if (progress->setback != NULL) {
        tell_setback(run, progress->setback);
    } else if (is_worth_telling(run)) {
        print_progress(run, stderr, "cairn: ");
        run->told = run->last;
        run->told_ms = clock_now_ms();
        run->has_news = false;
        run->setback = CAIRN_OK;
    }
    return !interrupt_is_pending();
}

static int report_failure(const struct cairn_error *err)
{
    bool is_of_source =
        bytes_start_with(bytes_of_string(err->message), bytes_of_string(CAIRN_SOURCE_FAILED));

    if (error_says_frozen(err))
        return report_error(err);
    switch (err->code) {
    case CAIRN_WRONG_STATE:
    case CAIRN_NOT_EMPTY:
        return report_with_next_step(
            err, is_of_source ? "check --from and --to; to fail back, first run `cairn mirror "
                                "promote` on the copy"
                              : "`cairn mirror --replace` makes it a copy of this source, and "
                                "removes all else in it; --as chooses another path");
    case CAIRN_LEASE_EXPIRED:
        return report_with_next_step(err, "run only one `cairn mirror` for each copy");
    case CAIRN_READ_ONLY:
        return report_with_next_step(
            err, "mirrors do not nest; `cairn mirror list` shows those there are");
    case CAIRN_UNAVAILABLE:
        return report_with_next_step(err, "check that the cluster is running");
    default:
        return report_error(err);
    }
}

static int run_to_end(struct run *run, struct cairn *target)
{
    struct cairn_error err;

    run->told_ms = clock_now_ms();
    interrupt_catch(!run->request.once && !run->request.validate);
    if (run->request.validate) /* It has to let go, or the mirror would wait for it. */
        interrupt_hold();
    int rc = cairn_run_mirror(target, &run->request, run, on_progress, &err);
    interrupt_release();
    return rc == 0 ? 0 : report_failure(&err);
}

static int mirror(const struct invocation *invocation, struct clusters clusters)
{
    struct run run = run_of(invocation, clusters);

    run.request.replace = invocation_has(invocation, OPTION_REPLACE);
    run.request.once = invocation_has(invocation, OPTION_ONCE);
    TRY(run_to_end(&run, clusters.target));
    print_progress(&run, stdout, "");
    return 0;
}

static int run_mirror(struct invocation *invocation)
{
    return with_clusters(invocation, true, mirror);
}

static int validate(const struct invocation *invocation, struct clusters clusters)
{
    struct run run = run_of(invocation, clusters);

    run.request.validate = true;
    TRY(run_to_end(&run, clusters.target));
    if (invocation->options.json) {
        json_t *object = position_json(run.request.path, &run.last);
        json_object_set_new(object, "differences", output_count(run.differences));
        output_json(object);
    } else {
        printf("%s is the source as of txid %" PRIu64 "; differences mended: %" PRIu64 "\n",
               QUOTED_STRING(run.request.path), run.last.position.txid, run.differences);
    }
    return run.differences == 0 ? 0 : EXIT_REFUSED;
}

static int run_validate(struct invocation *invocation)
{
    return with_clusters(invocation, true, validate);
}

static const struct command validate_command = {
    .name = "validate",
    .summary = "Compare a copy with its source, and mend it",
    .details = "It brings the copy up to date, compares all of both trees at that txid, and names "
               "what was missing, extra or different. It exits with 1 if anything was. A mirror "
               "that is running waits meanwhile.",
    .example = "cairn mirror validate --from east.ini --to west.ini /data",
    .options = OPTIONS(COPY_OPTIONS),
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .is_local = true,
    .run = run_validate,
};

/* Promoting and listing */

static int promote(const struct invocation *invocation, struct clusters clusters)
{
    const struct cairn_promote_mirror_request request = {
        .path = invocation->operands[0],
        .force = invocation_has(invocation, OPTION_FORCE),
        .source = clusters.source,
    };
    struct cairn_mirror_progress reached;
    struct cairn_error err;

    int rc = cairn_promote_mirror(clusters.target, &request, &reached, &err);
    if (rc == CAIRN_WRONG_STATE)
        return report_with_next_step(
            &err, "let `cairn mirror --once` finish, or take it as it is with --force");
    if (rc != 0)
        return report_failure(&err);
    if (invocation->options.json)
        output_json(position_json(request.path, &reached));
    else
        printf("%s can be written now; it %s txid %" PRIu64 "\n", QUOTED_STRING(request.path),
               is_exact(&reached) ? "is the source as of"
                                  : "was still copying, and is not the source as of",
               reached.position.txid);
    return 0;
}

static int run_promote(struct invocation *invocation)
{
    return with_clusters(invocation, false, promote);
}

static const struct command promote_command = {
    .name = "promote",
    .summary = "Make a copy an ordinary tree, which can be written",
    .details = "PATH is the copy's. It needs no source, and takes no more changes from it: run "
               "`cairn mirror --once` first to lose none. A mirror that is running ends.",
    .example = "cairn mirror promote --to west.ini /data",
    .options = OPTIONS(
        {"force", OPTION_FORCE, NULL, 0, "Even in the middle of a tree or a transaction", 0},
        {"from", OPTION_FROM, "CONFIG", 0, "Drop its subscription in this source, if it is up", 0},
        TARGET_OPTIONS),
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .is_local = true,
    .run = run_promote,
};

static void print_mirror(const struct invocation *invocation, const struct cairn_mirror *mirror)
{
    const struct cairn_mirror_progress reached = {.position = mirror->position,
                                                  .is_partial = mirror->is_partial};

    if (invocation->options.json) {
        json_t *object = position_json(mirror->path, &reached);
        json_object_update_new(
            object, json_pack("{ss ss so}", "source_cluster", mirror->source_cluster, "source_path",
                              mirror->source_path, "heard_ms", output_count(mirror->heard_ms)));
        output_json(object);
        return;
    }
    output_name(mirror->path, true);
    printf("\t%s txid %" PRIu64 "\theard %s\tfrom %s:",
           is_exact(&reached) ? "exact at" : "copying at", mirror->position.txid,
           timestamp_format(mirror->heard_ms, false).text, mirror->source_cluster);
    output_name(mirror->source_path, true);
    putchar('\n');
}

static int list(const struct invocation *invocation, struct clusters clusters)
{
    struct cairn_mirrors *all = NULL;
    struct cairn_error err;

    if (cairn_list_mirrors(clusters.target, &all, &err) != 0)
        return report_failure(&err);
    for (size_t i = 0; i < all->count; i++)
        print_mirror(invocation, &all->mirrors[i]);
    cairn_free(all);
    return 0;
}

static int run_list(struct invocation *invocation)
{
    return with_clusters(invocation, false, list);
}

static const struct command list_command = {
    .name = "list",
    .summary = "Show the copies in a cluster, and how far each has come",
    .example = "cairn mirror list --to west.ini",
    .options = OPTIONS(TARGET_OPTIONS),
    .is_local = true,
    .run = run_list,
};

const struct command mirror_command = {
    .name = "mirror",
    .summary = "Keep a subtree of one cluster in another",
    .details = "For the superuser of both. It copies PATH, and then applies each change together "
               "with its position, so it can be stopped in any way and run again. The copy can "
               "only be read until it is promoted. Without --once it waits for a cluster that is "
               "down.",
    .example = "cairn mirror --from east.ini --to west.ini /data",
    .options = OPTIONS(
        {"replace", OPTION_REPLACE, NULL, 0, "Even over a tree, or a copy of something else", 0},
        {"once", OPTION_ONCE, NULL, 0, "End on reaching the source's present", 0}, COPY_OPTIONS),
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .is_local = true,
    .subcommands = SUBCOMMANDS(&validate_command, &promote_command, &list_command),
    .run = run_mirror,
};
