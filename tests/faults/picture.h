/* A picture of a subtree: all that one user can know of it, as facts about paths. One is taken with
 * ordinary reads, or drawn from the feed by the rules that its header gives. */
#ifndef TESTS_FAULTS_PICTURE_H
#define TESTS_FAULTS_PICTURE_H

#include "cairn.h"

/* All zeros is an empty one. */
struct picture {
    struct fact *facts;
    size_t count, capacity;
};

void picture_free(struct picture *picture);

static inline bool is_out_of_sight(int code)
{
    return code == CAIRN_NOT_FOUND || code == CAIRN_NOT_DIRECTORY || code == CAIRN_DENIED;
}

/* The tree must be at rest. One that is missing or hidden leaves the picture empty. */
void picture_take(struct picture *picture, struct cairn *client, const char *path);

/* For an event with details. Returns NULL, or how it contradicts the picture. */
const char *picture_apply(struct picture *picture, const struct cairn_event *event);

/* A mirror's inodes have ids of their own. */
void picture_forget_ids(struct picture *picture);

/* Prints the differences, and fails if there are any. */
void assert_same_picture(const struct picture *source, const struct picture *copy,
                         const char *copy_name);

#endif
