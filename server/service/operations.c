#include "server/service/operations.h"

#include "server/namespace/handlers.h"

#define ROW(name) [PB__REQUEST__OPERATION_##name]

static const struct operation operations[] = {
    ROW(MKDIR) = {OPERATION_WRITE, .handle = plan_mkdir},
    ROW(CREATE) = {OPERATION_WRITE, .handle = plan_create},
    ROW(SYMLINK) = {OPERATION_WRITE, .handle = plan_symlink},
    ROW(RENAME) = {OPERATION_WRITE, .handle = plan_rename},
    ROW(DELETE) = {OPERATION_WRITE, .handle = plan_delete},
    ROW(SET_ATTRIBUTES) = {OPERATION_WRITE, .handle = plan_set_attributes},
    ROW(STAT) = {OPERATION_READ, .handle = read_stat},
    ROW(LIST) = {OPERATION_READ, .handle = read_list},
    ROW(USAGE) = {OPERATION_READ, .handle = read_usage},
    ROW(OPEN_SESSION) = {OPERATION_SESSION, .handle = plan_open_session},
    ROW(CLOSE_SESSION) = {OPERATION_SESSION, .handle = plan_close_session},
    ROW(STATUS) = {OPERATION_ADMIN, .administer = admin_status},
    ROW(FORMAT) = {OPERATION_ADMIN, .administer = admin_format},
    ROW(CHECKPOINT) = {OPERATION_ADMIN, .administer = admin_checkpoint},
    ROW(DIGEST) = {OPERATION_ADMIN, .administer = admin_digest},
    ROW(FAILOVER) = {OPERATION_ADMIN, .administer = admin_failover},
};

const struct operation *operation_of(const Pb__Request *request)
{
    size_t index = request->operation_case;

    return index < COUNT_OF(operations) && operations[index].kind != 0 ? &operations[index] : NULL;
}
