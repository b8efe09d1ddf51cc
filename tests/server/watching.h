/* Watches and mirrors of one node, driven by a test. */
#ifndef TESTS_SERVER_WATCHING_H
#define TESTS_SERVER_WATCHING_H

#include "tests/server/solo.h"
#include "tests/server/tree_copy.h"

/* Opens `connection` if need be, and starts the watch on it. */
void watching_start(struct solo *solo, struct connection *connection, const char *user,
                    Pb__Request *request);

/* Waits for its next reply. NULL after the last. */
Pb__Reply *watching_next(struct solo *solo, struct connection *connection);

/* Runs a watch that is to end by itself, and gives its pages as one. NULL, with the trial's `err`,
 * if it is refused. */
Pb__Changes *watching_all(struct solo *solo, const char *user, Pb__Request *request);

/* watching_all, which must succeed, as a line for each event: "RENAME /a /b". */
const char *watching_story(struct solo *solo, const char *user, Pb__Request *request);
const char *story_of(struct trial *trial, const Pb__Changes *page);

Pb__FeedPosition *position_at(struct trial *trial, uint64_t txid);
Pb__Request *watch_request(struct trial *trial, const char *path, uint64_t from_txid);

/* Writes and checkpoints until all that came before may be purged. */
void watching_outrun(struct solo *solo);

/* What the user can find out about a tree by reads alone. */
struct tree_copy watching_truth(struct solo *solo, const char *user, const char *top);

#define SOURCE_CLUSTER "00000000-0000-4000-8000-000000000001"

/* The target's end of a mirror. */
struct pump {
    struct solo *target;
    const char *path, *source_path;
    Pb__Mirror *mirror;
    ProtobufCBinaryData last_listed;
    size_t requests;
    const char *differences; /* A line for each. */
};

Pb__Request *pump_request(struct pump *pump, Pb__UpdateMirrorRequest__Action action);
void pump_attach(struct pump *pump, bool force);

/* Takes events off the front of a page, and keeps track of a listing among them. */
void drop_applied(Pb__Changes *page, size_t count, ProtobufCBinaryData *last_listed);

/* Applies the whole page, or with `may_stop` only what one request gets through. */
void pump_page(struct pump *pump, const Pb__Changes *page, bool may_stop);

/* Brings the mirror up to the source's present, and then validates it if `audit`. */
void pump_all(struct pump *pump, struct solo *source, bool audit);

#endif
