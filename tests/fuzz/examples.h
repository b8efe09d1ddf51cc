/* A small namespace with one of everything in it, and requests that make sense there. */
#ifndef TESTS_FUZZ_EXAMPLES_H
#define TESTS_FUZZ_EXAMPLES_H

#include "tests/server/solo.h"

#define EXAMPLE_COUNT 15
#define EXAMPLE_OF_MEMBERS (EXAMPLE_COUNT - 1)
#define EXAMPLE_OF_READS 1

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

/* Together the examples have every operation. */
Pb__Batch *example_batch(const struct furnished *furnished, size_t index);

/* These never end. */
Pb__Batch *example_watch(struct trial *trial, const char *user, const char *path);
Pb__Batch *example_log_reader(struct trial *trial);

#endif
