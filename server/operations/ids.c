#include "server/operations/ids.h"

#include "base/text.h"

bool id_parse(struct bytes text, uuid_t id)
{
    const char *start = (const char *)text.data;

    return text.size == UUID_STR_LEN - 1 && uuid_parse_range(start, start + text.size, id) == 0;
}

int id_parse_cluster(ProtobufCBinaryData text, uuid_t id, struct cairn_error *err)
{
    uuid_clear(id);
    if (text.len > 0 && !id_parse(from_pb(text), id))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not a cluster's id",
                         QUOTED(from_pb(text)));
    return 0;
}

ProtobufCBinaryData id_text(const uuid_t id, struct arena *arena)
{
    char *text = arena_alloc(arena, UUID_STR_LEN);

    uuid_unparse_lower(id, text);
    return string_to_pb(text);
}
