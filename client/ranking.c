#include "client/ranking.h"

#include "proto/protocol.h"

/* The first surveys come quickly: one finds the members, and the next includes connecting. */
#define EARLY_SURVEYS 4
#define EARLY_SURVEY_PERIOD_MS 20
#define SURVEY_PERIOD_MS 1000

/* A node is frozen once a probe is this much later than two of its round trips. */
#define FROZEN_MS 100

#define FIRST_SHUN_MS 1000
#define LONGEST_SHUN_MS 32000

/* A move must gain this and a quarter of the round trip, or noise would keep the client moving. */
#define LEAST_GAIN_US 100

#define UNMEASURED UINT64_MAX

void ranking_init(struct ranking *ranking, int preferred)
{
    *ranking = (struct ranking){.preferred = preferred};
}

bool ranking_step(struct ranking *ranking, uint64_t now_ms)
{
    ranking->now_ms = now_ms;
    if (now_ms < ranking->next_survey_ms)
        return false;
    ranking->next_survey_ms =
        now_ms + (++ranking->surveys < EARLY_SURVEYS ? EARLY_SURVEY_PERIOD_MS : SURVEY_PERIOD_MS);
    return true;
}

/* Events */

void ranking_on_asked(struct ranking *ranking, size_t node)
{
    struct rank *rank = &ranking->nodes[node];

    rank->asked = true;
    rank->asked_at_ms = ranking->now_ms;
    rank->due_txid = ranking->newest_txid;
}

static bool can_serve(const Pb__NodeStatus *status)
{
    return status->role == PB__ROLE__ACTIVE ||
           (status_is_of_reader(status) && status->active_id.len > 0);
}

void ranking_on_answer(struct ranking *ranking, size_t node, const Pb__NodeStatus *status,
                       uint64_t round_trip_us)
{
    struct rank *rank = &ranking->nodes[node];

    rank->asked = false;
    rank->failing = status == NULL || !can_serve(status) || status->applied_txid < rank->due_txid;
    if (status == NULL)
        return;
    rank->round_trips_us[rank->samples++ % ROUND_TRIP_SAMPLES] = round_trip_us;
    ranking->newest_txid = MAX(ranking->newest_txid, status->applied_txid);
}

void ranking_shun(struct ranking *ranking, size_t node)
{
    struct rank *rank = &ranking->nodes[node];

    rank->failing = true;
    if (ranking->now_ms < rank->shunned_until_ms)
        return;
    bool again = rank->shun_ms > 0 && ranking->now_ms - rank->shunned_until_ms < LONGEST_SHUN_MS;
    rank->shun_ms = again ? MIN(2 * rank->shun_ms, LONGEST_SHUN_MS) : FIRST_SHUN_MS;
    rank->shunned_until_ms = ranking->now_ms + rank->shun_ms;
}

/* Judging */

static uint64_t round_trip_us(const struct rank *rank)
{
    uint64_t least = UNMEASURED;

    for (size_t i = 0; i < MIN(rank->samples, ROUND_TRIP_SAMPLES); i++)
        least = MIN(least, rank->round_trips_us[i]);
    return least;
}

static bool is_stuck(const struct ranking *ranking, size_t node)
{
    const struct rank *rank = &ranking->nodes[node];
    uint64_t usual_ms = rank->samples > 0 ? round_trip_us(rank) / 1000 : 0;

    return rank->failing ||
           (rank->asked && ranking->now_ms - rank->asked_at_ms >= FROZEN_MS + 2 * usual_ms);
}

static bool is_in_good_standing(const struct ranking *ranking, size_t node)
{
    return !is_stuck(ranking, node) && ranking->now_ms >= ranking->nodes[node].shunned_until_ms;
}

static bool is_preferred(const struct ranking *ranking, size_t node)
{
    return (int)node == ranking->preferred;
}

static bool ranks_above(const struct ranking *ranking, size_t a, size_t b)
{
    if (is_in_good_standing(ranking, a) != is_in_good_standing(ranking, b))
        return is_in_good_standing(ranking, a);
    if (is_preferred(ranking, a) || is_preferred(ranking, b))
        return is_preferred(ranking, a);
    return round_trip_us(&ranking->nodes[a]) < round_trip_us(&ranking->nodes[b]);
}

size_t ranking_best(const struct ranking *ranking, node_set nodes)
{
    CHECK(nodes != 0);
    size_t best = (size_t)__builtin_ctz(nodes);

    for (size_t node = best + 1; node < MAX_ENDPOINTS; node++)
        if ((nodes & only_node(node)) && ranks_above(ranking, node, best))
            best = node;
    return best;
}

static bool is_worth_a_move(const struct ranking *ranking, size_t from, size_t to)
{
    uint64_t from_us = round_trip_us(&ranking->nodes[from]);
    uint64_t to_us = round_trip_us(&ranking->nodes[to]);

    if (!is_in_good_standing(ranking, to) || is_preferred(ranking, from))
        return false;
    return is_preferred(ranking, to) ||
           (from_us != UNMEASURED && to_us + MAX(LEAST_GAIN_US, from_us / 4) <= from_us);
}

int ranking_replace(struct ranking *ranking, size_t current, node_set nodes, bool silent)
{
    node_set well = 0;

    for (size_t node = 0; node < MAX_ENDPOINTS; node++)
        if (node != current && ranking->nodes[node].samples > 0 && !is_stuck(ranking, node))
            well |= nodes & only_node(node);
    if (well == 0)
        return NO_NODE;

    size_t best = ranking_best(ranking, well);
    if (!(silent ? is_stuck(ranking, current) : is_worth_a_move(ranking, current, best)))
        return NO_NODE;
    if (silent)
        ranking_shun(ranking, current);
    return (int)best;
}
