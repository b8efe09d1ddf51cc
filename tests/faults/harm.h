/* Harming the files of a node, and seeing how it copes. */
#ifndef TESTS_FAULTS_HARM_H
#define TESTS_FAULTS_HARM_H

#include "base/buffer.h"
#include "tests/cluster/cluster.h"

#define PAGE_BYTES (4 * KIB)

enum harm {
    HARM_FLIP,
    HARM_ZERO_PAGE,
    HARM_TRUNCATE,
    HARM_REMOVE,
    HARM_COUNT,
};

extern const char *const harm_names[HARM_COUNT];

/* A file as it was before any harm. */
struct victim {
    char path[PATH_MAX];
    struct buffer contents;
};

/* Waits for a file in the data directory that matches `pattern` and holds `needle`, which may be
 * NULL, and takes the last such. Leaves the server frozen, so that the file stays as it is. */
void victim_seize(struct victim *victim, struct node *node, const char *pattern,
                  const char *needle);
void victim_free(struct victim *victim);

bool node_file_holds(const struct node *node, const char *pattern, const char *needle);

/* Strikes wherever `needle` is, or with NULL in the middle. */
void victim_harm(const struct victim *victim, enum harm harm, const char *needle);
void victim_flip(const struct victim *victim, size_t offset, unsigned bit);

/* Puts back the bytes that victim_harm took, and no others. */
void victim_heal(const struct victim *victim, enum harm harm, const char *needle);

/* Has `cairn admin verify` scrub every node until all are sound and agree, and returns true. Or
 * returns false, because the node's server has exited. */
bool await_repair(struct node *node);

/* Says whether the node has kept a damaged file, and throws that away. */
bool take_evidence(const struct node *node);

#endif
