/* One request, as its handler sees it.
 *
 * A handler returns 0 with its result in `reply`, an error, or one of the CALL_ values to be called
 * again. One that plans a write checks everything before it adds the first change, so that a
 * refusal changes nothing. */
#ifndef SERVER_OPERATIONS_CALL_H
#define SERVER_OPERATIONS_CALL_H

#include "cairn.pb-c.h"
#include "config/config.h"
#include "server/editlog/editlog.h"
#include "server/namespace/draft.h"
#include "server/operations/task.h"
#include "server/operations/walk.h"

#define CALL_WAIT (-1)   /* It could do nothing yet. */
#define CALL_AGAIN (-2)  /* It has done a slice of work. */
#define CALL_PAGE (-3)   /* The same, and `reply` holds a page to send. */
#define CALL_PARKED (-4) /* Call it again only when the feed says so. */

/* A slice of a long request: a few hundred microseconds, at about 1 for an entry that is read. */
#define SLICE_BUDGET ((size_t)3000)

/* Passing over this many deleted rows takes about as long as following one level of a path. */
#define SKIPPED_KEYS_PER_LEVEL 8

/* Packs a directory's entries as they are read, which is much quicker than building the page first.
 * The page then has none, and no blocks are located. */
struct entry_packer {
    void (*pack)(struct entry_packer *packer, const Pb__Inode *entry);
    struct buffer packed;
};

/* On a reader's thread (service/readers.h) a call has no overseer, host, namespace, datanodes, log,
 * images or cluster id. */
struct call {
    const Pb__Request *request;
    struct user *user;
    struct user *overseer; /* A superuser, for work whose right has been checked in another way. */
    struct host *host;
    const struct config *config;
    struct namespace *namespace;
    struct entry_cache *cache;
    struct datanodes *datanodes;
    struct view view;        /* A read's is at the commit point or its pin; a write's at the tip. */
    uint64_t committed_txid; /* And applied here. */
    struct draft *draft;     /* For a write, with its edit begun. */
    uint64_t active_since_ms; /* For a write, on the wall clock. */
    bool writes_mirror;
    /* Where cairn.proto and HDFS differ, it gets HDFS's answer. No gRPC client can ask for that, as
     * HDFS shows a little more. */
    bool is_from_hadoop;
    const struct editlog *log;
    struct images *images;
    const uint8_t *cluster_id;
    struct task *task;
    struct follower *follower;   /* For a request of the feed's. */
    struct entry_packer *packer; /* May be NULL. */
    bool is_shown;               /* Its reply will be looked at as it is, and not only packed. */
    size_t budget;
    size_t levels;       /* Of all the paths that it has followed. */
    struct arena *arena; /* Lasts until the reply has been packed. */
    Pb__Reply reply;
    struct cairn_error *err;
};

/* Makes an empty message in the call's arena. */
void *call_new(struct call *call, const ProtobufCMessageDescriptor *type);

/* Makes an empty result of the kind that the operation has, and returns it. */
void *call_result(struct call *call);

/* Makes an empty message, and appends it to a repeated field. */
void *call_append(struct call *call, const ProtobufCMessageDescriptor *type, void *items,
                  size_t *count);

/* Sets a write's result, and returns 0. */
int call_written(struct call *call, uint64_t inode_id);

/* Keeps a read's view for the slices to come. Returns CALL_WAIT while it cannot. */
int call_pin(struct call *call);

/* Ends a slice of a scan, whose result is the page. */
int call_end_page(struct call *call, bool is_empty, bool is_last);

#define PAGE_BYTES_PER_COST 64

/* A copy of `text` for a scan's page, which is charged to the budget. */
ProtobufCBinaryData call_copy_to_page(struct call *call, struct bytes text);

/* Has the task's tour enter `directory` if the user may list it, or else adds it to `denied`. */
void call_enter_if_allowed(struct call *call, const struct inode *directory,
                           ProtobufCBinaryData **denied, size_t *denied_count);

struct walker call_walker(struct call *call);

/* The mirrors that a write must leave alone, as namespace_mirror_paths gives them. */
struct reader call_mirror_paths(struct call *call);

/* Can an edit be made of this path? call_walk asks that for any write but a mirror's. */
int call_check_writable(struct call *call, const struct walk *walk);

/* Does a write's walk stop at the ".snapshot" of a directory that can have snapshots? */
bool call_leads_to_snapshots(struct call *call, const struct walk *walk);

/* What a request does with a path. It matters only for Hadoop's callers. */
enum path_use {
    PATH_TO_MAKE = 1,
    PATH_TO_LINK = 2,      /* A symlink at its end is meant itself, and is not to be followed. */
    PATH_TO_SNAPSHOTS = 4, /* DIR/.snapshot is DIR, and is not missing. */
};

int call_walk_for(struct call *call, ProtobufCBinaryData path, unsigned uses, struct walk *walk);

/* With none of those uses. */
int call_walk(struct call *call, ProtobufCBinaryData path, struct walk *walk);

/* As call_walk, for a path that must exist, and for one that must be a directory. */
int call_find(struct call *call, ProtobufCBinaryData path, struct walk *walk);
int call_find_directory(struct call *call, ProtobufCBinaryData path, struct walk *walk);

/* Fails unless the walk's last inode is one. */
int call_expect_directory(struct call *call, const struct walk *walk);

/* These fail with CAIRN_DENIED. The first two are about the walk's last inode. */
int call_require(struct call *call, const struct walk *walk, unsigned rights);
int call_require_owner(struct call *call, const struct walk *walk);
int call_require_superuser(struct call *call, const char *deed);

/* A directory's row, in a walk's sight. A write's own changes count. */
struct directory call_directory(struct call *call, struct sight sight, uint64_t id);

/* HDFS's root always looks as if it allowed snapshots, though it has room for none. */
static inline bool call_sees_hdfs_root(const struct call *call, const struct inode *inode)
{
    return call->is_from_hadoop && inode->id == ROOT_ID;
}

/* The last edit that changed what the walk's path shows. */
uint64_t call_last_change(struct call *call, const struct walk *walk);

#endif
