/* What a command's operands stand for, which decides how they are expanded and completed. */
#ifndef TOOLS_CAIRN_OPERANDS_H
#define TOOLS_CAIRN_OPERANDS_H

#include "tools/cairn/glob.h"

enum operand_kind {
    OPERAND_WORD = 1,
    OPERAND_LOCAL,    /* A file on this host. */
    OPERAND_NEW_PATH, /* It need not exist, so it is never a pattern. */
    OPERAND_ONE_PATH, /* It may be a pattern with one match. */
    OPERAND_PATHS,    /* It may be a pattern. */
};

/* A `first` or `last` that is left out is like the rest. A `rest` that is left out is words. */
struct operand_kinds {
    enum operand_kind first;
    enum operand_kind rest;
    enum operand_kind last;
};

enum operand_kind operands_kind(struct operand_kinds kinds, size_t index, size_t count);

/* Is any of them a path in the cluster? */
bool operands_name_paths(struct operand_kinds kinds);

struct invocation;

/* Replaces each pattern with its matches, unless --literal is given. As in a shell, that is done
 * before the command acts on any. Returns 0, or reports a failure and returns the exit status. */
int operands_expand(struct invocation *invocation, struct operand_kinds kinds);

#endif
