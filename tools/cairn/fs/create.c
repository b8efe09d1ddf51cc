/* `cairn fs mkdir`, `touch` and `ln`. */
#include "base/clock.h"
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/fs.h"

static void make_directory(struct invocation *invocation, struct item *item, const void *attributes)
{
    const struct cairn_mkdir_request request = {
        .path = item->path,
        .parents = invocation_has(invocation, 'p'),
        .attributes = *(const struct cairn_attributes *)attributes,
        .exclusive = !invocation_has(invocation, 'p'),
    };

    cairn_mkdir_async(invocation->client, &request, item, item_written);
}

static int run_mkdir(struct invocation *invocation)
{
    const char *mode = invocation->given['m'];
    struct cairn_attributes attributes = {
        .has_mode = mode != NULL, .mode = 0777, .has_umask = mode == NULL, .umask = fs_umask()};
    struct cairn_error err;

    if (mode != NULL && fs_change_mode(mode, true, &attributes.mode, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    return pipeline_run(invocation, (struct pipeline){.start = make_directory}, &attributes);
}

const struct command mkdir_command = {
    .name = "mkdir",
    .summary = "Make directories",
    .example = "cairn fs mkdir -p /data/logs/2024",
    .options = OPTIONS(
        {"parents", 'p', NULL, 0, "Make missing parents, and accept a directory that exists", 0},
        {"mode", 'm', "MODE", 0,
         "As in chmod (default 777 less the umask); new parents get it plus u+wx", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .run = run_mkdir,
};

struct touch {
    struct cairn_attributes times;
    struct cairn_attributes of_new; /* The same, with the umask. */
};

static bool is_to_create(const struct invocation *invocation, const struct item *item)
{
    return item->inode == NULL && !invocation_has(invocation, 'c') && !fs_ends_in_slash(item->path);
}

static void start_touch(struct invocation *invocation, struct item *item, const void *context)
{
    const struct touch *touch = context;
    const struct cairn_create_request creation = {.path = item->path, .attributes = touch->of_new};
    const struct cairn_set_attributes_request change = {item->path, touch->times};

    if (is_to_create(invocation, item))
        cairn_create_async(invocation->client, &creation, item, item_written);
    else
        cairn_set_attributes_async(invocation->client, &change, item, item_written);
}

static int finish_touch(struct invocation *invocation, struct item *item, const void *context)
{
    const struct touch *touch = context;
    const struct cairn_set_attributes_request change = {item->path, touch->times};
    enum cairn_code code = item->err.code;
    struct cairn_error err;

    if (code == CAIRN_NOT_FOUND && invocation_has(invocation, 'c'))
        return 0;
    /* A file can be the caller's to touch in a directory that is not theirs to write. */
    if (is_to_create(invocation, item) && (code == CAIRN_EXISTS || code == CAIRN_DENIED) &&
        cairn_set_attributes(invocation->client, &change, &item->written, &err) != CAIRN_NOT_FOUND)
        item->err = err;
    return item_finish_write(invocation, item);
}

static int run_touch(struct invocation *invocation)
{
    const char *date = invocation->given['d'];
    const char *digits = invocation->given['t'];
    uint64_t time_ms = clock_wall_ms();

    if (date != NULL && digits != NULL)
        return report(EXIT_USAGE, "give -d or -t, not both");
    if (date != NULL && !timestamp_parse_date(date, &time_ms))
        return report(EXIT_USAGE,
                      "%s is not a time from 1970 on, written like 2024-05-01, "
                      "2024-05-01T12:30:15+02:00 or @1714559415",
                      QUOTED_STRING(date));
    if (digits != NULL && !timestamp_parse_digits(digits, &time_ms))
        return report(EXIT_USAGE, "%s is not a time from 1970 on, written [[CC]YY]MMDDhhmm[.ss]",
                      QUOTED_STRING(digits));

    const struct cairn_attributes times = {
        .has_mtime = invocation_has(invocation, 'm') || !invocation_has(invocation, 'a'),
        .has_atime = invocation_has(invocation, 'a') || !invocation_has(invocation, 'm'),
        .mtime_ms = time_ms,
        .atime_ms = time_ms,
    };
    struct touch touch = {times, times};
    touch.of_new.has_umask = true;
    touch.of_new.umask = fs_umask();
    /* What exists is found first, or its times would be set after the later operands' writes. */
    bool stats = invocation->operand_count > 1 && !invocation_has(invocation, 'c');
    return pipeline_run(invocation, (struct pipeline){stats, start_touch, finish_touch}, &touch);
}

const struct command touch_command = {
    .name = "touch",
    .summary = "Create empty files, or set the times of what exists",
    .example = "cairn fs touch -d '2024-05-01 12:30' /data/logs/_SUCCESS",
    .options = OPTIONS({NULL, 'a', NULL, 0, "Set only the access time", 0},
                       {NULL, 'm', NULL, 0, "Set only the modification time", 0},
                       {"no-create", 'c', NULL, 0, "Skip paths that do not exist", 0},
                       {"date", 'd', "TIME", 0,
                        "Not now, but YYYY-MM-DD[ hh:mm[:ss[.fff]][ ZONE]] or @SECONDS", 0},
                       {NULL, 't', "STAMP", 0, "Not now, but [[CC]YY]MMDDhhmm[.ss]", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_touch,
};

static void link_to(struct invocation *invocation, struct item *item, const void *destination)
{
    item->path = fs_destination_of(destination, item->operand, &item->storage);
    const struct cairn_symlink_request request = {
        .path = item->path,
        .attributes = {.has_umask = true, .umask = 0},
        .overwrite = invocation_has(invocation, 'f'),
        .target = item->operand,
    };

    cairn_symlink_async(invocation->client, &request, item, item_written);
}

static int run_ln(struct invocation *invocation)
{
    if (!invocation_has(invocation, 's'))
        return report(EXIT_USAGE, "Cairn has no hard links; add -s to make a symlink");
    return fs_for_each_source(invocation, (struct pipeline){.start = link_to});
}

const struct command ln_command = {
    .name = "ln",
    .summary = "Make symlinks",
    .details = "If PATH is a directory, the links go into it. A target is any text.",
    .example = "cairn fs ln -s 2024 /data/logs/latest",
    .options = OPTIONS({"symbolic", 's', NULL, 0, "Required: there are no hard links", 0},
                       {"force", 'f', NULL, 0, "Replace a file or symlink that is there", 0},
                       {"no-target-directory", 'T', NULL, 0, "PATH is the link itself", 0}),
    .operands = "TARGET... PATH",
    .min_operands = 2,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .run = run_ln,
};
