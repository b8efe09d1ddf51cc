/* The change feed, and subscriptions to it. Part of cairn.h. cairn.proto describes the fields. */
#ifndef CAIRN_FEED_H
#define CAIRN_FEED_H

#include "acls.h"
#include "usage.h"
#include "xattrs.h"

/* How far a reader has come. A copy of the tree is exact whenever `owed_txid` is 0. */
struct cairn_position {
    uint64_t txid;
    uint64_t owed_txid;
};

enum cairn_event_kind {
    CAIRN_EVENT_CREATE = 1,
    CAIRN_EVENT_DELETE = 2,
    CAIRN_EVENT_RENAME = 3,
    CAIRN_EVENT_UPDATE = 4,
    CAIRN_EVENT_CLOSE = 5,
    CAIRN_EVENT_UNDELETE = 6,
    CAIRN_EVENT_SNAPSHOT = 7,
    CAIRN_EVENT_LISTING =
        8, /* Forget `path` and all below it. The LISTED that follow replace it. */
    CAIRN_EVENT_LISTED = 9,
    CAIRN_EVENT_LISTING_END = 10,
};

enum cairn_field {
    CAIRN_FIELD_MODE = 1,
    CAIRN_FIELD_OWNER = 2,
    CAIRN_FIELD_GROUP = 3,
    CAIRN_FIELD_MTIME = 4,
    CAIRN_FIELD_ATIME = 5,
    CAIRN_FIELD_LENGTH = 6,
    CAIRN_FIELD_CONTENT = 7,
    CAIRN_FIELD_ACL = 8,
    CAIRN_FIELD_XATTRS = 9,
    CAIRN_FIELD_QUOTA = 10,
};

/* For a set of kinds, or of fields. */
#define CAIRN_BIT(number) (1U << (number))

/* To keep a copy of the tree: with only `before`, forget that path and all below it; with only
 * `after`, set it; with both, move it and all below, and set it. */
struct cairn_event {
    enum cairn_event_kind kind;
    const char *path; /* That of `after`, or else of `before`, or else its own. */
    uint64_t txid;
    uint64_t time_ms;
    const char *user;
    const char *origin;               /* The id of the cluster where it was first made. */
    const struct cairn_inode *before; /* Either may be NULL. Each one's name is its whole path. */
    const struct cairn_inode *after;
    unsigned fields;
    const char *snapshot;
    const char *old_snapshot;
    bool before_is_unlisted;
    bool after_is_unlisted;
    bool keeps_mtime;

    /* With `details` */
    const struct cairn_acl_entry *acl;
    size_t acl_count;
    const struct cairn_xattr *xattrs;
    size_t xattr_count;
    const char *const *removed_xattrs;
    size_t removed_xattr_count;
    const struct cairn_quota *quota; /* May be NULL. */
};

/* Whole transactions, or a part of a listing. */
struct cairn_changes {
    const struct cairn_event *events;
    size_t count;
    struct cairn_position position; /* After these events. */
    const char *cluster_id;
};

struct cairn_watch_request {
    const char *path;
    const struct cairn_position *from; /* Default: now. */
    const char *cluster_id;            /* That `from` is of. Default: whichever answers first. */
    const char *subscription;          /* Instead of `from`: start at its position, and move it. */
    bool initial;                      /* Start with a listing. A subscription starts afresh. */
    bool once;                         /* Return on reaching the present. */
    bool details;

    const char *name; /* A shell pattern for the last name. */
    unsigned kinds;   /* Default: all. CAIRN_EVENT_LISTING stands for all three of a listing. */
    unsigned fields;  /* Of which an update must change one. Default: any update. */
    const char *skip_origin;
};

enum cairn_answer {
    CAIRN_GO_ON,
    CAIRN_STOP,    /* The batch is dealt with, and the watch succeeds. */
    CAIRN_ABANDON, /* The same, but a subscription stays before this batch. */
};

typedef enum cairn_answer cairn_changes_fn(void *context, const struct cairn_changes *batch);

/* Blocks, and gives each batch to the callback as a scan does its pages. The first batch comes at
 * once, and an empty one every 2 to 10 s while nothing happens. It goes on across failovers with no
 * gap and no repeat, except that a listing which is cut off starts again.
 *
 * A subscription keeps to the path of its first watch, which must exist; another path is
 * CAIRN_CONDITION_FAILED. A watch that is refused for its path or filters does not move it.
 *
 * Fails with CAIRN_EXPIRED if no node has the log from that position, with CAIRN_WRONG_STATE if
 * that is of another cluster, and with CAIRN_UNAVAILABLE if no node answers within the timeout. */
int cairn_watch(struct cairn *client, const struct cairn_watch_request *request, void *context,
                cairn_changes_fn *on_batch, struct cairn_error *err);

/* "create", "listing_end", "mtime" and so on; NULL for a number that is none. */
const char *cairn_event_kind_name(enum cairn_event_kind kind);
const char *cairn_field_name(enum cairn_field field);

/* For the superuser. */
struct cairn_create_subscription_request {
    const char *name;
    const char *user;                  /* Who may use it. Default: the caller. */
    const struct cairn_position *from; /* Default: now. */
    bool initial;                      /* Its reader starts with a listing. */
};

int cairn_create_subscription(struct cairn *client,
                              const struct cairn_create_subscription_request *request,
                              struct cairn_written *result, struct cairn_error *err);
void cairn_create_subscription_async(struct cairn *client,
                                     const struct cairn_create_subscription_request *request,
                                     void *context, cairn_written_fn *done);

/* cairn_watch does this by itself. */
struct cairn_advance_subscription_request {
    const char *name;
    const struct cairn_position *position; /* Default: where it is. */
    bool restart;                          /* Instead: the present, with a listing owed. */
    const char *path; /* If set: what its reader watches. It keeps the first, and refuses others. */
};

int cairn_advance_subscription(struct cairn *client,
                               const struct cairn_advance_subscription_request *request,
                               struct cairn_written *result, struct cairn_error *err);
void cairn_advance_subscription_async(struct cairn *client,
                                      const struct cairn_advance_subscription_request *request,
                                      void *context, cairn_written_fn *done);

struct cairn_drop_subscription_request {
    const char *name;
};

int cairn_drop_subscription(struct cairn *client,
                            const struct cairn_drop_subscription_request *request,
                            struct cairn_written *result, struct cairn_error *err);
void cairn_drop_subscription_async(struct cairn *client,
                                   const struct cairn_drop_subscription_request *request,
                                   void *context, cairn_written_fn *done);

struct cairn_subscription {
    const char *name;
    const char *user;
    struct cairn_position position;
    uint64_t heard_ms;
    bool expired;
    uint64_t lag_txids;
    uint64_t lag_bytes;
    uint64_t expires_ms; /* Unless its reader is heard from. */
    const char *path;    /* That its reader watches. Empty until it has had one. */
};

struct cairn_subscriptions {
    const struct cairn_subscription *subscriptions;
    size_t count;
};

typedef void cairn_subscriptions_fn(void *context, const struct cairn_error *err,
                                    const struct cairn_subscriptions *subscriptions);

struct cairn_list_subscriptions_request {
    const char *name; /* Default: all that the caller may use. */
};

int cairn_list_subscriptions(struct cairn *client,
                             const struct cairn_list_subscriptions_request *request,
                             struct cairn_subscriptions **result, struct cairn_error *err);
void cairn_list_subscriptions_async(struct cairn *client,
                                    const struct cairn_list_subscriptions_request *request,
                                    void *context, cairn_subscriptions_fn *done);

#endif
