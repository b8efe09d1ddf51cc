/* Readers of a simulated cluster's feed. checks.c sees that none is sent what is not committed. */
#ifndef TESTS_SIMULATION_READERS_H
#define TESTS_SIMULATION_READERS_H

#include "server/position.h"
#include "tests/server/tree_copy.h"
#include "tests/simulation/history.h"
#include "tests/simulation/tap.h"

/* Keeps a copy of the tree at `top`, from a Watch. */
struct tree_reader {
    struct tap tap;
    struct history *history;
    const char *top;
    bool wants_details;
    struct tree_copy copy;
    ProtobufCBinaryData cluster_id;
};

void tree_reader_init(struct tree_reader *reader, struct simulation *simulation,
                      struct history *history, const char *top);

/* Follows ReadLog. Each batch has the checksum of the one before, so the last vouches for all. */
struct log_reader {
    struct tap tap;
    struct position last; /* Only the txid, until it has a batch. */
};

void log_reader_init(struct log_reader *reader, struct simulation *simulation);

/* Runs one Find of everything to its end. */
struct finder {
    struct tap tap;
    Pb__Found *found;
};

void finder_init(struct finder *finder, struct simulation *simulation);

/* What it has found at and below `top`. */
struct tree_copy finder_tree(const struct finder *finder, const char *top);

#endif
