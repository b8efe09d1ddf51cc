/* Files, directories and symlinks. Part of cairn.h. */
#ifndef CAIRN_FILES_H
#define CAIRN_FILES_H

#include "client.h"

/* Writes */

/* What is left out keeps its value, or in a new inode takes its default. */
struct cairn_attributes {
    bool has_mode;
    bool has_mtime;
    bool has_atime;
    uint32_t mode;
    uint64_t mtime_ms;
    uint64_t atime_ms;
    const char *owner;
    const char *group;
    /* Bits to take off a new inode's mode, unless its parent has a default ACL. Default: 022 for
     * the default mode, and 0 for one that is given. */
    bool has_umask;
    uint32_t umask;
};

/* The write is synced on a majority of the nodes. */
struct cairn_written {
    uint64_t txid;
    uint64_t inode_id; /* What was made, changed, moved or deleted. */
    uint64_t length;   /* From cairn_append: the file's. */
    bool is_pending;   /* The file stays open until its DataNodes have recovered or cut a block. */
};

/* In every callback, exactly one of `err` and the result is NULL. */
typedef void cairn_written_fn(void *context, const struct cairn_error *err,
                              const struct cairn_written *written);

/* A directory that is already there is a success, and stays as it is. */
struct cairn_mkdir_request {
    const char *path;
    bool parents; /* Make missing ancestors too. */
    struct cairn_attributes attributes;
    bool exclusive; /* A directory that is already there is CAIRN_EXISTS instead. */
};

int cairn_mkdir(struct cairn *client, const struct cairn_mkdir_request *request,
                struct cairn_written *result, struct cairn_error *err);
void cairn_mkdir_async(struct cairn *client, const struct cairn_mkdir_request *request,
                       void *context, cairn_written_fn *done);

struct cairn_create_request {
    const char *path;
    bool parents;
    struct cairn_attributes attributes;
    bool overwrite; /* Replace a file or symlink that is there. */
    uint64_t length;
    const char *content; /* Where the bytes are kept, such as a URL. */
    const char *holder;  /* If set, the file is left open, as by cairn_append. */
};

int cairn_create(struct cairn *client, const struct cairn_create_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_create_async(struct cairn *client, const struct cairn_create_request *request,
                        void *context, cairn_written_fn *done);

struct cairn_symlink_request {
    const char *path;
    bool parents;
    struct cairn_attributes attributes;
    bool overwrite;
    const char *target; /* Stored, never followed. */
};

int cairn_symlink(struct cairn *client, const struct cairn_symlink_request *request,
                  struct cairn_written *result, struct cairn_error *err);
void cairn_symlink_async(struct cairn *client, const struct cairn_symlink_request *request,
                         void *context, cairn_written_fn *done);

struct cairn_rename_request {
    const char *source;
    const char *destination; /* The new path itself, not a directory to move into. */
    bool overwrite;          /* Let a file replace a file, or a directory an empty directory. */
};

int cairn_rename(struct cairn *client, const struct cairn_rename_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_rename_async(struct cairn *client, const struct cairn_rename_request *request,
                        void *context, cairn_written_fn *done);

struct cairn_delete_request {
    const char *path;
    bool recursive;      /* A directory with all that it holds. cairn_undelete can bring it back. */
    bool purge;          /* Do not keep it for cairn_undelete. */
    bool only_directory; /* Anything else is CAIRN_NOT_DIRECTORY. */
    bool only_file;      /* A directory is CAIRN_IS_DIRECTORY. */
};

int cairn_delete(struct cairn *client, const struct cairn_delete_request *request,
                 struct cairn_written *result, struct cairn_error *err);
void cairn_delete_async(struct cairn *client, const struct cairn_delete_request *request,
                        void *context, cairn_written_fn *done);

struct cairn_set_attributes_request {
    const char *path;
    struct cairn_attributes attributes;
};

int cairn_set_attributes(struct cairn *client, const struct cairn_set_attributes_request *request,
                         struct cairn_written *result, struct cairn_error *err);
void cairn_set_attributes_async(struct cairn *client,
                                const struct cairn_set_attributes_request *request, void *context,
                                cairn_written_fn *done);

/* Reads */

enum cairn_inode_type {
    CAIRN_FILE = 1,
    CAIRN_DIRECTORY = 2,
    CAIRN_SYMLINK = 3,
};

/* Where a replica is. All of its text is printable ASCII. */
struct cairn_location {
    const char *datanode; /* Its UUID. */
    const char *volume;
    const char *ip;
    const char *host;
    const char *rack;
    uint16_t data_port;
};

/* A part of a file, which DataNodes serve in HDFS's data transfer protocol. */
struct cairn_block {
    const char *pool;
    uint64_t id;
    uint64_t stamp;
    uint64_t offset; /* In the file. */
    uint64_t length;
    const struct cairn_location *locations; /* The nearest first. */
    size_t location_count;
    bool is_corrupt; /* So are all of those replicas. */
    bool is_open;    /* It is being written, and may be longer. */
};

struct cairn_inode {
    const char *name; /* Of a directory's entry in a listing; empty otherwise. */
    uint64_t id;      /* Survives a rename, and is never used again. */
    enum cairn_inode_type type;
    uint32_t mode;
    const char *owner;
    const char *group;
    uint64_t mtime_ms;
    uint64_t atime_ms;
    uint64_t length;     /* Of a file. */
    const char *content; /* Of a file. */
    const char *target;  /* Of a symlink. */
    uint64_t children;   /* Of a directory that the caller may read. */
    bool has_acl;        /* The mode's group bits are then the mask, if the ACL has one. */
    /* The rest comes from cairn_stat only. */
    bool is_open;  /* A writer holds its lease. */
    uint64_t txid; /* Of the last change to it, below it, or to the path or access above it. */
    /* Of a file with blocks, from any call; 0 for anything else. */
    uint32_t replication;
    uint64_t block_size;
    /* With `locate`: the blocks in its range, and the file's last if it has any. */
    const struct cairn_block *blocks;
    size_t block_count;
    const struct cairn_block *last_block;
    bool has_more_blocks; /* They end at about 1,000 replicas: ask again for the rest. */
};

typedef void cairn_inode_fn(void *context, const struct cairn_error *err,
                            const struct cairn_inode *inode);

/* Asks for the blocks that hold a range of a file, which needs r on it. */
struct cairn_locate {
    uint64_t offset;
    uint64_t length;       /* Default: all the rest. */
    const char *client_ip; /* To sort the replicas by. */
};

struct cairn_stat_request {
    const char *path;
    const struct cairn_locate *locate;
};

int cairn_stat(struct cairn *client, const struct cairn_stat_request *request,
               struct cairn_inode **result, struct cairn_error *err);
void cairn_stat_async(struct cairn *client, const struct cairn_stat_request *request, void *context,
                      cairn_inode_fn *done);

/* A page of a directory, ordered by the names' bytes as signed numbers. The listing of a file or
 * symlink is its own inode, with no name. */
struct cairn_listing {
    const struct cairn_inode *entries;
    size_t count;
    bool more; /* Ask again, starting after the last name. Never set in an empty page. */
};

typedef void cairn_listing_fn(void *context, const struct cairn_error *err,
                              const struct cairn_listing *listing);

struct cairn_list_request {
    const char *path;
    const char *start_after;
    uint32_t limit; /* Entries in the page: 1,000 by default, and never over 10,000. */
};

int cairn_list(struct cairn *client, const struct cairn_list_request *request,
               struct cairn_listing **result, struct cairn_error *err);
void cairn_list_async(struct cairn *client, const struct cairn_list_request *request, void *context,
                      cairn_listing_fn *done);

#endif
