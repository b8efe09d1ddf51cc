/* `cairn fs open`, `renew`, `close`, `recover` and `truncate`: a file's one writer. */
#include <inttypes.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/formats/lease_text.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

enum {
    OPTION_HOLDER = 1,
    OPTION_CONTENT,
    OPTION_FORCE
};

#define CONTENT_OPTION                                                                     \
    {                                                                                      \
        "content", OPTION_CONTENT, "TEXT", 0, "Where the bytes are kept, such as a URL", 0 \
    }

static void print_lease(const struct invocation *invocation, const char *path, const char *holder,
                        const struct cairn_written *opened)
{
    char *text = lease_format(&(struct lease){opened->inode_id, opened->txid, holder});

    if (invocation->options.json) {
        output_json(json_pack("{ss ss so so ss so}", "path", path, "lease", text, "id",
                              output_count(opened->inode_id), "txid", output_count(opened->txid),
                              "holder", holder, "length", output_count(opened->length)));
    } else {
        output_name(text, invocation->to_terminal);
        putchar('\n');
    }
    free(text);
}

static int open_file(struct invocation *invocation, const char *path, const void *holder,
                     struct cairn_error *err)
{
    const struct cairn_append_request append = {path, holder};
    const struct cairn_create_request create = {
        .path = path,
        .parents = invocation_has(invocation, 'p'),
        .attributes = {.has_umask = true, .umask = fs_umask()},
        .overwrite = invocation_has(invocation, 'f'),
        .holder = holder,
    };
    struct cairn_written opened;

    TRY(invocation_has(invocation, 'a') ? cairn_append(invocation->client, &append, &opened, err)
                                        : cairn_create(invocation->client, &create, &opened, err));
    print_lease(invocation, path, holder, &opened);
    return 0;
}

static int run_open(struct invocation *invocation)
{
    const char *holder = invocation->given[OPTION_HOLDER];
    char fresh[UUID_STR_LEN];
    uuid_t id;

    TRY(invocation_refuse_empty_options(invocation));
    if (invocation_has(invocation, 'a')) {
        if (invocation_has(invocation, 'p') || invocation_has(invocation, 'f'))
            return report(EXIT_USAGE, "-p and -f are for a new file, and do not go with -a");
        TRY(operands_expand(invocation, (struct operand_kinds){.rest = OPERAND_ONE_PATH}));
    }
    uuid_generate_random(id);
    uuid_unparse(id, fresh);
    return invocation_for_each(invocation, open_file, holder != NULL ? holder : fresh);
}

const struct command open_command = {
    .name = "open",
    .summary = "Open a file for writing, and print its lease",
    .details = "A file has one writer. Renew the lease within the cluster's soft limit, 60 s by "
               "default, or another writer may take it.",
    .example = "lease=$(cairn fs open /data/part-0)\n"
               "  cairn fs close \"$lease\" --size 12M --content s3://bucket/part-0",
    .options =
        OPTIONS({"append", 'a', NULL, 0, "Open a file that exists, not a new one", 0},
                {"force", 'f', NULL, 0, "Replace a file that is there", 0},
                {"parents", 'p', NULL, 0, "Make missing parents", 0},
                {"holder", OPTION_HOLDER, "NAME", 0, "The writer; by default a new UUID", 0}),
    .operands = "PATH",
    .min_operands = 1,
    .max_operands = 1,
    .kinds = {.rest = OPERAND_NEW_PATH},
    .run = run_open,
};

/* A lease follows its file through renames, so only the id is known. The caller frees it. */
static char *path_of(const struct lease *lease)
{
    return must_format("/.reserved/.inodes/%" PRIu64, lease->inode_id);
}

static int renew(struct invocation *invocation, const char *path, const void *lease,
                 struct cairn_error *err)
{
    const struct cairn_renew_lease_request request = {((const struct lease *)lease)->holder};
    struct cairn_written written;

    TRY(cairn_renew_lease(invocation->client, &request, &written, err));
    written.inode_id = ((const struct lease *)lease)->inode_id;
    fs_print_written(invocation, path, &written);
    return 0;
}

/* Calls `use` with the path and the `struct lease` that the operand names. */
static int with_lease(struct invocation *invocation, operand_fn *use)
{
    struct cairn_error err;
    struct lease lease;

    if (lease_parse(invocation->operands[0], &lease, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    char *path = path_of(&lease);
    int status = use(invocation, path, &lease, &err) == 0 ? 0 : report_error(&err);
    free(path);
    return status;
}

static int run_renew(struct invocation *invocation)
{
    return with_lease(invocation, renew);
}

const struct command renew_command = {
    .name = "renew",
    .summary = "Renew a lease, and all others of its holder",
    .example = "cairn fs renew \"$lease\"",
    .operands = "LEASE",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_renew,
};

static int final_length(const struct invocation *invocation, const char *path, uint64_t *length,
                        struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;

    if (invocation_has(invocation, 's')) {
        *length = options_size(invocation->parser, "--size", invocation->given['s']);
        return 0;
    }
    TRY(fs_stat(invocation, path, &inode, err));
    *length = inode->length;
    cairn_free(inode);
    return 0;
}

static int close_file(struct invocation *invocation, const char *path, const void *context,
                      struct cairn_error *err)
{
    const struct lease *lease = context;
    struct cairn_close_file_request request = {.inode_id = lease->inode_id,
                                               .lease_txid = lease->txid,
                                               .content = invocation->given[OPTION_CONTENT]};
    struct cairn_written written;

    TRY(final_length(invocation, path, &request.length, err));
    int rc = cairn_close_file(invocation->client, &request, &written, err);
    return fs_finish_write(invocation, path, rc, &written);
}

static int run_close(struct invocation *invocation)
{
    return with_lease(invocation, close_file);
}

const struct command close_command = {
    .name = "close",
    .summary = "End a lease, and record what was written",
    .details =
        "What is not given stays as it is. If a quota refuses the size, the file stays open.",
    .example = "cairn fs close \"$lease\" --size 12M --content s3://bucket/part-0",
    .options = OPTIONS({"size", 's', "SIZE", 0, "The file's whole length, no less than before", 0},
                       CONTENT_OPTION),
    .operands = "LEASE",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_close,
};

static void recover(struct invocation *invocation, struct item *item, const void *unused)
{
    const struct cairn_recover_lease_request request = {item->path,
                                                        invocation_has(invocation, OPTION_FORCE)};

    (void)unused;
    cairn_recover_lease_async(invocation->client, &request, item, item_written);
}

const struct command recover_command = {
    .name = "recover",
    .summary = "End another writer's lease at once",
    .details = "The file stays as it is, and that writer's close is refused. A file with a block "
               "open is closed once its DataNodes agree on the length. If no live DataNode has "
               "that block it stays open, unless --force gives up what was written beyond the "
               "length that the cluster knows.",
    .example = "cairn fs recover /data/part-0",
    .options =
        OPTIONS({"force", OPTION_FORCE, NULL, 0, "Close it even if its open block is missing", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .pipeline = &(const struct pipeline){.start = recover},
};

static void truncate_file(struct invocation *invocation, struct item *item, const void *length)
{
    const struct cairn_truncate_request request = {item->path, *(const uint64_t *)length,
                                                   invocation->given[OPTION_CONTENT]};

    cairn_truncate_async(invocation->client, &request, item, item_written);
}

static int run_truncate(struct invocation *invocation)
{
    if (!invocation_has(invocation, 's'))
        return report(EXIT_USAGE, "give the new length, as in -s 0 or -s 4K");
    uint64_t length = options_size(invocation->parser, "--size", invocation->given['s']);
    return pipeline_run(invocation, (struct pipeline){.start = truncate_file}, &length);
}

const struct command truncate_command = {
    .name = "truncate",
    .summary = "Shorten files",
    .example = "cairn fs truncate -s 4K /data/part-0",
    .options = OPTIONS({"size", 's', "SIZE", 0, "The new length", 0}, CONTENT_OPTION),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_truncate,
};
