/* Stand-ins for DataNodes, which all keep the same text, and for the client that writes it. They
 * live in the trial's arena. */
#ifndef TESTS_SERVER_DEPOT_H
#define TESTS_SERVER_DEPOT_H

#include "server/namespace/blocks.h"
#include "tests/server/solo.h"

#define DEPOT_DATANODES 3
#define DEPOT_BLOCK_SIZE ((size_t)4)

struct stored {
    uint64_t stamp;
    char text[DEPOT_BLOCK_SIZE + 1];
    bool is_finalized;
};

struct depot {
    struct solo *solo;
    struct trial *trial;
    uint64_t first_id;
    struct stored *blocks; /* By id, from the first. A stamp of 0 is none. */
    size_t count;
    bool is_mute; /* It reports nothing. */
};

/* Opens a node too, with files of any block size allowed. */
struct depot *depot_open(struct trial *trial, const struct store_limits *limits);
struct depot *depot_open_beside(struct solo *solo);

/* The DataNodes register and report, as they must after each of the node's starts. */
void depot_join(struct depot *depot);

/* Only "dnN" does. */
void depot_enrol(struct depot *depot, uint16_t number);

struct stored *depot_find(struct depot *depot, uint64_t block_id);
void depot_report(struct depot *depot, uint64_t block_id);

/* The row must be there. */
struct block depot_row(struct depot *depot, uint64_t block_id);

/* With all its blocks. */
Pb__Inode *depot_stat(struct depot *depot, const char *path);

/* As much of the file as its length says. */
const char *depot_read(struct depot *depot, const char *path);

/* Does what the row of the file's last block asks of the DataNodes, and gives their request. */
Pb__Request *depot_recover(struct depot *depot, const char *path);

struct scribe {
    struct depot *depot;
    Pb__Writer *writer;
    Pb__Block *last; /* As the client knows it; NULL if it knows none. */
    bool is_writing; /* To that block. */
};

Pb__Request *layout_request(struct trial *trial, const char *path, uint32_t replication,
                            const char *holder);
Pb__Request *reopen_request(struct trial *trial, const char *path, const char *holder);
Pb__Request *truncate_request(struct trial *trial, const char *path, uint64_t length);

/* Runs a Create or an Append, which must succeed. */
struct scribe *scribe_open(struct depot *depot, Pb__Request *request);

/* The writer's next request of that kind. The first two finalize the last block. */
Pb__Request *scribe_add_request(struct scribe *scribe);
Pb__Request *scribe_complete_request(struct scribe *scribe);
Pb__Request *scribe_sync_request(struct scribe *scribe);
Pb__Request *scribe_abandon_request(struct scribe *scribe, uint64_t block_id);
Pb__Request *scribe_stamp_request(struct scribe *scribe);
Pb__Request *scribe_update_request(struct scribe *scribe, uint64_t stamp);

/* Returns how many of the file's last bytes the node has not been told of, or SIZE_MAX if it has
 * been told nothing. */
size_t scribe_write(struct scribe *scribe, const char *text);

/* Goes on with a new stamp. */
void scribe_mend_pipeline(struct scribe *scribe);
void scribe_close(struct scribe *scribe);

/* A closed file with 3 replicas. */
void depot_put(struct depot *depot, const char *path, const char *text);

#endif
