/* A deliberately naive namespace: a tree in memory, with nothing cached and nothing summed ahead.
 * A snapshot is a deep copy, and a transaction works on one. All of it lives in the trial's arena,
 * and it borrows strings from the requests.
 *
 * It knows only a few users, groups, extended attributes and snapshot names, so an inode has a slot
 * for each. Where a request has several faults, it finds them in the server's order. */
#ifndef TESTS_SERVER_MODEL_MODEL_H
#define TESTS_SERVER_MODEL_MODEL_H

#include "config/config.h"
#include "tests/server/requests.h"

#define MODEL_MAX_MISSING 64
#define MODEL_NO_LIMIT INT64_MAX
#define NO_ENTRY (-1)

enum {
    X = 1,
    W = 2,
    R = 4,
};

/* In the order of GetAcl. */
enum acl_slot {
    SLOT_OWNER,
    SLOT_ALICE,
    SLOT_ZOE,
    SLOT_GROUP,
    SLOT_DEV,
    SLOT_STAFF,
    SLOT_MASK,
    SLOT_OTHER,
    SLOT_COUNT,
};

struct model_principal {
    Pb__AclEntry__Type type;
    const char *name;
};

struct model_user {
    const char *name;
    const char *groups[2];
    bool is_superuser;
};

/* The names are in listing order. The first user is a superuser. */
extern const struct model_principal model_principals[SLOT_COUNT];
extern const struct model_user model_users[5];
extern const char *const model_xattr_names[3];
extern const char *const model_snapshot_names[3];

/* When a change was made. Of a restore's many edits a client knows only the range. */
struct stamp {
    uint64_t first_txid, last_txid;
};

/* What a diff compares, and a restore puts back. */
struct model_attributes {
    const char *owner, *group;
    uint32_t special_bits;
    int acl[SLOT_COUNT], default_acl[SLOT_COUNT]; /* Permissions, or NO_ENTRY. */
    uint64_t mtime_ms, atime_ms, length;
    const char *data; /* The content reference, or the target. */
    const char *xattrs[COUNT_OF(model_xattr_names)];
    uint64_t xattrs_txid;
};

struct model_lease {
    const char *user, *holder; /* NULL if the file is closed. */
    uint64_t txid, renewed_ms;
};

struct model_snapshot {
    struct model_inode *root; /* NULL for none. */
    uint64_t txid, time_ms;
};

struct weight {
    int64_t names, bytes;
};

struct model_inode {
    const char *name;
    uint64_t id;
    Pb__InodeType type;
    struct model_attributes attributes;
    struct stamp changed, changed_below;
    struct model_lease lease;
    struct weight quota;
    bool allows_snapshots;
    struct model_snapshot snapshots[COUNT_OF(model_snapshot_names)];

    struct model_inode *parent;
    struct model_inode *children; /* In listing order. */
    struct model_inode *prev, *next;
};

struct model_deleted {
    struct model_inode *tree;
    const char *path, *user;
    uint64_t deleted_ms;
    bool is_kept; /* If not, it only waits to be reclaimed. */
    struct model_deleted *next;
};

struct model {
    struct trial *trial;
    const struct config *config;
    struct model_inode *root;
    struct model_deleted *deleted; /* The newest first. */
    uint64_t last_id;
    uint64_t started_ms;

    /* Of the next request. */
    const struct model_user *user;
    uint64_t now_ms;
    struct stamp stamp;
    uint32_t failed_step;

    /* What the last answer leaves open. */
    enum cairn_code other_code; /* A refusal that is as right as the answer. */
    struct stamp stat_stamp;    /* The range of a Stat's txid. */
    bool may_promise_more;      /* A listing may say `more` though none is left. */
};

/* tree.c */

void model_init(struct model *model, struct trial *trial, const struct config *config,
                uint64_t now_ms, uint64_t txid);

/* A directory comes before its entries. */
struct model_inode *model_next(const struct model_inode *top, const struct model_inode *inode);
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `inode`. */
#define FOR_EACH_INODE(top, inode) \
    for (struct model_inode *inode = (top); (inode) != NULL; (inode) = model_next(top, inode))
/* NOLINTEND(bugprone-macro-parentheses) */

/* These two give NULL if there is none. */
struct model_inode *model_by_id(struct model_inode *top, uint64_t id);
struct model_inode *model_child(const struct model_inode *directory, const char *name);

/* Empty for `top`, else with a leading slash. */
const char *model_path(struct model *model, const struct model_inode *top,
                       const struct model_inode *inode);
size_t model_count_children(const struct model_inode *directory);
struct weight model_weigh(struct model_inode *top);

/* An inode is within itself. */
bool model_is_within(const struct model_inode *inode, const struct model_inode *ancestor);
int model_compare_names(const char *a, const char *b);

/* The slot of a name that must be among them. */
size_t model_slot(struct model *model, const char *const *names, ProtobufCBinaryData name);

struct model_inode *model_copy(struct model *model, const struct model_inode *top);
struct model_inode *model_make(struct model *model, struct model_inode *parent, const char *name,
                               Pb__InodeType type, const struct model_attributes *attributes);
void model_attach(struct model *model, struct model_inode *inode, struct model_inode *parent,
                  const char *name);
void model_detach(struct model *model, struct model_inode *inode);
void model_delete(struct model *model, struct model_inode *inode, bool keeps);

/* Stamp the inode itself, or only what a directory holds. */
void model_note_change(struct model *model, struct model_inode *inode);
void model_note_change_in(struct model *model, struct model_inode *directory);

/* Is there room in and above `directory`? Those that hold `source` already gain nothing. */
int model_check_quotas(struct model_inode *directory, struct weight gain,
                       const struct model_inode *source);

static inline bool model_is_directory(const struct model_inode *inode)
{
    return inode->type == PB__INODE_TYPE__DIRECTORY;
}

static inline bool model_is_sticky(const struct model_inode *inode)
{
    return (inode->attributes.special_bits & 01000) != 0;
}

static inline bool is_same(const char *a, const char *b)
{
    return a != NULL && b != NULL && strcmp(a, b) == 0;
}

/* paths.c */

/* Where a path leads: the last inode on it, and the names that are left. */
struct lookup {
    const char *path; /* With any id spelled out, and no trailing slash. */
    struct model_inode *last;
    const char *missing[MODEL_MAX_MISSING];
    size_t missing_count;
    struct model_inode *snapshotted;       /* The DIR of DIR/.snapshot, or NULL. */
    const struct model_snapshot *snapshot; /* That it has entered, or NULL. */
};

enum intent {
    TO_READ,
    TO_WRITE,
};

/* For well-formed paths. */
int model_look_up(struct model *model, ProtobufCBinaryData path, enum intent intent,
                  struct lookup *lookup);
int model_find(struct model *model, ProtobufCBinaryData path, enum intent intent,
               struct lookup *lookup);
int model_find_directory(struct model *model, ProtobufCBinaryData path, enum intent intent,
                         struct lookup *lookup);

/* For a path that does not exist: may the user put something there? */
int model_check_parent(const struct model *model, const struct lookup *lookup, bool makes_parents);
/* Only the rights, and for any path. */
int model_check_arrival(const struct model *model, const struct lookup *lookup);
int model_check_new_names(const struct lookup *lookup);

/* permissions.c: the checks give 0 or CAIRN_DENIED */

uint32_t model_mode(const struct model_attributes *attributes);
void model_set_mode(struct model_attributes *attributes, uint32_t mode);
bool model_is_member(const struct model_user *user, const char *group);

int model_require(const struct model *model, const struct model_inode *inode, int rights);
int model_require_above(const struct model *model, const struct model_inode *inode, int rights);
int model_require_readable_tree(const struct model *model, struct model_inode *top);
int model_require_owner(const struct model *model, const struct model_inode *inode);
int model_require_superuser(const struct model *model);
int model_check_removal(const struct model *model, const struct model_inode *inode);

/* snapshots.c */

size_t model_count_snapshots(const struct model_inode *directory);
bool model_is_snapshottable(const struct model_inode *directory);
/* The nearest such directory from `inode` up, or NULL. */
struct model_inode *model_snapshottable_above(struct model_inode *inode);
size_t model_count_allowing_snapshots(struct model_inode *top);

/* reads.c */

void model_describe(const struct model *model, const struct model_inode *inode, Pb__Inode *out);

/* Its Inode.txid. */
struct stamp model_last_change(const struct model_inode *inode);

/* operations.c */

/* The reply that the request should get, but for its id, the txid of a write or a scan, and an
 * error's message. A scan's pages are joined. */
Pb__Reply *model_answer(struct model *model, const Pb__Request *request);

/* Puts what the contract leaves unordered into one order. */
void model_sort_reply(Pb__Reply *reply);

/* leases.c */

/* Moves the clock. Returns true if that ended a lease or a deleted tree's stay, which the node
 * needs time to notice. */
bool model_set_clock(struct model *model, uint64_t now_ms);

/* generator.c: random requests, most of which concern what the tree holds */

Pb__Request *model_random_write(struct model *model);
Pb__Request *model_random_read(struct model *model);

#endif
