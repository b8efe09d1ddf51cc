/* `cairn fs batch`: a file of JSON Lines as one transaction. */
#include <stdlib.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/fs/fs.h"
#include "tools/cairn/fs/step_json.h"
#include "tools/common/output.h"

struct batch {
    struct cairn_step steps[CAIRN_MAX_STEPS];
    size_t lines[CAIRN_MAX_STEPS]; /* Where each step stands in the file. */
    size_t count;
    struct arena arena;
    mode_t mask;
};

static int add_line(struct batch *batch, struct bytes line, size_t number, struct cairn_error *err)
{
    /* On any line, since `cat` may have joined several files. */
    line = text_skip_byte_order_mark(line);
    if (text_trim(line).size == 0)
        return 0;
    if (batch->count == CAIRN_MAX_STEPS)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "a transaction has at most %d steps",
                         CAIRN_MAX_STEPS);
    batch->lines[batch->count] = number;
    return step_parse(line, batch->mask, &batch->steps[batch->count++], &batch->arena, err);
}

static int read_batch(struct batch *batch, FILE *file, struct cairn_error *err)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t size = 0;
    int rc = 0;

    for (size_t number = 1; rc == 0 && (size = getline(&line, &capacity, file)) >= 0; number++)
        if (add_line(batch, bytes_of(line, (size_t)size), number, err) != 0)
            rc = error_wrap(err, "line %zu", number);
    if (rc == 0 && !feof(file))
        rc = error_from_errno(err, "cannot read it");
    else if (rc == 0 && batch->count == 0)
        rc = error_set(err, CAIRN_INVALID_ARGUMENT, "there are no steps");
    free(line);
    return rc;
}

static int commit(const struct invocation *invocation, const struct batch *batch)
{
    const struct cairn_transact_request request = {batch->steps, batch->count};
    struct cairn_written written;
    struct cairn_error err;

    if (cairn_transact(invocation->client, &request, &written, &err) != 0) {
        if (err.step >= 1 && err.step <= batch->count)
            error_wrap(&err, "line %zu", batch->lines[err.step - 1]);
        return report_error(&err);
    }
    if (invocation->options.json)
        output_json(json_pack("{so so}", "steps", output_count(batch->count), "txid",
                              output_count(written.txid)));
    return 0;
}

static int run_batch(struct invocation *invocation)
{
    const char *name = invocation->operands[0];
    bool is_stdin = strcmp(name, "-") == 0;
    FILE *file = is_stdin ? stdin : fopen(name, "re");
    struct cairn_error err;
    int status = 0;

    if (file == NULL) {
        error_from_errno(&err, "cannot open %s", QUOTED_STRING(name));
        return report_error(&err);
    }
    struct batch *batch = must_calloc(1, sizeof *batch);
    batch->mask = fs_umask();
    if (read_batch(batch, file, &err) == 0)
        status = commit(invocation, batch);
    else
        status = report(err.code == CAIRN_INVALID_ARGUMENT ? EXIT_USAGE : EXIT_REFUSED, "%s: %s",
                        is_stdin ? "standard input" : QUOTED_STRING(name), err.message);
    if (!is_stdin)
        fclose(file);
    arena_free(&batch->arena);
    free(batch);
    return status;
}

const struct command batch_command = {
    .name = "batch",
    .summary = "Run many changes as one transaction",
    .details = "FILE, or - for standard input, has a JSON object on each line: up to 10,000 steps. "
               "Each sees those before it, and all take effect or none. The ops and their keys:\n"
               "  exists, absent  path\n"
               "  unchanged       path txid\n"
               "  mkdir           path [parents exclusive ATTRIBUTES]\n"
               "  create          path [parents overwrite length content ATTRIBUTES]\n"
               "  symlink         path target [parents overwrite ATTRIBUTES]\n"
               "  rename          source destination [overwrite]\n"
               "  delete          path [recursive purge only_directory only_file]\n"
               "  undelete        path [destination id]\n"
               "  set_attributes  path [ATTRIBUTES]\n"
               "  set_acl         path action [entries]\n"
               "  set_xattr       path name [value value_base64 only_create only_replace]\n"
               "  remove_xattr    path name\n"
               "  set_quota       path [names bytes clear_names clear_bytes]\n"
               "  close           lease length [content]\n"
               "  truncate        path length [content]\n"
               "ATTRIBUTES are mode (such as \"0644\"), owner, group, mtime_ms and atime_ms. An "
               "action is replace, modify, remove, remove_default or remove_all, and entries are "
               "written as for setfacl.",
    .example = "echo '{\"op\": \"mkdir\", \"path\": \"/data\"}' | cairn fs batch -",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .kinds = {.first = OPERAND_LOCAL},
    .run = run_batch,
};
