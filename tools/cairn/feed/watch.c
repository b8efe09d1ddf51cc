/* `cairn watch`. */
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/feed/events.h"
#include "tools/cairn/feed/trigger.h"
#include "tools/cairn/interrupt.h"
#include "tools/common/output.h"

#define OUTAGE_PAUSE_MS 250

enum {
    OPTION_FROM = 1,
    OPTION_CLUSTER_ID,
    OPTION_SUBSCRIPTION,
    OPTION_INITIAL,
    OPTION_ONCE,
    OPTION_DETAILS,
    OPTION_NAME,
    OPTION_KIND,
    OPTION_FIELD,
    OPTION_EXEC
};

#define KINDS "create, delete, rename, update, close, undelete, snapshot or listing"
#define FIELDS "mode, owner, group, mtime, atime, length, content, acl, xattrs or quota"

struct watch {
    const struct invocation *invocation;
    struct cairn_watch_request request;
    struct buffer lines;

    struct cairn_position position; /* After the last batch that was dealt with. */
    char *cluster_id;               /* NULL until the first batch. */
    bool is_cut_off;
};

/* The options */

/* The number with that name, or 0. */
static unsigned find_number(int option, struct bytes word)
{
    unsigned last = option == OPTION_KIND ? CAIRN_EVENT_LISTING : CAIRN_FIELD_QUOTA;

    for (unsigned number = 1; number <= last; number++) {
        const char *name =
            option == OPTION_KIND ? cairn_event_kind_name(number) : cairn_field_name(number);
        if (strlen(name) == word.size && strncasecmp(name, (const char *)word.data, word.size) == 0)
            return number;
    }
    return 0;
}

static int add_to_set(unsigned *set, const struct given_option *given, const char *usage)
{
    const char *rest = given->text;

    do {
        rest += strspn(rest, " ");
        struct bytes word = bytes_of(rest, strcspn(rest, ", "));
        unsigned number = find_number(given->key, word);
        if (number == 0)
            return report(EXIT_USAGE, "%s, not %s", usage, QUOTED(word));
        *set |= CAIRN_BIT(number);
        rest += word.size + strspn(rest + word.size, " ");
        rest += *rest == ',';
    } while (*rest != '\0');
    return 0;
}

static int read_options(struct watch *watch)
{
    const struct invocation *invocation = watch->invocation;
    struct cairn_watch_request *request = &watch->request;
    const char *from = invocation->given[OPTION_FROM];

    *request = (struct cairn_watch_request){
        .path = invocation->operands[0],
        .cluster_id = invocation->given[OPTION_CLUSTER_ID],
        .subscription = invocation->given[OPTION_SUBSCRIPTION],
        .initial = invocation_has(invocation, OPTION_INITIAL),
        .once = invocation_has(invocation, OPTION_ONCE),
        .details = invocation_has(invocation, OPTION_DETAILS),
        .name = invocation->given[OPTION_NAME],
    };
    TRY(invocation_refuse_empty_options(invocation));
    if (from != NULL && request->subscription != NULL)
        return report(EXIT_USAGE, "give --from or --subscription, not both");
    if (from != NULL) {
        watch->position.txid = options_number(invocation->parser, "--from", from, 0, INT64_MAX);
        request->from = &watch->position;
    }
    for (size_t i = 0; i < invocation->sequence_count; i++) {
        const struct given_option *given = &invocation->sequence[i];
        if (given->key == OPTION_KIND)
            TRY(add_to_set(&request->kinds, given, "--kind takes " KINDS));
        if (given->key == OPTION_FIELD)
            TRY(add_to_set(&request->fields, given, "--field takes " FIELDS));
    }
    return 0;
}

/* A batch */

static struct bytes json_lines(struct watch *watch, const struct cairn_changes *batch)
{
    watch->lines.size = 0;
    events_json(&watch->lines, batch);
    return buffer_bytes(&watch->lines);
}

/* A script needs the position even while nothing happens at its path, or its own would expire. */
static bool is_worth_printing(const struct watch *watch, const struct cairn_changes *batch)
{
    if (batch->count > 0)
        return true;
    if (batch->position.owed_txid != 0)
        return false;
    return watch->cluster_id == NULL || watch->position.owed_txid != 0 ||
           (batch->position.txid != watch->position.txid && !watch->invocation->to_terminal);
}

static void print_batch(struct watch *watch, const struct cairn_changes *batch)
{
    if (watch->invocation->options.json) {
        struct bytes lines = json_lines(watch, batch);
        fwrite(lines.data, 1, lines.size, stdout);
    } else {
        events_print(batch);
    }
}

/* A signal waits for the batch in hand. With a subscription it also waits for libcairn to save the
 * position, which it has done by the next call. */
static enum cairn_answer take_batch(void *context, const struct cairn_changes *batch)
{
    struct watch *watch = context;
    const char *command = watch->invocation->given[OPTION_EXEC];

    interrupt_release();
    interrupt_hold();
    if (watch->is_cut_off)
        report(EXIT_UNREACHABLE, "the cluster answers again");
    watch->is_cut_off = false;

    if (command != NULL && batch->count > 0)
        trigger_fire(command, json_lines(watch, batch));
    if (command == NULL && is_worth_printing(watch, batch))
        print_batch(watch, batch);
    if (command == NULL && output_is_lost())
        return CAIRN_ABANDON;

    watch->position = batch->position;
    if (watch->cluster_id == NULL)
        watch->cluster_id = must_strdup(batch->cluster_id);
    if (watch->request.subscription == NULL || batch->count == 0)
        interrupt_release();
    return interrupt_is_pending() ? CAIRN_STOP : CAIRN_GO_ON;
}

/* The watch */

/* Goes on from the last batch, if there has been one. */
static int resume(struct watch *watch, struct cairn_error *err)
{
    struct cairn *client = watch->invocation->client;
    struct cairn_watch_request request = watch->request;
    const struct cairn_advance_subscription_request catch_up = {
        .name = request.subscription, .position = &watch->position, .path = request.path};

    if (watch->cluster_id != NULL) {
        request.initial = false;
        request.cluster_id = watch->cluster_id;
        if (request.subscription == NULL)
            request.from = &watch->position;
        else /* The outage may have kept the last position from being saved. */
            TRY(cairn_advance_subscription(client, &catch_up, NULL, err));
    }
    return cairn_watch(client, &request, watch, take_batch, err);
}

static int watch_through_outages(struct watch *watch, struct cairn_error *err)
{
    for (;;) {
        int rc = resume(watch, err);
        interrupt_release();
        if (rc == 0 || watch->request.once || exit_status_of(err->code) != EXIT_UNREACHABLE)
            return rc;
        if (!invocation_has(watch->invocation, OPTION_EXEC) && output_is_lost())
            return 0;
        if (!watch->is_cut_off)
            report(EXIT_UNREACHABLE, "waiting for the cluster: %s", err->message);
        watch->is_cut_off = true;
        usleep(OUTAGE_PAUSE_MS * 1000);
    }
}

static bool lacks_subscription(const struct watch *watch)
{
    const struct cairn_list_subscriptions_request request = {watch->request.subscription};
    struct cairn_subscriptions *found = NULL;
    struct cairn_error err;

    int rc = cairn_list_subscriptions(watch->invocation->client, &request, &found, &err);
    cairn_free(found);
    return rc == CAIRN_NOT_FOUND;
}

static int report_failure(const struct watch *watch, const struct cairn_error *err)
{
    bool is_subscribed = watch->request.subscription != NULL;

    if (err->code == CAIRN_EXPIRED || err->code == CAIRN_WRONG_STATE)
        return report_with_next_step(
            err, is_subscribed
                     ? "changes have been missed; add --initial once, to start from a listing"
                     : "changes have been missed; give --initial in place of --from and "
                       "--cluster-id, to start from a listing");
    if (err->code == CAIRN_CONDITION_FAILED)
        return report_with_next_step(err,
                                     "give each reader and each path a subscription of its own");
    if (err->code == CAIRN_NOT_FOUND && is_subscribed)
        return report_with_next_step(
            err, lacks_subscription(watch)
                     ? "the superuser can run `cairn admin subscription create NAME --for USER`"
                     : "check PATH, which must exist for a subscription's first watch");
    return report_error(err);
}

static int run_watch(struct invocation *invocation)
{
    struct watch watch = {.invocation = invocation};
    struct cairn_error err;

    TRY(read_options(&watch));
    CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    interrupt_catch(!watch.request.once);
    int rc = watch_through_outages(&watch, &err);
    output_forgive_closed_pipe();
    buffer_free(&watch.lines);
    free(watch.cluster_id);
    return rc == 0 ? 0 : report_failure(&watch, &err);
}

const struct command watch_command = {
    .name = "watch",
    .summary = "Follow the changes at and below a path",
    .details =
        "It prints a line for each committed change that the caller may see, in order. After a "
        "batch comes a position line, unless a listing is still owed. With --from and that line's "
        "txid, another watch gets all that follows the line, with no gap and no repeat. Without "
        "--once it waits for a cluster that is down.",
    .example = "cairn watch /data --initial --json\n"
               "  cairn watch /jobs --name _SUCCESS --subscription loader --exec ./load",
    .options = OPTIONS(
        {"from", OPTION_FROM, "TXID", 0, "Start after this position (default: now)", 0},
        {"cluster-id", OPTION_CLUSTER_ID, "ID", 0, "Refuse any other cluster than this", 0},
        {"subscription", OPTION_SUBSCRIPTION, "NAME", 0, "Start at its position, and move it", 0},
        {"initial", OPTION_INITIAL, NULL, 0, "Start with a listing of all that is there", 0},
        {"once", OPTION_ONCE, NULL, 0, "End on reaching the present", 0},
        {"details", OPTION_DETAILS, NULL, 0, "Add ACLs, extended attributes and quotas", 0},
        {"name", OPTION_NAME, "GLOB", 0, "Only what has a last name like this", 0},
        {"kind", OPTION_KIND, "KIND,...", 0, "Only these: " KINDS, 0},
        {"field", OPTION_FIELD, "FIELD,...", 0, "Only updates that change one of: " FIELDS, 0},
        {"exec", OPTION_EXEC, "COMMAND", 0,
         "Give each batch to this shell command as JSON Lines, until it exits with 0", 0}),
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .run = run_watch,
};
