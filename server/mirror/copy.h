/* One request's worth of events, on their way into a mirror. Private to the mirror.
 *
 * They were checked and ordered where they came from, so they pass no permission, inherit nothing,
 * and keep their user and their time. One that does not fit the copy is made to, or passed over: a
 * stuck mirror could not even be validated. */
#ifndef SERVER_MIRROR_COPY_H
#define SERVER_MIRROR_COPY_H

#include "server/operations/call.h"

struct copy {
    struct call *call;
    Edit__Mirror *mirror;
    size_t depth;                /* Of the mirror's path. */
    size_t log_bytes, row_bytes; /* Before the request. */
    bool is_audit;
    Pb__MirrorUpdate *result;
    size_t difference_bytes;
    ProtobufCBinaryData last_listed; /* Empty at the start of a listing. */
    struct walk last_walk;           /* To there, if the event before has left it; else zeros. */
};

/* entries.c */

/* Walks to where a path of the source's lies in the copy. */
int copy_walk(struct copy *copy, ProtobufCBinaryData source_path, struct walk *walk);

/* Renames can leave inodes beyond the limits on a path that is written to. They are passed over. */
bool copy_can_change(struct copy *copy, const struct walk *walk);

/* Makes the end of the walk what the event's `after` says. */
int copy_entry(struct copy *copy, struct walk *walk, const Pb__Event *event);

/* For any event but a listing's. `is_done` is as for merge_listing. */
int copy_change(struct copy *copy, const Pb__Event *event, bool *is_done);

/* Notes what an audit has had to mend. */
void copy_note(struct copy *copy, Pb__Difference__Kind kind, struct bytes path);

/* How full the edit is. */
enum load {
    LOAD_LIGHT,
    LOAD_HEAVY, /* Stop after the source's transaction. */
    LOAD_FULL,
};

enum load copy_load(const struct copy *copy);

/* merge.c */

/* For a listing's events. What the copy has between two entries of the listing is removed, so a
 * copy that is nearly right stays whole while it is mended. Leaves `is_done` false if that filled
 * the edit: send the event again. */
int merge_listing(struct copy *copy, const Pb__Event *event, bool *is_done);

/* The cluster's root stays when the source's goes, and loses its entries instead. */
int merge_empty_root(struct copy *copy, const struct walk *root, bool *is_done);

#endif
