/* The schemas that the build embeds, and the names that they declare. */
#ifndef SERVER_RPC_REFLECTION_INDEX_H
#define SERVER_RPC_REFLECTION_INDEX_H

#include "base/arena.h"

enum declaration_kind {
    DECLARATION_FILE = 1 << 0,
    DECLARATION_SERVICE = 1 << 1,
    DECLARATION_MESSAGE = 1 << 2,
    DECLARATION_OTHER = 1 << 3, /* A method, a field, a oneof or an enum. */
    DECLARATION_SYMBOL = DECLARATION_SERVICE | DECLARATION_MESSAGE | DECLARATION_OTHER,
};

struct declaration {
    enum declaration_kind kind;
    struct bytes name; /* A file's path, or a symbol's full name. */
    struct bytes file; /* A packed FileDescriptorProto. None imports another. */
};

struct reflection_index {
    struct declaration *declarations;
    size_t count;
    size_t capacity;
    struct arena arena;
};

void reflection_index_init(struct reflection_index *index);
void reflection_index_free(struct reflection_index *index);

/* NULL if nothing of one of these kinds has the name. */
const struct declaration *reflection_index_find(const struct reflection_index *index,
                                                enum declaration_kind kinds, struct bytes name);

#endif
