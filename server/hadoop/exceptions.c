#include "server/hadoop/exceptions.h"

static const char *const by_reason[] = {
    [PB__REASON__FILE_ON_PATH] = ACCESS_CONTROL_EXCEPTION,
    [PB__REASON__FILE_AS_PARENT] = PARENT_NOT_DIRECTORY_EXCEPTION,
    [PB__REASON__SYMLINK_ON_PATH] = UNRESOLVED_PATH_EXCEPTION,
    [PB__REASON__RESERVED_NAME] = HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
    [PB__REASON__NAMES_QUOTA] = NAMES_QUOTA_EXCEPTION,
    [PB__REASON__BYTES_QUOTA] = BYTES_QUOTA_EXCEPTION,
    [PB__REASON__IN_SNAPSHOT] = SNAPSHOT_ACCESS_CONTROL_EXCEPTION,
    [PB__REASON__FROZEN] = SAFE_MODE_EXCEPTION,
    [PB__REASON__SNAPSHOT_RULE] = SNAPSHOT_EXCEPTION,
    [PB__REASON__RECOVERING] = RECOVERY_IN_PROGRESS_EXCEPTION,
    [PB__REASON__NOT_REPLICATED] = NOT_REPLICATED_YET_EXCEPTION,
};

/* Errors that are about the node and not the request are the gateway's. */
static const char *const by_code[] = {
    [PB__CODE__NOT_FOUND] = FILE_NOT_FOUND_EXCEPTION,
    [PB__CODE__EXISTS] = FILE_ALREADY_EXISTS_EXCEPTION,
    [PB__CODE__NOT_DIRECTORY] = PATH_IS_NOT_DIRECTORY_EXCEPTION,
    [PB__CODE__NOT_EMPTY] = PATH_IS_NOT_EMPTY_EXCEPTION,
    [PB__CODE__INVALID_PATH] = INVALID_PATH_EXCEPTION,
    [PB__CODE__INVALID_ARGUMENT] = HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
    [PB__CODE__NAME_TOO_LONG] = NAME_TOO_LONG_EXCEPTION,
    [PB__CODE__DENIED] = ACCESS_CONTROL_EXCEPTION,
    [PB__CODE__UNSUPPORTED] = UNSUPPORTED_OPERATION_EXCEPTION,
    [PB__CODE__LEASE_HELD] = ALREADY_BEING_CREATED_EXCEPTION,
    [PB__CODE__LEASE_EXPIRED] = LEASE_EXPIRED_EXCEPTION,
    [PB__CODE__NO_XATTR] = XATTR_NOT_FOUND_EXCEPTION,
    [PB__CODE__READ_ONLY] = ACCESS_CONTROL_EXCEPTION,
    [PB__CODE__HAS_SNAPSHOTS] = SNAPSHOT_EXCEPTION,
    [PB__CODE__NO_SPACE] = SAFE_MODE_EXCEPTION, /* Which HDFS enters when its own disks fill. */
};

const char *hadoop_exception_for(const Pb__Error *error)
{
    size_t reason = (size_t)error->reason;
    size_t code = (size_t)error->code;

    if (reason < COUNT_OF(by_reason) && by_reason[reason] != NULL)
        return by_reason[reason];
    return code < COUNT_OF(by_code) && by_code[code] != NULL ? by_code[code] : IO_EXCEPTION;
}

/* Programs look for these words, beside the class. */
static const char *opening_words(const char *exception, Pb__Code code)
{
    if (strcmp(exception, FILE_NOT_FOUND_EXCEPTION) != 0)
        return "";
    return code == PB__CODE__IS_DIRECTORY ? "Path is not a file: " : "File does not exist: ";
}

int hadoop_throw_error_as(struct hadoop_call *call, const char *exception, const Pb__Error *error)
{
    return hadoop_throw(call, exception, "%s%.*s", opening_words(exception, error->code),
                        (int)error->message.len, (const char *)error->message.data);
}

int hadoop_throw_error(struct hadoop_call *call, const Pb__Error *error)
{
    return hadoop_throw_error_as(call, hadoop_exception_for(error), error);
}
