/* What the files that make users' results share. */
#ifndef CLIENT_CONVERSION_H
#define CLIENT_CONVERSION_H

#include "client/results.h"
#include "proto/protocol.h"

/* A conversion in progress. It is checked once, at the end. */
struct conversion {
    struct arena *arena;
    bool valid;
};

const char *convert_string(struct conversion *conversion, ProtobufCBinaryData field);

/* For ids, addresses and versions, which go into messages and tables as they are. */
const char *convert_word(struct conversion *conversion, ProtobufCBinaryData field);

struct cairn_inode convert_inode(struct conversion *conversion, const Pb__Inode *from);
struct cairn_quota convert_quota(const Pb__Quota *from);
const struct cairn_acl_entry *convert_acl_entries(struct conversion *conversion,
                                                  Pb__AclEntry *const *from, size_t count);
const struct cairn_xattr *convert_xattr_list(struct conversion *conversion, Pb__Xattr *const *from,
                                             size_t count);
const struct cairn_difference *convert_difference_list(struct conversion *conversion,
                                                       Pb__Difference *const *from, size_t count);

/* Defines NAME_result around convert_NAME, which takes a MESSAGE. */
#define RESULT_TYPE(name, Message)                                                              \
    static bool convert_any_##name(const ProtobufCMessage *message, void *result,               \
                                   struct arena *arena)                                         \
    {                                                                                           \
        struct conversion conversion = {arena, true};                                           \
        *(struct cairn_##name *)result = convert_##name(&conversion, (const Message *)message); \
        return conversion.valid;                                                                \
    }                                                                                           \
    static void call_back_##name(any_fn *done, void *context, const struct cairn_error *err,    \
                                 const void *result)                                            \
    {                                                                                           \
        ((cairn_##name##_fn *)done)(context, err, result);                                      \
    }                                                                                           \
    const struct result_type name##_result = {sizeof(struct cairn_##name), convert_any_##name,  \
                                              call_back_##name}

#endif
