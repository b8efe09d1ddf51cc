/* Inodes, and their two rows: the entry, under a directory and a name, and the link back from the
 * id to that place.
 *
 * An entry's value is the type, the id less the directory's, the access id and the atime. All but a
 * directory go on with the mtime less the atime, the length and the data. A directory's mtime is in
 * its own row, so that its entry changes only with its path or access. */
#ifndef SERVER_NAMESPACE_INODE_H
#define SERVER_NAMESPACE_INODE_H

#include "server/namespace/key.h"
#include "server/store/store.h"

/* As in HDFS. The root is the entry with the empty name in "directory" NO_DIRECTORY. */
#define ROOT_ID ((uint64_t)16385)
#define NO_DIRECTORY ((uint64_t)0)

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
    struct bytes data; /* A file's content reference, or a symlink's target. Borrowed. */
};

struct place {
    uint64_t directory_id;
    struct bytes name;
};

/* `txid` is when the entry was last written. */
bool inode_get(struct view view, struct place place, struct inode *inode, uint64_t *txid);

/* The name borrows from the view. */
bool inode_get_place(struct view view, uint64_t id, struct place *place);

/* Writes the rows of a new inode, to a place that is free. */
void inode_add(struct store *store, struct place place, const struct inode *inode);
void inode_update(struct store *store, struct place place, const struct inode *inode);
void inode_move(struct store *store, struct place from, struct place to, const struct inode *inode);
void inode_remove(struct store *store, struct place place, uint64_t id);

/* A directory's entries, in order. */
struct entry_scan {
    struct scan scan;
    uint64_t directory_id;
    struct key start;
    uint8_t name[KEY_MAX_SIZE];
};

void entry_scan_open(struct entry_scan *scan, struct view view, uint64_t directory_id,
                     struct bytes after_name);

/* The name lasts until the next call. */
bool entry_scan_next(struct entry_scan *scan, struct bytes *name, struct inode *inode);
void entry_scan_close(struct entry_scan *scan);

#endif
