#include "server/hadoop/rows.h"

#include "base/text.h"
#include "server/operations/path.h"

int hadoop_ask_stat(struct hadoop_call *call, ProtobufCBinaryData path, uint32_t rights)
{
    Pb__StatRequest *stat = hadoop_prepare(call, PB__REQUEST__OPERATION_STAT);

    stat->path = path;
    stat->rights = rights;
    return HADOOP_ASK;
}

void *hadoop_keep(struct hadoop_call *call, const ProtobufCMessage *message)
{
    struct buffer packed = {0};

    message_pack(&packed, message);
    void *copy = message_unpack(message->descriptor, buffer_bytes(&packed), &call->arena);
    buffer_free(&packed);
    CHECK(copy != NULL);
    return copy;
}

ProtobufCBinaryData hadoop_join(struct hadoop_call *call, const struct bytes *parts, size_t count)
{
    ProtobufCBinaryData whole = {0};

    for (size_t i = 0; i < count; i++)
        whole.len += parts[i].size;
    uint8_t *end = whole.data = arena_alloc(&call->arena, whole.len);
    for (size_t i = 0; i < count; i++)
        end = bytes_copy(end, parts[i]);
    return whole;
}

int hadoop_answer_true(struct hadoop_call *call, const Pb__Reply *reply)
{
    (void)reply;
    ((Hadoop__Verdict *)call->response)->result = true;
    return HADOOP_ANSWERED;
}

int hadoop_answer_is_done(struct hadoop_call *call, const Pb__Reply *reply)
{
    ((Hadoop__Verdict *)call->response)->result = !reply->written->is_pending;
    return HADOOP_ANSWERED;
}

int hadoop_answer_empty(struct hadoop_call *call)
{
    TRY(hadoop_require_active(call));
    return HADOOP_ANSWERED;
}

int hadoop_answer_empty_to_superuser(struct hadoop_call *call)
{
    TRY(hadoop_require_superuser(call));
    return hadoop_answer_empty(call);
}

int hadoop_refuse_feature(struct hadoop_call *call, const char *feature)
{
    return hadoop_throw(call, UNSUPPORTED_OPERATION_EXCEPTION, "%s: Cairn does not offer %s",
                        call->method->name, feature);
}

struct bytes hadoop_trim_path(ProtobufCBinaryData path)
{
    while (path.len > 0 && path.data[path.len - 1] == '/')
        path.len--;
    return from_pb(path);
}

bool hadoop_names_reserved(ProtobufCBinaryData path)
{
    return bytes_equal(hadoop_trim_path(path), bytes_of_string(RESERVED_PATH));
}

bool hadoop_is_within_reserved(ProtobufCBinaryData path)
{
    return path_is_within(from_pb(path), bytes_of_string(RESERVED_PATH));
}

bool hadoop_is_alias(ProtobufCBinaryData path)
{
    return path_is_within(from_pb(path), bytes_of_string(RAW_PREFIX)) ||
           bytes_start_with(from_pb(path), bytes_of_string(BY_ID_PREFIX));
}

int hadoop_throw_reserved(struct hadoop_call *call, const char *exception, ProtobufCBinaryData path)
{
    return hadoop_throw(call, exception, "%s cannot take %s: " RESERVED_PATH " is reserved",
                        call->method->name, QUOTED(from_pb(path)));
}

bool hadoop_names_snapshots(ProtobufCBinaryData path)
{
    struct bytes ending = bytes_of_string("/" SNAPSHOTS_NAME);
    struct bytes trimmed = hadoop_trim_path(path);

    return trimmed.size >= ending.size &&
           bytes_equal(bytes_after(trimmed, trimmed.size - ending.size), ending);
}

int hadoop_throw_unresolved(struct hadoop_call *call, ProtobufCBinaryData path)
{
    return hadoop_throw(call, UNRESOLVED_PATH_EXCEPTION, "%s is a symlink", QUOTED(from_pb(path)));
}

int hadoop_throw_not_snapshottable(struct hadoop_call *call, ProtobufCBinaryData path)
{
    return hadoop_throw(call, SNAPSHOT_EXCEPTION, "Directory is not a snapshottable directory: %s",
                        QUOTED(from_pb(path)));
}
