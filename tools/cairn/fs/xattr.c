/* `cairn fs getfattr` and `setfattr`. */
#include <stdlib.h>

#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/cairn/fs/fs.h"
#include "tools/cairn/fs/walk.h"
#include "tools/common/output.h"

enum {
    OPTION_ONLY_VALUES = 1,
    OPTION_CREATE,
    OPTION_REPLACE
};

static void print_xattr(const struct invocation *invocation, const char *path,
                        const struct cairn_xattr *xattr, enum encoding encoding)
{
    struct bytes value = bytes_of(xattr->value, xattr->size);

    if (invocation->options.json) {
        output_json(
            escapes_with_value(json_pack("{ss ss}", "path", path, "name", xattr->name), value));
    } else if (!invocation_has(invocation, OPTION_ONLY_VALUES)) {
        escapes_print(stdout, bytes_of_string(xattr->name), "=");
        if (invocation_has(invocation, 'd') || invocation_has(invocation, 'n')) {
            putchar('=');
            escapes_print_value(stdout, value, encoding);
        }
        putchar('\n');
    } else if (invocation->to_terminal) {
        escapes_print(stdout, value, "");
    } else {
        fwrite(value.data, 1, value.size, stdout);
    }
}

static int show_xattrs(struct invocation *invocation, const char *path, const void *encoding,
                       struct cairn_error *err)
{
    const struct cairn_get_xattrs_request request = {path, invocation->given['n']};
    struct cairn_xattrs *found = NULL;

    TRY(cairn_get_xattrs(invocation->client, &request, &found, err));
    bool is_framed = found->count > 0 && !invocation->options.json &&
                     !invocation_has(invocation, OPTION_ONLY_VALUES);
    if (is_framed)
        escapes_print_comment(stdout, "file", path);
    for (size_t i = 0; i < found->count; i++)
        print_xattr(invocation, path, &found->xattrs[i], *(const enum encoding *)encoding);
    if (is_framed)
        putchar('\n');
    cairn_free(found);
    return 0;
}

static int run_getfattr(struct invocation *invocation)
{
    static const char *const names[] = {
        [ENCODING_TEXT] = "text", [ENCODING_HEX] = "hex", [ENCODING_BASE64] = "base64"};
    const char *name = invocation->given['e'];
    enum encoding encoding = ENCODING_FITTING;

    for (enum encoding known = ENCODING_TEXT; name != NULL && known < COUNT_OF(names); known++)
        if (strcmp(name, names[known]) == 0)
            encoding = known;
    if (name != NULL && encoding == ENCODING_FITTING)
        return report(EXIT_USAGE, "-e takes text, hex or base64, not %s", QUOTED_STRING(name));
    if (invocation_has(invocation, 'n') && *invocation->given['n'] == '\0')
        return report(EXIT_USAGE, "the attribute's name is empty");
    return walk_operands(invocation, show_xattrs, &encoding);
}

const struct command getfattr_command = {
    .name = "getfattr",
    .summary = "Show extended attributes",
    .details = "With neither -n nor -d, it lists their names. A value that is not text is shown in "
               "base64, after 0s.",
    .example = "cairn fs getfattr -d /data/logs",
    .options = OPTIONS({"name", 'n', "NAME", 0, "Show this attribute's value", 0},
                       {"dump", 'd', NULL, 0, "Show all values", 0},
                       {"encoding", 'e', "ENCODING", 0, "text, hex or base64", 0},
                       {"only-values", OPTION_ONLY_VALUES, NULL, 0, "Just the values' bytes", 0},
                       {"recursive", 'R', NULL, 0, "Show all that is below too", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_getfattr,
};

static void set_xattr(struct invocation *invocation, struct item *item, const void *context)
{
    const struct buffer *value = context;
    const struct cairn_set_xattr_request request = {
        .path = item->path,
        .name = invocation->given['n'],
        .value = value->data,
        .size = value->size,
        .only_create = invocation_has(invocation, OPTION_CREATE),
        .only_replace = invocation_has(invocation, OPTION_REPLACE),
    };

    cairn_set_xattr_async(invocation->client, &request, item, item_written);
}

static void remove_xattr(struct invocation *invocation, struct item *item, const void *name)
{
    const struct cairn_remove_xattr_request request = {item->path, name};

    cairn_remove_xattr_async(invocation->client, &request, item, item_written);
}

static int run_setfattr(struct invocation *invocation)
{
    const char *text = invocation->given['v'];
    const char *removed = invocation->given['x'];
    struct buffer value = {0};

    if (invocation_has(invocation, 'n') == (removed != NULL) || (removed != NULL && text != NULL))
        return report(EXIT_USAGE, "give either -n NAME [-v VALUE] or -x NAME");
    if (removed != NULL)
        return pipeline_run(invocation, (struct pipeline){.start = remove_xattr}, removed);

    int status = text == NULL || escapes_parse_value(&value, text)
                     ? pipeline_run(invocation, (struct pipeline){.start = set_xattr}, &value)
                     : report(EXIT_USAGE,
                              "%s is not well-formed hex (0x) or base64 (0s); to store it as text, "
                              "put double quotes inside the argument",
                              QUOTED_STRING(text));
    buffer_free(&value);
    return status;
}

const struct command setfattr_command = {
    .name = "setfattr",
    .summary = "Set or remove an extended attribute",
    .details = "NAME starts with \"user.\", or for the superuser with \"trusted.\". VALUE is text, "
               "in which \\ooo is a byte in octal; or hex after 0x; or base64 after 0s.",
    .example = "cairn fs setfattr -n user.origin -v crawler /data/logs",
    .options = OPTIONS({"name", 'n', "NAME", 0, "Set this attribute", 0},
                       {"value", 'v', "VALUE", 0, "Its value; empty by default", 0},
                       {"create", OPTION_CREATE, NULL, 0, "Fail if it is there", 0},
                       {"replace", OPTION_REPLACE, NULL, 0, "Fail unless it is there", 0},
                       {"remove", 'x', "NAME", 0, "Remove this attribute", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_setfattr,
};
