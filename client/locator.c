#include "client/locator.h"

#include "base/random.h"
#include "client/wire.h"

#define PROBE_PERIOD_MS 50

/* Pauses stay short for about two seconds, which covers any failover, and then grow. */
#define SHORT_PAUSE_MS 8
#define SHORT_ROUNDS 250
#define LONG_PAUSE_MS 250

void locator_init(struct locator *locator, const struct endpoint_list *endpoints, uint64_t seed)
{
    CHECK(endpoints->count > 0);
    *locator = (struct locator){.addresses = *endpoints, .random = seed};
}

void locator_free(struct locator *locator)
{
    arena_free(&locator->arena);
}

const char *locator_lasting_address(struct locator *locator)
{
    struct known_node *node = &locator->nodes[locator->current];
    const char *address = locator->addresses.items[locator->current].text;

    if (node->lasting_address == NULL)
        node->lasting_address =
            (const char *)arena_copy(&locator->arena, bytes_of_string(address)).data;
    return node->lasting_address;
}

void locator_seek_nearest(struct locator *locator, int preferred)
{
    locator->seeks_nearest = true;
    ranking_init(&locator->ranking, preferred);
    if (preferred != NO_NODE)
        locator->current = (size_t)preferred;
}

static node_set all_nodes(const struct locator *locator)
{
    return (node_set)(((uint64_t)1 << locator->addresses.count) - 1);
}

/* What is known of the nodes */

static void note(struct known_node *node, struct outcome said)
{
    node->last_code = said.code;
    wire_copy_message(node->last_words, sizeof node->last_words, said.message);
}

static void note_silence(struct known_node *node)
{
    note(node, outcome_of_failure(CAIRN_UNAVAILABLE, "no answer"));
}

static struct outcome refusal_in_role(Pb__Role role)
{
    switch (role) {
    case PB__ROLE__UNFORMATTED:
        return outcome_of_failure(CAIRN_NOT_FORMATTED, "not formatted");
    case PB__ROLE__REBUILDING:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "rebuilding");
    case PB__ROLE__STANDBY:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "a standby");
    case PB__ROLE__CANDIDATE:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "a candidate");
    case PB__ROLE__OBSERVER:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "an observer");
    case PB__ROLE__SPARE:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "a spare");
    case PB__ROLE__REMOVED:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "removed from the cluster");
    case PB__ROLE__ACTIVE:
        return outcome_of_failure(CAIRN_OK, "active");
    default:
        return outcome_of_failure(CAIRN_NOT_ACTIVE, "in an unknown role");
    }
}

static int find_id(const struct locator *locator, ProtobufCBinaryData id)
{
    for (size_t i = 0; id.len > 0 && i < locator->addresses.count; i++)
        if (bytes_equal(bytes_of_string(locator->nodes[i].id), from_pb(id)))
            return (int)i;
    return NO_NODE;
}

/* A client may outlast many replacements. */
static int take_place_of_gone(struct locator *locator, const struct endpoint *endpoint)
{
    node_set free = locator->gone & ~locator->probing & ~only_node(locator->current);

    if (free == 0)
        return NO_NODE;
    int node = __builtin_ctz(free);
    locator->gone &= ~only_node((size_t)node);
    locator->addresses.items[node] = *endpoint;
    locator->addresses.version++;
    locator->nodes[node] = (struct known_node){0};
    return node;
}

static void note_who_is_gone(struct locator *locator, const Pb__NodeStatus *of_active)
{
    locator->gone = all_nodes(locator);
    for (size_t i = 0; i < of_active->n_members; i++) {
        int node = find_id(locator, of_active->members[i]->id);
        locator->gone &= node != NO_NODE ? ~only_node((size_t)node) : ~(node_set)0;
    }
}

static int find_or_add_address(struct locator *locator, struct bytes text)
{
    struct endpoint endpoint;
    struct cairn_error ignored;

    if (text.size == 0 || endpoint_parse(&endpoint, text, &ignored) != CAIRN_OK)
        return NO_NODE;
    int node = endpoint_list_add(&locator->addresses, &endpoint);
    return node != NO_NODE ? node : take_place_of_gone(locator, &endpoint);
}

static void set_id(struct known_node *node, ProtobufCBinaryData id)
{
    if (id.len < sizeof node->id)
        *bytes_copy(node->id, from_pb(id)) = '\0';
}

/* A node that is known by its id keeps the address at which it was reached: the one in the
 * configuration may not work from here. Returns the active that `status` names. */
static int learn(struct locator *locator, size_t speaker, const Pb__NodeStatus *status)
{
    set_id(&locator->nodes[speaker], status->id);
    if (status->role == PB__ROLE__ACTIVE)
        note_who_is_gone(locator, status);
    for (size_t i = 0; i < status->n_members; i++) {
        const Pb__Member *member = status->members[i];
        if (find_id(locator, member->id) != NO_NODE)
            continue;
        int added = find_or_add_address(locator, from_pb(member->address));
        if (added == NO_NODE)
            continue;
        set_id(&locator->nodes[added], member->id);
        locator->gone &= ~only_node((size_t)added);
    }
    return status->role == PB__ROLE__ACTIVE ? (int)speaker : find_id(locator, status->active_id);
}

/* A node that is down must not keep a client waiting that most of the others refuse. */
static bool most_deny(const struct locator *locator)
{
    size_t denials = 0;

    for (size_t i = 0; i < locator->addresses.count; i++) {
        enum cairn_code code = locator->nodes[i].last_code;
        if (code != CAIRN_DENIED && (code != CAIRN_UNAVAILABLE || locator->rounds == 0))
            return false;
        denials += code == CAIRN_DENIED;
    }
    return 2 * denials > locator->addresses.count;
}

enum cairn_code locator_verdict(const struct locator *locator)
{
    enum cairn_code verdict = CAIRN_OK;
    bool members_known = false;

    if (most_deny(locator))
        return CAIRN_DENIED;
    for (size_t i = 0; i < locator->addresses.count; i++)
        members_known |= locator->nodes[i].id[0] != '\0';
    for (size_t i = 0; i < locator->addresses.count; i++) {
        const struct known_node *node = &locator->nodes[i];
        if (members_known && node->id[0] == '\0')
            continue;
        if (node->last_code != CAIRN_NOT_FORMATTED && node->last_code != CAIRN_DENIED)
            return CAIRN_OK;
        if (verdict != CAIRN_DENIED)
            verdict = node->last_code;
    }
    return verdict;
}

void locator_explain(const struct locator *locator, struct cairn_error *err)
{
    const char *separator = ": ";

    for (size_t i = 0; i < locator->addresses.count; i++) {
        if (locator->nodes[i].last_words[0] == '\0')
            continue;
        struct cairn_error so_far = *err;
        (void)error_set(err, so_far.code, "%s%s%s (%s)", so_far.message, separator,
                        locator->addresses.items[i].text, locator->nodes[i].last_words);
        separator = ", ";
    }
}

/* The search */

static uint64_t next_pause_ms(struct locator *locator)
{
    unsigned rounds = locator->rounds++;
    uint64_t pause_ms =
        rounds < SHORT_ROUNDS
            ? MIN(1 + rounds, SHORT_PAUSE_MS)
            : MIN(SHORT_PAUSE_MS * (uint64_t)(rounds - SHORT_ROUNDS + 1), LONG_PAUSE_MS);

    return pause_ms + random_below(&locator->random, pause_ms / 2 + 1);
}

uint64_t locator_next_try_ms(struct locator *locator, uint64_t now_ms)
{
    struct known_node *node = &locator->nodes[locator->current];

    if (locator->pause_owed)
        locator->paused_until_ms = now_ms + next_pause_ms(locator);
    locator->pause_owed = false;
    if (node->last_words[0] == '\0')
        note_silence(node);
    return locator->paused_until_ms;
}

void locator_pause(struct locator *locator)
{
    locator->pause_owed = true;
}

static void move_to(struct locator *locator, size_t node)
{
    locator->current = node;
    locator->epoch = 0;
    locator->at_candidate = false;
}

static void move_on(struct locator *locator, struct outcome why, int hint)
{
    size_t count = locator->addresses.count;
    size_t next = hint != NO_NODE ? (size_t)hint : (locator->current + 1) % count;

    note(&locator->nodes[locator->current], why);
    locator->tried |= only_node(locator->current);
    if (locator->tried == all_nodes(locator)) {
        locator->tried = 0;
        locator_pause(locator);
    }
    if (locator->seeks_nearest) {
        ranking_shun(&locator->ranking, locator->current);
        next = ranking_best(&locator->ranking, all_nodes(locator) & ~locator->tried);
    }
    while (locator->tried & only_node(next))
        next = (next + 1) % count;
    move_to(locator, next);
}

void locator_move_on(struct locator *locator, const struct outcome *why, struct bytes hint)
{
    move_on(locator, *why, find_or_add_address(locator, hint));
}

bool locator_greeted(struct locator *locator, const Pb__NodeStatus *status)
{
    int active = learn(locator, locator->current, status);
    bool candidate = status->role == PB__ROLE__CANDIDATE;

    locator->at_standby = locator->seeks_nearest && status_is_of_reader(status);
    if (status->role != PB__ROLE__ACTIVE && !candidate && !locator->at_standby) {
        move_on(locator, refusal_in_role(status->role), active);
        return false;
    }
    /* A candidate holds requests until it serves, but may lose its epoch to another node. */
    locator->epoch = status->epoch - (candidate && status->epoch > 0);
    locator->at_candidate = candidate;
    note_silence(&locator->nodes[locator->current]);
    return true;
}

void locator_end_search(struct locator *locator)
{
    if (locator->tried == 0 && locator->rounds == 0 && !locator->pause_owed)
        return;
    locator->tried = 0;
    locator->rounds = 0;
    locator->pause_owed = false;
    locator->paused_until_ms = 0;
    for (size_t i = 0; i < locator->addresses.count; i++)
        locator->nodes[i].last_code = CAIRN_OK;
}

/* Probes */

static node_set start_probes(struct locator *locator, node_set nodes)
{
    nodes &= ~locator->probing;
    locator->probing |= nodes;
    for (size_t i = 0; i < locator->addresses.count; i++) {
        if (!(nodes & only_node(i)))
            continue;
        if (locator->nodes[i].last_words[0] == '\0')
            note_silence(&locator->nodes[i]);
        if (locator->seeks_nearest)
            ranking_on_asked(&locator->ranking, i);
    }
    return nodes;
}

node_set locator_start_survey(struct locator *locator, uint64_t now_ms)
{
    if (!locator->seeks_nearest || !ranking_step(&locator->ranking, now_ms))
        return 0;
    return start_probes(locator, all_nodes(locator));
}

node_set locator_start_probes(struct locator *locator, uint64_t now_ms)
{
    /* Its own status tells a standby that is stuck from one that is at work on a long read. */
    node_set skipped = locator->seeks_nearest ? 0 : only_node(locator->current);

    if (now_ms < locator->next_probe_ms)
        return 0;
    locator->next_probe_ms = now_ms + PROBE_PERIOD_MS;
    note_silence(&locator->nodes[locator->current]);
    return start_probes(locator, all_nodes(locator) & ~skipped);
}

static bool move_to_newer_active(struct locator *locator, int active, const Pb__NodeStatus *status)
{
    bool is_newer = status->epoch > locator->epoch ||
                    (locator->at_candidate && status->role == PB__ROLE__ACTIVE);

    if (active == NO_NODE || (size_t)active == locator->current || !is_newer)
        return false;
    locator->tried |= only_node(locator->current);
    locator->tried &= ~only_node((size_t)active);
    move_to(locator, (size_t)active);
    /* Should that one be silent too, a node that still names an older active must not draw us back.
     */
    locator->epoch = status->epoch;
    return true;
}

static bool move_to_better_reader(struct locator *locator, bool silent)
{
    int better = ranking_replace(&locator->ranking, locator->current, all_nodes(locator), silent);

    if (better != NO_NODE)
        move_to(locator, (size_t)better);
    return better != NO_NODE;
}

bool locator_probed(struct locator *locator, size_t node, const struct outcome *outcome,
                    uint64_t round_trip_us, bool silent)
{
    const Pb__NodeStatus *status = (const Pb__NodeStatus *)outcome->result;

    locator->probing &= ~only_node(node);
    if (locator->seeks_nearest)
        ranking_on_answer(&locator->ranking, node, status, round_trip_us);
    if (outcome->code != CAIRN_OK) {
        note(&locator->nodes[node], *outcome);
        return false;
    }
    note(&locator->nodes[node], refusal_in_role(status->role));

    int active = learn(locator, node, status);
    if (!locator->seeks_nearest)
        return silent && move_to_newer_active(locator, active, status);
    if (node == locator->current)
        locator->at_standby = status_is_of_reader(status);
    return move_to_better_reader(locator, silent);
}
