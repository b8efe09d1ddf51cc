/* A formatted cluster of one node, called as if each call blocked. Its wall clock moves only when
 * the test moves it. */
#ifndef TESTS_SERVER_SOLO_H
#define TESTS_SERVER_SOLO_H

#include "tests/server/test_node.h"

struct solo {
    struct trial *trial;
    struct config *config;
    struct test_node node;
    struct connection connection;
    bool holds_syncs; /* While it is set, nothing commits. */
    bool holds_reads; /* While it is set, no read that has been lent is run. */
};

/* It lives in the trial's arena. */
struct solo *solo_open(struct trial *trial, const struct store_limits *limits);
/* Another cluster, with the default limits, in a directory of that name. */
struct solo *solo_open_another(struct trial *trial, const char *name);

void solo_close(struct solo *solo);

/* Both follow a crash. The second has lost the store's file. */
void solo_restart(struct solo *solo);
void solo_rebuild_store(struct solo *solo);

void solo_idle(struct solo *solo, uint64_t duration_ms);

/* Returns the replies in the order of the requests, with a scan's pages joined into one. Of a
 * feed's it gives the last. */
Pb__Reply **solo_send(struct solo *solo, const Pb__Batch *batch);
Pb__Reply *solo_call(struct solo *solo, Pb__Request *request);
Pb__Reply *solo_call_as(struct solo *solo, const char *user, Pb__Request *request);

/* The second half of solo_send, for a batch that the test has sent on a connection of its own. */
Pb__Reply **solo_await(struct solo *solo, struct connection *connection, const Pb__Batch *batch);

/* solo_call, for a request that must succeed. */
Pb__Reply *solo_do(struct solo *solo, Pb__Request *request);
Pb__Reply *solo_do_as(struct solo *solo, const char *user, Pb__Request *request);

uint64_t solo_txid(const struct solo *solo);

/* Fails unless the rows add up to it. */
uint64_t solo_digest(struct solo *solo);

size_t solo_count_rows(struct solo *solo, unsigned table);

#define assert_refused(trial, reply, expected_code, words)                             \
    do {                                                                               \
        const Pb__Reply *refusal = (reply);                                            \
        assert_string_equal(code_name(reply_code(refusal)), code_name(expected_code)); \
        assert_contains(text_of(trial, refusal->error->message), (words));             \
    } while (0)

#define assert_call_refused(solo, request, code, words) \
    assert_refused((solo)->trial, solo_call(solo, request), code, words)

#endif
