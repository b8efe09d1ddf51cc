/* Building requests, in the trial's arena. They borrow their strings. */
#ifndef TESTS_SERVER_REQUESTS_H
#define TESTS_SERVER_REQUESTS_H

#include "proto/message.h"
#include "proto/protocol.h"
#include "tests/server/trial.h"

enum request_flags {
    PARENTS = 1,
    OVERWRITE = 2,
    RECURSIVE = 4,
    PURGE = 8,
};

void *new_message(struct trial *trial, const ProtobufCMessageDescriptor *type);

/* Lengthens a repeated field, and gives the new item's address. */
#define PUSH(trial, message, field)                                               \
    ((message)->field = grow_field(trial, (message)->field, (message)->n_##field, \
                                   sizeof(__typeof__(*(message)->field))),        \
     &(message)->field[(message)->n_##field++])
void *grow_field(struct trial *trial, void *items, size_t count, size_t item_size);

/* Adds an empty message to a repeated field, and gives it. `type` is as in "acl_entry". */
#define APPEND(trial, message, field, type) \
    (*PUSH(trial, message, field) = new_message(trial, &pb__##type##__descriptor))

/* For a field that is in a oneof. */
#define SET_OPTIONAL(message, field, value) \
    (select_field(&(message)->base, #field), (message)->field = (value))
void select_field(ProtobufCMessage *message, const char *name);

/* With an empty body. */
Pb__Request *new_request(struct trial *trial, Pb__Request__OperationCase operation);
#define REQUEST(trial, name) new_request(trial, PB__REQUEST__OPERATION_##name)

/* With only its path filled in. */
Pb__Request *path_request(struct trial *trial, Pb__Request__OperationCase operation,
                          const char *path);
#define PATH_REQUEST(trial, name, path) path_request(trial, PB__REQUEST__OPERATION_##name, path)

/* The body's first field, which is the path in a request that has one. */
ProtobufCBinaryData *request_path(Pb__Request *request);

/* For an operation whose second field names a snapshot. */
Pb__Request *snapshot_request(struct trial *trial, Pb__Request__OperationCase operation,
                              const char *path, const char *name);
#define SNAPSHOT_REQUEST(trial, operation, path, name) \
    snapshot_request(trial, PB__REQUEST__OPERATION_##operation, path, name)

Pb__Request *mkdir_request(struct trial *trial, const char *path, unsigned flags);
Pb__Request *create_request(struct trial *trial, const char *path, unsigned flags);
Pb__Request *symlink_request(struct trial *trial, const char *path, const char *target,
                             unsigned flags);
Pb__Request *rename_request(struct trial *trial, const char *from, const char *to, unsigned flags);
Pb__Request *delete_request(struct trial *trial, const char *path, unsigned flags);
Pb__Request *set_attributes_request(struct trial *trial, const char *path,
                                    Pb__Attributes *attributes);
Pb__Request *chmod_request(struct trial *trial, const char *path, uint32_t mode);
Pb__Request *set_xattr_request(struct trial *trial, const char *path, const char *name,
                               const char *value);
Pb__Request *stat_request(struct trial *trial, const char *path);
Pb__Request *list_request(struct trial *trial, const char *path, const char *after, uint32_t limit);
Pb__Request *usage_request(struct trial *trial, const char *path);

Pb__Step *step_of(struct trial *trial, const Pb__Request *request);
void add_step(struct trial *trial, Pb__Request *transaction, const Pb__Request *request);
Pb__Step *condition_step(struct trial *trial, Pb__Condition *condition);

/* CAIRN_OK for any result but an error. */
enum cairn_code reply_code(const Pb__Reply *reply);

/* The field with a NUL after it, in the trial's arena. */
const char *text_of(struct trial *trial, ProtobufCBinaryData field);

/* The fields that are set, for a failure's report. */
const char *message_text(struct trial *trial, const ProtobufCMessage *message);

bool messages_equal(const ProtobufCMessage *a, const ProtobufCMessage *b);

#endif
