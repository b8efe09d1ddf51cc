#include "server/hadoop/gathering.h"

#include "server/hadoop/exceptions.h"

struct gathering {
    struct buffer packed;
    size_t count;
    ProtobufCMessageUnknownField field;
};

static void release(struct hadoop_call *call)
{
    buffer_free(&((struct gathering *)call->state)->packed);
}

static struct gathering *begin(struct hadoop_call *call, ProtobufCMessage *list)
{
    const ProtobufCFieldDescriptor *last =
        &list->descriptor->fields[list->descriptor->n_fields - 1];
    struct gathering *gathering = call->state = ARENA_NEW(&call->arena, struct gathering);

    CHECK(last->label == PROTOBUF_C_LABEL_REPEATED);
    *gathering = (struct gathering){.field.tag = last->id};
    call->release = release;
    list->unknown_fields = &gathering->field;
    list->n_unknown_fields = 1;
    return gathering;
}

int hadoop_gather(struct hadoop_call *call, ProtobufCMessage *list, const ProtobufCMessage *entry)
{
    struct gathering *gathering = call->state != NULL ? call->state : begin(call, list);

    message_pack_field(&gathering->packed, gathering->field.tag, entry);
    gathering->field = message_as_unknown(buffer_bytes(&gathering->packed));

    size_t bytes = gathering->packed.size + call->arena.used;
    if (++gathering->count > GATHERING_MAX_ENTRIES || bytes > GATHERING_MAX_BYTES)
        return hadoop_throw(call, IO_EXCEPTION,
                            "%s: the answer would have over %d entries or %zu MiB; `cairn fs` has "
                            "no such limit",
                            call->method->name, GATHERING_MAX_ENTRIES, GATHERING_MAX_BYTES / MIB);
    return hadoop_hold(call, bytes);
}
