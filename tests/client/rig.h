/* A router under test. Tests read as traces: each step's work is written out as text and compared.
 *
 *   close          close the link            open 1     open one to node 1
 *   status, open_session, stat, create#3     requests; #3 is a sequence
 *   [s1 ack 2]     the batch's session       probe 2    ask node 2 for its status
 *   done 0=OK      call 0 finished */
#ifndef TESTS_CLIENT_RIG_H
#define TESTS_CLIENT_RIG_H

#include "client/router.h"
#include "tests/support/test.h"

#define NODES 3
#define TIMEOUT_MS 30000
#define MAX_CALLS 70000

extern const char *const ids[NODES];
extern const char *const addresses[NODES];

struct rig {
    struct router *router;
    struct arena arena;
    uint64_t now_ms;
    struct router_work work;
    uint64_t last_id; /* Of the latest request. */
    size_t call_count;
    struct call calls[MAX_CALLS];
};

void rebuild(struct rig *rig, size_t endpoint_count, struct router_options options);
int rig_setup(void **state);
int rig_teardown(void **state);

/* Steps the router, and returns the trace. */
const char *step(struct rig *rig);

#define expect(rig, trace) assert_string_equal(step(rig), trace)

#define expect_after(rig, wait_ms, trace) \
    do {                                  \
        (rig)->now_ms += (wait_ms);       \
        expect(rig, trace);               \
    } while (0)

/* Events */

struct call *submit(struct rig *rig, enum route route);
void *new_message(struct rig *rig, const ProtobufCMessageDescriptor *type);
void reply(struct rig *rig, uint64_t id, Pb__Reply__ResultCase result, void *body);
void answer(struct rig *rig, const struct call *call);
void refuse_id(struct rig *rig, uint64_t id, enum cairn_code code, const char *hint);
void refuse(struct rig *rig, const struct call *call, enum cairn_code code);
Pb__NodeStatus *status_of(struct rig *rig, int node, Pb__Role role, uint64_t epoch,
                          const char *active_id);
void greet(struct rig *rig, int node, Pb__Role role, uint64_t epoch, const char *active_id);
void greet_as_active(struct rig *rig, int node, uint64_t epoch);
void answer_probe(struct rig *rig, int node, uint64_t epoch, const char *active_id);
void grant_session(struct rig *rig, const char *id);
void break_link(struct rig *rig);

/* Leaves a link to node 0, active in epoch 5, with session s1 and sequence 1 used by call 0. */
struct rig *established(struct rig *rig);

const char *message_of(struct rig *rig, const struct call *call);

#endif
