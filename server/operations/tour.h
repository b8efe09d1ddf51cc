/* Going through a tree depth first, a slice at a time, in memory that grows only with its depth. */
#ifndef SERVER_OPERATIONS_TOUR_H
#define SERVER_OPERATIONS_TOUR_H

#include "base/buffer.h"
#include "server/namespace/directories.h"

/* A directory that the tour is in. */
struct level {
    struct inode directory;
    bool only_changes; /* Visit only the names that may have changed, and pass no inodes. */
    bool is_crowded;
    bool is_marked;   /* The visitor's. */
    uint64_t twin_id; /* If not 0: visit the names that this one has now, and pass no inodes. */
    size_t path_size; /* The tour's. */
};

/* All zeros is a finished one. */
struct tour {
    struct buffer path; /* The innermost directory's, and then the name last visited in it. */
    struct level *levels;
    size_t depth, capacity;
};

struct itinerary {
    struct sight sight;
    struct span span; /* For `only_changes`. */
    void *context;
    /* During a visit the tour's path is that of the entry. */
    int (*visit)(void *context, struct bytes name, const struct inode *inode);
    /* May be NULL. The tour's path is that of the directory. */
    int (*leave)(void *context, const struct level *level);
};

void tour_free(struct tour *tour);

/* Starts anew, at `path` and in no directory. */
void tour_begin(struct tour *tour, struct bytes path);

/* Goes into the directory that the tour's path names: after tour_begin, or in a visit. */
void tour_enter(struct tour *tour, const struct inode *directory);

/* The same, to visit only what may have changed since `from_txid`. `later` is the directory's row
 * at the end of the span. */
void tour_enter_changes(struct tour *tour, const struct inode *directory,
                        const struct directory *later, uint64_t from_txid);

void tour_enter_twin(struct tour *tour, const struct inode *directory, uint64_t twin_id);

/* Goes on until the tour is over, a callback fails, or `*budget` is spent. An entry costs 1. A
 * callback may spend more, or end the slice by spending it all. */
int tour_run(struct tour *tour, const struct itinerary *itinerary, size_t *budget);

static inline bool tour_is_over(const struct tour *tour)
{
    return tour->depth == 0;
}

static inline const struct level *tour_level(const struct tour *tour)
{
    return &tour->levels[tour->depth - 1];
}

/* Marks the innermost directory. Returns false if it was marked already. */
static inline bool tour_mark(struct tour *tour)
{
    bool was_marked = tour_level(tour)->is_marked;

    tour->levels[tour->depth - 1].is_marked = true;
    return !was_marked;
}

static inline void spend(size_t *budget, size_t cost)
{
    *budget -= MIN(*budget, cost);
}

#endif
