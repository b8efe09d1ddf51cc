/* `cairn fs mkdir`, `touch` and `ln`. */
#include "base/clock.h"
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/cairn/fs/fs.h"

static int make_directory(struct invocation *invocation, const char *path, const void *attributes,
                          struct cairn_error *err)
{
    const struct cairn_mkdir_request request = {
        .path = path,
        .parents = invocation_has(invocation, 'p'),
        .attributes = *(const struct cairn_attributes *)attributes,
        .exclusive = !invocation_has(invocation, 'p'),
    };
    struct cairn_written written;

    int rc = cairn_mkdir(invocation->client, &request, &written, err);
    return fs_finish_write(invocation, path, rc, &written);
}

static int run_mkdir(struct invocation *invocation)
{
    const char *mode = invocation->given['m'];
    struct cairn_attributes attributes = {
        .has_mode = mode != NULL, .mode = 0777, .has_umask = mode == NULL, .umask = fs_umask()};
    struct cairn_error err;

    if (mode != NULL && fs_change_mode(mode, true, &attributes.mode, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    return invocation_for_each(invocation, make_directory, &attributes);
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

static int set_times(const struct invocation *invocation, const char *path,
                     const struct cairn_attributes *times, struct cairn_error *err)
{
    const struct cairn_set_attributes_request request = {path, *times};
    struct cairn_written written;

    int rc = cairn_set_attributes(invocation->client, &request, &written, err);
    return fs_finish_write(invocation, path, rc, &written);
}

static int touch(struct invocation *invocation, const char *path, const void *context,
                 struct cairn_error *err)
{
    const struct cairn_attributes *times = context;
    struct cairn_create_request request = {.path = path, .attributes = *times};
    struct cairn_written written;

    if (invocation_has(invocation, 'c')) {
        int rc = set_times(invocation, path, times, err);
        return rc == CAIRN_NOT_FOUND ? 0 : rc;
    }
    if (fs_ends_in_slash(path))
        return set_times(invocation, path, times, err);
    request.attributes.has_umask = true;
    request.attributes.umask = fs_umask();
    int rc = cairn_create(invocation->client, &request, &written, err);
    if (rc != CAIRN_EXISTS && rc != CAIRN_DENIED)
        return fs_finish_write(invocation, path, rc, &written);

    /* A file can be the caller's to touch in a directory that is not theirs to write. */
    struct cairn_error refusal = *err;
    if (set_times(invocation, path, times, err) == 0)
        return 0;
    if (err->code == CAIRN_NOT_FOUND)
        *err = refusal;
    return (int)err->code;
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
    return invocation_for_each(invocation, touch, &times);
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

static int link_to(struct invocation *invocation, const char *target, const void *destination,
                   struct cairn_error *err)
{
    struct buffer storage = {0};
    const struct cairn_symlink_request request = {
        .path = fs_destination_of(destination, target, &storage),
        .attributes = {.has_umask = true, .umask = 0},
        .overwrite = invocation_has(invocation, 'f'),
        .target = target,
    };
    struct cairn_written written;
    int rc = cairn_symlink(invocation->client, &request, &written, err);

    if (rc == 0)
        fs_print_written(invocation, request.path, &written);
    buffer_free(&storage);
    return rc;
}

static int run_ln(struct invocation *invocation)
{
    if (!invocation_has(invocation, 's'))
        return report(EXIT_USAGE, "Cairn has no hard links; add -s to make a symlink");
    return fs_for_each_source(invocation, link_to);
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
