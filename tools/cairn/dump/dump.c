/* `cairn admin dump`. */
#include "tools/cairn/dump/dump.h"
#include "base/text.h"
#include "server/checkpoint/image.h"
#include "server/editlog/segment.h"
#include "tools/cairn/commands.h"

enum {
    OPTION_FORMAT = 1,
};

/* By its contents, or if their start is damaged by its name. */
static int dump(const char *path, struct records *records, struct cairn_error *err)
{
    const char *suffix = strrchr(path, '.');
    struct image_reader image;
    struct segment_reader segment;

    (void)image_reader_open(&image, path, err);
    int rc = segment_open_path(&segment, path, err);
    bool is_image = image.header.file_bytes > 0;
    bool is_segment = segment.segment.serial > 0;
    bool is_readable = file_is_open(&segment.file) && rc != CAIRN_IO;
    image_reader_close(&image);
    segment_close(&segment);

    if (!is_readable)
        return rc;
    if (is_image || (!is_segment && suffix != NULL && strcmp(suffix, ".image") == 0))
        return dump_image(path, records, err);
    if (is_segment || (suffix != NULL && strcmp(suffix, ".log") == 0))
        return dump_segment(path, records, err);
    return error_set(err, CAIRN_INVALID_ARGUMENT,
                     "%s is neither an image (images/*.image) nor a segment (log/*.log)", path);
}

static int run_dump(struct invocation *invocation)
{
    const char *format = invocation->given[OPTION_FORMAT];
    struct records records = {.out = stdout, .to_terminal = invocation->to_terminal};
    struct cairn_error err;

    if (format != NULL && strcmp(format, "csv") == 0)
        records.format = RECORDS_CSV;
    else if (format != NULL && strcmp(format, "json") != 0)
        return report(EXIT_USAGE, "--format takes json or csv, not %s", QUOTED_STRING(format));
    if (records.format == RECORDS_CSV && invocation->options.json)
        return report(EXIT_USAGE, "give --json or --format csv, not both");
    int rc = dump(invocation->operands[0], &records, &err);
    records_free(&records);
    return rc == 0 ? 0 : report(EXIT_REFUSED, "%s", err.message);
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Print an image or a segment of the log, offline",
    .details = "An image gives a row for each inode, and a segment one for each change. FILE is "
               "from a data directory or a backup. Damage is reported after all that can be "
               "printed. An image needs room for its rows in $TMPDIR, or else /var/tmp.",
    .example = "cairn admin dump /backup/images/00000000000000004711.image --format csv",
    .options =
        OPTIONS({"format", OPTION_FORMAT, "FORMAT", 0, "json (JSON Lines; the default) or csv", 0},
                JSON_OPTION("The same as --format json")),
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .is_local = true,
    .run = run_dump,
};
