/* `cairn admin subscription`. */
#include <inttypes.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/common/output.h"

enum {
    OPTION_FOR = 1,
    OPTION_FROM,
    OPTION_INITIAL
};

static void print_written(const struct invocation *invocation, const struct cairn_written *written)
{
    if (invocation->options.json)
        output_json(json_pack("{ss so}", "name", invocation->operands[0], "txid",
                              output_count(written->txid)));
}

static int run_create(struct invocation *invocation)
{
    const char *from = invocation->given[OPTION_FROM];
    struct cairn_position position = {0};
    const struct cairn_create_subscription_request request = {
        .name = invocation->operands[0],
        .user = invocation->given[OPTION_FOR],
        .from = from != NULL ? &position : NULL,
        .initial = invocation_has(invocation, OPTION_INITIAL),
    };
    struct cairn_written written;
    struct cairn_error err;

    TRY(invocation_refuse_empty_options(invocation));
    if (from != NULL)
        position.txid = options_number(invocation->parser, "--from", from, 0, INT64_MAX);
    int rc = cairn_create_subscription(invocation->client, &request, &written, &err);
    if (rc == CAIRN_EXPIRED)
        return report_with_next_step(&err, "give --initial in place of --from");
    if (rc != 0)
        return report_error(&err);
    print_written(invocation, &written);
    return 0;
}

static const struct command create_command = {
    .name = "create",
    .summary = "Keep a reader's position, and the log from there on",
    .details = "For the superuser. `cairn watch --subscription NAME` reads from it and moves it.",
    .example = "cairn admin subscription create indexer --for ada --initial",
    .options = OPTIONS({"for", OPTION_FOR, "USER", 0, "Who may use it (default: the caller)", 0},
                       {"from", OPTION_FROM, "TXID", 0, "Its position (default: now)", 0},
                       {"initial", OPTION_INITIAL, NULL, 0, "Its reader starts with a listing", 0}),
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_create,
};

static bool has_path(const struct cairn_subscription *subscription)
{
    return subscription->path[0] != '\0';
}

static void print_json(const struct cairn_subscription *subscription)
{
    output_json(json_pack(
        "{ss ss ss? so sb so so so so? sb}", "name", subscription->name, "user", subscription->user,
        "path", has_path(subscription) ? subscription->path : NULL, "txid",
        output_count(subscription->position.txid), "is_owed_listing",
        subscription->position.owed_txid != 0, "lag_txids", output_count(subscription->lag_txids),
        "lag_bytes", output_count(subscription->lag_bytes), "heard_ms",
        output_count(subscription->heard_ms), "expires_ms",
        subscription->expired ? NULL : output_count(subscription->expires_ms), "expired",
        subscription->expired));
}

static void print_table(const struct cairn_subscriptions *all)
{
    size_t name_width = strlen("NAME");
    size_t user_width = strlen("USER");

    for (size_t i = 0; i < all->count; i++) {
        name_width = MAX(name_width, output_width(all->subscriptions[i].name, true));
        user_width = MAX(user_width, output_width(all->subscriptions[i].user, true));
    }
    printf("%-*s  %-*s  %12s  %12s  %9s  %-16s  %-16s  %s\n", (int)name_width, "NAME",
           (int)user_width, "USER", "TXID", "LAG IN TXIDS", "IN BYTES", "LAST HEARD", "EXPIRES",
           "PATH");
    for (size_t i = 0; i < all->count; i++) {
        const struct cairn_subscription *one = &all->subscriptions[i];
        output_padded(one->name, name_width, true);
        fputs("  ", stdout);
        output_padded(one->user, user_width, true);
        printf("  %12" PRIu64 "  %12" PRIu64 "  %9s  %s  %-16s  ", one->position.txid,
               one->lag_txids, output_size(one->lag_bytes, true).text,
               timestamp_format(one->heard_ms, false).text,
               one->expired ? "expired" : timestamp_format(one->expires_ms, false).text);
        output_name(has_path(one) ? one->path : "-", true);
        puts(one->position.owed_txid != 0 ? "  (is owed a listing)" : "");
    }
}

static int run_list(struct invocation *invocation)
{
    struct cairn_subscriptions *all = NULL;
    struct cairn_error err;

    if (cairn_list_subscriptions(invocation->client, &(struct cairn_list_subscriptions_request){0},
                                 &all, &err) != 0)
        return report_error(&err);
    if (invocation->options.json)
        for (size_t i = 0; i < all->count; i++)
            print_json(&all->subscriptions[i]);
    else
        print_table(all);
    cairn_free(all);
    return 0;
}

static const struct command list_command = {
    .name = "list",
    .summary = "Show each one's position, lag, expiry and path",
    .details = "An ordinary user sees only their own. One expires at the time shown unless its "
               "reader is heard from, or sooner if its lag passes [feed] retention_size.",
    .example = "cairn admin subscription list",
    .run = run_list,
};

static int run_drop(struct invocation *invocation)
{
    const struct cairn_drop_subscription_request request = {invocation->operands[0]};
    struct cairn_written written;
    struct cairn_error err;

    if (cairn_drop_subscription(invocation->client, &request, &written, &err) != 0)
        return report_error(&err);
    print_written(invocation, &written);
    return 0;
}

static const struct command drop_command = {
    .name = "drop",
    .summary = "Forget one, and let go of the log that it holds",
    .example = "cairn admin subscription drop indexer",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_drop,
};

const struct command subscription_command = {
    .name = "subscription",
    .summary = "Manage the positions of the feed's readers",
    .example = "cairn admin subscription list",
    .subcommands = SUBCOMMANDS(&create_command, &list_command, &drop_command),
};
