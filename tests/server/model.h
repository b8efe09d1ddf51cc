/* A deliberately naive namespace: a tree in memory, with nothing cached and nothing summed ahead.
 * All of it lives in the trial's arena, and it borrows strings from the requests. */
#ifndef TESTS_SERVER_MODEL_H
#define TESTS_SERVER_MODEL_H

#include "tests/server/requests.h"

#define MODEL_MAX_DEPTH 256

struct model_inode {
    const char *name;
    Pb__Inode stat; /* As Stat gives it. */
    struct model_inode *parent;
    struct model_inode *children; /* In listing order. */
    struct model_inode *prev, *next;
};

struct model {
    struct trial *trial;
    struct model_inode *root;
    uint64_t last_id;
    struct model_inode **made; /* By id less the root's, deleted ones too. */
    size_t capacity;

    /* Of the next request. */
    const char *user;
    uint64_t now_ms;
};

/* model.c: the tree */

void model_init(struct model *model, struct trial *trial, const char *owner, uint64_t now_ms);
void model_free(struct model *model);

/* Where a path leads: the last inode on it, and the names that are left. */
struct lookup {
    struct model_inode *last;
    const char *missing[MODEL_MAX_DEPTH];
    size_t missing_count;
};

/* For a well-formed path. Fails only for an id that names nothing. */
int model_look_up(struct model *model, ProtobufCBinaryData path, struct lookup *lookup);
int model_find(struct model *model, ProtobufCBinaryData path, struct model_inode **inode);

/* NULL if it has been deleted, or was never made. */
struct model_inode *model_by_id(const struct model *model, uint64_t id);
const char *model_path(struct model *model, const struct model_inode *inode);

struct model_inode *model_make(struct model *model, struct model_inode *parent, const char *name,
                               Pb__InodeType type, uint32_t mode);
void model_attach(struct model *model, struct model_inode *inode, struct model_inode *parent,
                  const char *name);
void model_detach(struct model *model, struct model_inode *inode);

/* An inode is within itself. */
bool model_is_within(const struct model_inode *inode, const struct model_inode *ancestor);
int model_compare_names(const char *a, const char *b);

static inline bool model_is_directory(const struct model_inode *inode)
{
    return inode->stat.type == PB__INODE_TYPE__DIRECTORY;
}

/* model_operations.c */

/* The reply that the request should get, but for its id, a txid and an error's message. */
Pb__Reply *model_answer(struct model *model, const Pb__Request *request);

/* model_requests.c: random requests, most of which concern what the tree holds */

Pb__Request *model_random_write(struct model *model);
Pb__Request *model_random_read(struct model *model);
const char *model_random_user(struct model *model);

#endif
