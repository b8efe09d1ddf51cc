/* Inodes, and their two rows: the entry, under a directory and a name, and the link back from the
 * id to that place.
 *
 * An entry's value is the type plus 4 times `xattrs_txid`, the id less the directory's, the access
 * id and the atime. All but a directory go on with the mtime less the atime, the length and the
 * data. A directory's mtime is in its own row, so that its entry changes only with its path or
 * access. A file with blocks has the type 0, and its layout in place of the data. */
#ifndef SERVER_NAMESPACE_INODE_H
#define SERVER_NAMESPACE_INODE_H

#include "server/namespace/history.h"

/* As in HDFS. The root is the entry with the empty name in "directory" NO_DIRECTORY. */
#define ROOT_ID ((uint64_t)16385)
#define NO_DIRECTORY ((uint64_t)0)

/* The top 8 bits of an inode id are reserved for a shard. */
#define MAX_INODE_ID (((uint64_t)1 << 56) - 1)

#define DATA_MAX_SIZE ((size_t)4096)

/* The numbers of InodeType in cairn.proto. */
enum inode_type {
    INODE_FILE = 1,
    INODE_DIRECTORY = 2,
    INODE_SYMLINK = 3,
};

struct inode {
    uint64_t id;
    enum inode_type type;
    uint32_t access_id;
    uint64_t mtime_ms; /* Not read for a directory. */
    uint64_t atime_ms;
    uint64_t length;
    struct bytes data;    /* A file's content reference, or a symlink's target. Borrowed. */
    struct bytes layout;  /* Of a file with blocks (layout.h), which has no data. Borrowed. */
    uint64_t xattrs_txid; /* When its extended attributes last changed; 0 if it never had any. */
    uint64_t txid;        /* When its entry was last written. Only read. */
};

struct place {
    uint64_t directory_id;
    struct bytes name;
};

/* A name on a path, and the inode there. */
struct step {
    struct bytes name;
    struct inode inode;
};

/* Decodes a row of TABLE_ENTRIES. */
bool inode_decode(struct view view, uint64_t directory_id, const struct row *row,
                  struct inode *inode);

bool inode_get(struct sight sight, struct place place, struct inode *inode);

/* The name borrows from the view. */
bool inode_get_place(struct sight sight, uint64_t id, struct place *place);

/* It finds one in a deleted tree too. */
bool inode_get_by_id(struct sight sight, uint64_t id, struct inode *inode);

/* Each pen is that of the place's directory. A new place must be free. The last three return
 * whether a snapshot has kept a copy of the old entry. */
void inode_add(struct pen pen, struct place place, const struct inode *inode);
bool inode_update(struct pen pen, struct place place, const struct inode *inode);
bool inode_move(struct pen from_pen, struct place from, struct pen to_pen, struct place to,
                const struct inode *inode);
bool inode_remove(struct pen pen, struct place place, uint64_t id);

#endif
