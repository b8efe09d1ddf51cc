/* `cairn fs quota`. */
#include "tools/cairn/commands.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

enum {
    OPTION_NAMES = 1,
    OPTION_BYTES
};

static void change_quota(struct invocation *invocation, struct item *item, const void *change)
{
    struct cairn_set_quota_request request = *(const struct cairn_set_quota_request *)change;

    request.path = item->path;
    cairn_set_quota_async(invocation->client, &request, item, item_written);
}

static int run_set(struct invocation *invocation)
{
    const char *names = invocation->given[OPTION_NAMES];
    const char *bytes = invocation->given[OPTION_BYTES];
    struct cairn_set_quota_request change = {
        .quota = {.has_names = names != NULL, .has_bytes = bytes != NULL}};

    if (names == NULL && bytes == NULL)
        return report(EXIT_USAGE, "give --names, --bytes or both");
    if (names != NULL)
        change.quota.names = options_number(invocation->parser, "--names", names, 1, INT64_MAX);
    if (bytes != NULL)
        change.quota.bytes = options_size(invocation->parser, "--bytes", bytes);
    return pipeline_run(invocation, (struct pipeline){.start = change_quota}, &change);
}

static const struct command set_command = {
    .name = "set",
    .summary = "Limit what directories may hold",
    .details = "For the superuser. A limit that is not given stays as it is. K, M, G, T and P are "
               "powers of 1,024, and KB, MB and so on powers of 1,000.",
    .example = "cairn fs quota set /home/ada --names 100000 --bytes 10G",
    .options =
        OPTIONS({"names", OPTION_NAMES, "N", 0, "Files and directories, DIR included", 0},
                {"bytes", OPTION_BYTES, "SIZE", 0, "The files' lengths, once for each replica", 0}),
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_set,
};

static int run_clear(struct invocation *invocation)
{
    bool names = invocation_has(invocation, OPTION_NAMES);
    bool bytes = invocation_has(invocation, OPTION_BYTES);
    const struct cairn_set_quota_request change = {.clear_names = names || !bytes,
                                                   .clear_bytes = bytes || !names};

    return pipeline_run(invocation, (struct pipeline){.start = change_quota}, &change);
}

static const struct command clear_command = {
    .name = "clear",
    .summary = "Remove directories' limits",
    .example = "cairn fs quota clear /home/ada",
    .options = OPTIONS({"names", OPTION_NAMES, NULL, 0, "Only the limit on names", 0},
                       {"bytes", OPTION_BYTES, NULL, 0, "Only the limit on bytes", 0}),
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_clear,
};

static json_t *limit_json(bool is_limited, uint64_t limit)
{
    return is_limited ? output_count(limit) : json_null();
}

static void print_use(uint64_t used, bool is_limited, uint64_t limit, bool human, const char *unit)
{
    struct size_text limit_text = output_size(limit, human);

    printf("%s of %s %s\t", output_size(used, human).text,
           is_limited ? limit_text.text : "unlimited", unit);
}

static int show_quota(struct invocation *invocation, const char *path, const void *unused,
                      struct cairn_error *err)
{
    struct cairn_totals totals;
    const struct cairn_quota *quota = &totals.quota;

    (void)unused;
    TRY(cairn_usage(invocation->client, &(struct cairn_usage_request){path}, &totals, err));
    uint64_t names = totals.files + totals.directories;
    if (invocation->options.json) {
        output_json(json_pack("{ss so so so so}", "path", path, "names", output_count(names),
                              "names_limit", limit_json(quota->has_names, quota->names), "bytes",
                              output_count(totals.space), "bytes_limit",
                              limit_json(quota->has_bytes, quota->bytes)));
        return 0;
    }
    print_use(names, quota->has_names, quota->names, false, "names");
    print_use(totals.space, quota->has_bytes, quota->bytes, invocation_has(invocation, 'h'),
              "bytes");
    output_name(path, invocation->to_terminal);
    putchar('\n');
    return 0;
}

static const struct command get_command = {
    .name = "get",
    .summary = "Show directories' limits, and how much of them is used",
    .details = "Each directory above may have limits of its own.",
    .example = "cairn fs quota get -h '/home/*'",
    .options = OPTIONS({"human-readable", 'h', NULL, 0, "Sizes such as 1.5K and 12M", 0}),
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .each = show_quota,
};

const struct command quota_command = {
    .name = "quota",
    .summary = "Limit a directory's names and bytes",
    .example = "cairn fs quota set /home/ada --names 100000 --bytes 10G",
    .subcommands = SUBCOMMANDS(&set_command, &clear_command, &get_command),
};
