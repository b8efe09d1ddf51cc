/* A small namespace with one of everything in it, and requests that make sense there. */
#ifndef TESTS_FUZZ_EXAMPLES_H
#define TESTS_FUZZ_EXAMPLES_H

#include "tests/server/depot.h"

#define EXAMPLE_COUNT 15
#define EXAMPLE_OF_MEMBERS (EXAMPLE_COUNT - 1)
#define EXAMPLE_OF_READS 1
#define BLOCK_EXAMPLE_COUNT 5

struct furnished {
    struct solo *solo;
    const Pb__Session *session;
    const Pb__Written *open_file;
};

/* Each call makes the same ids, in the same directory. Close it with furnished_close. */
struct furnished furnished_open(struct trial *trial);

/* Leaves no files. */
void furnished_close(const struct furnished *furnished);

/* On both clocks, with a few turns for what then expires. */
void solo_pass_time(struct solo *solo, uint64_t duration_ms);

/* Fails unless its log brings an empty store to the same digest. */
void solo_check_replay(struct solo *solo);

/* Together these and the examples of blocks have every operation. */
Pb__Batch *example_batch(const struct furnished *furnished, size_t index);

/* Adds DataNodes and files with blocks, and returns the writer of one that is open. */
struct scribe *furnish_with_blocks(struct solo *solo);

Pb__Batch *example_of_blocks(struct scribe *scribe, size_t index);

/* These never end. */
Pb__Batch *example_watch(struct trial *trial, const char *user, const char *path);
Pb__Batch *example_log_reader(struct trial *trial);

#endif
