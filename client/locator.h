/* Which node to talk to, and when. Part of the router: no I/O and no clock.
 *
 * The search for the active goes in rounds. A round tries each node at most once, in the order of
 * the hints that they give, so that stale hints cannot make it spin. Rounds are a pause apart.
 *
 * A locator that seeks the nearest node takes a standby too, and goes by its ranking, not by hints.
 */
#ifndef CLIENT_LOCATOR_H
#define CLIENT_LOCATOR_H

#include "base/arena.h"
#include "client/call.h"
#include "client/ranking.h"

struct known_node {
    char id[NODE_ID_SIZE];       /* Empty until some node's status names it. */
    const char *lasting_address; /* NULL until it is asked for. */
    enum cairn_code last_code;
    char last_words[240]; /* Empty if it was never asked. */
};

struct locator {
    struct endpoint_list addresses; /* Grows, and once it is full gives away what is `gone`. */
    struct known_node nodes[MAX_ENDPOINTS];
    struct arena arena;
    node_set gone; /* No members, by the last active's status. */

    size_t current;    /* In use, or the next to try. */
    uint64_t epoch;    /* An active of a higher epoch is not the current node. */
    bool at_candidate; /* When it greeted. Its epoch may never have come about. */

    node_set tried;  /* In this round. */
    unsigned rounds; /* Since the search began. */
    bool pause_owed;
    uint64_t paused_until_ms;
    uint64_t random;

    node_set probing;
    uint64_t next_probe_ms;

    bool seeks_nearest;
    bool at_standby; /* The current node, when it last gave its status. */
    struct ranking ranking;
};

/* `seed` decides the pauses' jitter. */
void locator_init(struct locator *locator, const struct endpoint_list *endpoints, uint64_t seed);
void locator_free(struct locator *locator);

/* The current node's. It lasts as the locator does, even if the node's place is given away. */
const char *locator_lasting_address(struct locator *locator);

/* From now on, seeks the nearest node that can serve reads. `preferred` may be NO_NODE. */
void locator_seek_nearest(struct locator *locator, int preferred);

/* When the current node may be tried. */
uint64_t locator_next_try_ms(struct locator *locator, uint64_t now_ms);

/* Puts a pause before the next try. */
void locator_pause(struct locator *locator);

/* Takes the current node's status. Returns true if it may serve, and otherwise moves on. */
bool locator_greeted(struct locator *locator, const Pb__NodeStatus *status);

/* The current node does not serve: moves on, to `hint` if that is an address. */
void locator_move_on(struct locator *locator, const struct outcome *why, struct bytes hint);

/* The active has answered, or nobody wants it any more. The next search starts afresh. */
void locator_end_search(struct locator *locator);

/* Returns the nodes whose round trips to measure now, by probes: none, unless it seeks the nearest.
 */
node_set locator_start_survey(struct locator *locator, uint64_t now_ms);

/* The current node is silent. Returns the nodes whose status to ask for now; call again at
 * `next_probe_ms`. Each probe must be followed by locator_probed. */
node_set locator_start_probes(struct locator *locator, uint64_t now_ms);

/* Takes the outcome of a probe, and returns true if it moves to another node: to a nearer one, or
 * if the current one is `silent`, to a newer active or away from a standby that is stuck. */
bool locator_probed(struct locator *locator, size_t node, const struct outcome *outcome,
                    uint64_t round_trip_us, bool silent);

/* CAIRN_NOT_FORMATTED or CAIRN_DENIED if that is the last word of every node, and it is no use
 * waiting; CAIRN_DENIED too if most say so and the rest are down; else CAIRN_OK. */
enum cairn_code locator_verdict(const struct locator *locator);

/* Appends what each node last said to the message of `err`. */
void locator_explain(const struct locator *locator, struct cairn_error *err);

#endif
