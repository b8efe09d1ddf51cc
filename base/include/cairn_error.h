/* How Cairn's calls fail. Included by cairn.h. */
#ifndef CAIRN_ERROR_H
#define CAIRN_ERROR_H

/* The numbers are those of `Code` in cairn.proto, which says what each one means. */
enum cairn_code {
    CAIRN_OK = 0,

    /* Refusals: nothing changed, and asking again will not help. */
    CAIRN_NOT_FOUND = 1,
    CAIRN_EXISTS = 2,
    CAIRN_NOT_DIRECTORY = 3,
    CAIRN_IS_DIRECTORY = 4,
    CAIRN_NOT_EMPTY = 5,
    CAIRN_INVALID_PATH = 6,
    CAIRN_INVALID_ARGUMENT = 7,
    CAIRN_NAME_TOO_LONG = 8,
    CAIRN_LIMIT_EXCEEDED = 9,
    CAIRN_DENIED = 10,
    CAIRN_UNSUPPORTED = 11,
    CAIRN_WRONG_STATE = 12,
    CAIRN_QUOTA_EXCEEDED = 13,
    CAIRN_LEASE_HELD = 14,
    CAIRN_LEASE_EXPIRED = 15,
    CAIRN_NO_XATTR = 16,
    CAIRN_READ_ONLY = 17,
    CAIRN_HAS_SNAPSHOTS = 18,
    CAIRN_CONDITION_FAILED = 19,
    CAIRN_EXPIRED = 20,

    /* Nothing changed; another node or a later attempt may succeed. */
    CAIRN_NOT_ACTIVE = 32,
    CAIRN_NOT_FORMATTED = 33,
    CAIRN_UNAVAILABLE = 34,
    CAIRN_NO_SPACE = 35,

    /* A write may or may not have taken effect. */
    CAIRN_OUTCOME_UNKNOWN = 48,
    CAIRN_UNKNOWN_SESSION = 49,

    /* A disk or a file failed. */
    CAIRN_IO = 64,
    CAIRN_DAMAGED = 65,
};

/* The numbers are those of `Reason` in cairn.proto. */
enum cairn_reason {
    CAIRN_NO_REASON = 0,
    CAIRN_FILE_ON_PATH = 1,
    CAIRN_FILE_AS_PARENT = 2,
    CAIRN_SYMLINK_ON_PATH = 3,
    CAIRN_RESERVED_NAME = 4,
    CAIRN_NAMES_QUOTA = 5,
    CAIRN_BYTES_QUOTA = 6,
    CAIRN_IN_SNAPSHOT = 7,
    CAIRN_FROZEN = 8,
    CAIRN_SNAPSHOT_RULE = 9,
    CAIRN_RECOVERING = 10,
    CAIRN_NOT_REPLICATED = 11,
};

#define CAIRN_MESSAGE_SIZE 1024

struct cairn_error {
    enum cairn_code code;
    /* Names the cause. UTF-8 on one line, with control characters escaped. */
    char message[CAIRN_MESSAGE_SIZE];
    unsigned step; /* Of a transaction: the one that failed, counting from 1. Otherwise 0. */
    enum cairn_reason reason; /* Tells apart refusals that share a code. */
};

#endif
