#include "tools/cairn/operands.h"

#include "base/text.h"
#include "tools/cairn/command.h"

enum operand_kind operands_kind(struct operand_kinds kinds, size_t index, size_t count)
{
    if (index == 0 && kinds.first != 0)
        return kinds.first;
    if (index + 1 == count && kinds.last != 0)
        return kinds.last;
    return kinds.rest != 0 ? kinds.rest : OPERAND_WORD;
}

bool operands_name_paths(struct operand_kinds kinds)
{
    return kinds.first >= OPERAND_NEW_PATH || kinds.rest >= OPERAND_NEW_PATH;
}

static int expand(struct cairn *client, const char *operand, enum operand_kind kind,
                  struct paths *expanded, struct cairn_error *err)
{
    size_t before = expanded->count;

    if (kind < OPERAND_ONE_PATH) {
        paths_add(expanded, operand);
        return 0;
    }
    TRY(glob_expand(client, operand, expanded, err));
    if (kind == OPERAND_ONE_PATH && expanded->count > before + 1)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s matches %zu paths, and must match one",
                         QUOTED_STRING(operand), expanded->count - before);
    return 0;
}

int operands_expand(struct invocation *invocation, struct operand_kinds kinds)
{
    struct paths expanded = {0};
    struct cairn_error err;
    int rc = 0;

    if (invocation_has(invocation, OPTION_LITERAL))
        return 0;
    for (size_t i = 0; i < invocation->operand_count && rc == 0; i++)
        rc = expand(invocation->client, invocation->operands[i],
                    operands_kind(kinds, i, invocation->operand_count), &expanded, &err);
    paths_free(&invocation->expanded);
    invocation->expanded = expanded;
    invocation->operands = expanded.items;
    invocation->operand_count = expanded.count;
    return rc == 0 ? 0 : report_error(&err);
}
