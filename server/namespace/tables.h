/* The store's tables. The numbers are part of the format: add, and never renumber.
 *
 * An id in a key is its length in a byte and then its bytes, highest first. A name in a key is
 * recoded so that memcmp gives HDFS's order, that of signed bytes, and ends with a 0. Numbers in
 * values are varints. */
#ifndef SERVER_NAMESPACE_TABLES_H
#define SERVER_NAMESPACE_TABLES_H

enum table {
    TABLE_CLUSTER = 0,         /* a word → one fact about the whole cluster */
    TABLE_ENTRIES = 1,         /* directory id, name → the inode there (inode.h) */
    TABLE_LINKS = 2,           /* inode id → its directory's id, its name */
    TABLE_DIRECTORIES = 3,     /* directory id → its mtime and totals (directories.h) */
    TABLE_ACCESS = 4,          /* access id → mode, owner, group (access.h) */
    TABLE_DETACHED = 5,        /* id of a deleted directory → the last name reclaimed in it */
    TABLE_SESSIONS = 6,        /* session id → its last sequence and last use (sessions.h) */
    TABLE_REPLIES = 7,         /* session id, last sequence → first sequence, replies */
    TABLE_XATTRS = 8,          /* inode id, name → value (xattrs.h) */
    TABLE_LEASES = 9,          /* inode id → who has it open (leases.h) */
    TABLE_HOLDERS = 10,        /* user, holder → its last renewal, and how many leases it has */
    TABLE_SNAPSHOTS = 11,      /* directory id, name → the snapshot (snapshots.h) */
    TABLE_SNAPSHOT_TXIDS = 12, /* each snapshot's txid, the newest first → its directory's id */
    TABLE_DROPPED = 13,      /* txid of a deleted snapshot → the last copy that it has released */
    TABLE_HISTORY = 14,      /* rows that snapshots need (history.h) */
    TABLE_HELD = 15,         /* holder, key in TABLE_HISTORY → the first txid that needs it */
    TABLE_TRASH = 16,        /* id of a deleted directory → all that undeleting needs (trash.h) */
    TABLE_TRASH_PATHS = 17,  /* user, hash of its path, ~its rank, ~its id */
    TABLE_TRASH_EXPIRY = 18, /* user, when it expires, txid of the delete, ~its id */
    TABLE_SUBSCRIPTIONS = 19, /* name → a Subscription of edit.proto (registry.h) */
    TABLE_MIRRORS = 20,       /* hash of its path → a Mirror of edit.proto (registry.h) */
    TABLE_FAILOVERS = 21,     /* an epoch's lowest byte → the payload of its first batch */
    TABLE_BLOCKS = 22,        /* block id → its stamp, length and state (blocks.h) */
    TABLE_BLOCK_PAGES = 23,   /* page id → a part of a file's list of blocks (layout.h) */
    TABLE_LOOSE_PAGES = 24,   /* id of a page that is to be freed or labelled (holds.h) */
    TABLE_DEPARTURES = 25,    /* a DataNode's id → a Departure of edit.proto (datanode_rows.h) */
    TABLE_RECEIPTS = 26,      /* a call without a session → its reply (receipts.h) */
};

/* Keys of TABLE_CLUSTER. */
#define CLUSTER_MEMBERS "members"
#define CLUSTER_LAST_INODE "last inode"
#define CLUSTER_NEXT_RANK "next rank"
#define CLUSTER_AGREEMENT "agreement"
#define CLUSTER_DATANODES_TXID "datanodes txid"
#define CLUSTER_BLOCKS "blocks"
#define CLUSTER_POOL "pool"

#endif
