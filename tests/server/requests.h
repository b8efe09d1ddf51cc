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
};

void *new_message(struct trial *trial, const ProtobufCMessageDescriptor *type);

/* With an empty body. */
Pb__Request *new_request(struct trial *trial, Pb__Request__OperationCase operation);
#define REQUEST(trial, name) new_request(trial, PB__REQUEST__OPERATION_##name)

Pb__Request *mkdir_request(struct trial *trial, const char *path, unsigned flags);
Pb__Request *create_request(struct trial *trial, const char *path, unsigned flags);
Pb__Request *symlink_request(struct trial *trial, const char *path, const char *target,
                             unsigned flags);
Pb__Request *rename_request(struct trial *trial, const char *from, const char *to, unsigned flags);
Pb__Request *delete_request(struct trial *trial, const char *path, unsigned flags);
Pb__Request *set_attributes_request(struct trial *trial, const char *path,
                                    Pb__Attributes *attributes);
Pb__Request *stat_request(struct trial *trial, const char *path);
Pb__Request *list_request(struct trial *trial, const char *path, const char *after, uint32_t limit);
Pb__Request *usage_request(struct trial *trial, const char *path);

/* CAIRN_OK for any result but an error. */
enum cairn_code reply_code(const Pb__Reply *reply);

/* The field with a NUL after it, in the trial's arena. */
const char *text_of(struct trial *trial, ProtobufCBinaryData field);

bool messages_equal(const ProtobufCMessage *a, const ProtobufCMessage *b);

#endif
