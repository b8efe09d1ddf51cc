#include "tests/simulation/reshaper.h"

#define MIN_VOTERS 3

static const struct membership *membership_at(const struct machine *active)
{
    return replica_membership(&active->server.node->replica);
}

void reshaper_configure(struct reshaper *reshaper)
{
    struct simulation *simulation = reshaper->simulation;
    struct trial *trial = simulation->trial;
    bool has_priorities = one_in(trial, 2);

    simulation->config->replace_after_ms = simulation->config->lease_ms * (1 + roll(trial, 4));
    FOR_EACH_MACHINE (simulation, machine)
        simulation->config->nodes[machine->index].priority = has_priorities ? roll(trial, 3) : 0;
}

bool reshaper_is_member(const struct machine *active, const struct machine *machine)
{
    return membership_has(membership_at(active), machine_seat(&active->server.roster, machine));
}

const char *reshaper_unrest(const struct machine *active)
{
    const struct membership *membership = membership_at(active);

    FOR_EACH_SEAT (membership->nodes, seat)
        if (!membership_has_settled(membership, seat) || membership->members[seat].replaces != 0)
            return "a change of members is not complete";
    return membership->is_read_only ? "the namespace is frozen" : NULL;
}

static void count_changes(struct reshaper *reshaper, const struct machine *active)
{
    const struct membership *membership = membership_at(active);
    struct coverage *coverage = reshaper->simulation->coverage;
    struct reshaper was = *reshaper;
    unsigned called = 0;

    reshaper->members = reshaper->spares = 0;
    FOR_EACH_SEAT (membership->nodes, seat) {
        unsigned bit = 1U << machine_at(&active->server.roster, seat);

        reshaper->members |= bit;
        reshaper->voters |= membership_votes(membership, seat) ? bit : 0;
        reshaper->spares |= membership->members[seat].duty == DUTY_SPARE ? bit : 0;
        called |= membership->members[seat].replaces != 0 ? bit : 0;
    }
    reshaper->voters &= reshaper->members;
    coverage->removals += (was.members & ~reshaper->members) != 0;
    coverage->new_voters += was.members != 0 && (reshaper->voters & ~was.voters) != 0;
    coverage->spares_called += (was.spares & ~reshaper->spares & called) != 0;
}

static bool may_remove(const struct membership *membership, int seat)
{
    int staying = 0;

    FOR_EACH_SEAT (membership->voters & ~ONLY_SEAT(seat), other)
        staying += !membership_is_leaving(membership, other);
    return membership->members[seat].duty != DUTY_VOTER || staying >= MIN_VOTERS;
}

static Pb__Request *addition(struct trial *trial, const struct node_config *node,
                             const struct machine *other)
{
    static const enum duty duties[] = {DUTY_VOTER, DUTY_VOTER, DUTY_OBSERVER, DUTY_SPARE,
                                       DUTY_SPARE};
    Pb__Request *request = REQUEST(trial, ADD_MEMBER);
    Pb__AddMemberRequest *body = request->add_member;

    body->id = string_to_pb(node->id);
    body->address = string_to_pb(node->client_address);
    body->peer_address = string_to_pb(node->peer_address);
    body->duty = (Pb__Duty)PICK(trial, duties);
    if (body->duty == PB__DUTY__DUTY_VOTER && one_in(trial, 2))
        body->replaces = string_to_pb(machine_name(other));
    return request;
}

static Pb__Request *freezing(struct trial *trial, bool on)
{
    Pb__Request *request = REQUEST(trial, SET_READ_ONLY);

    request->set_read_only->on = on;
    return request;
}

/* Many of these are refused. */
static Pb__Request *choose(struct reshaper *reshaper, const struct machine *active)
{
    struct simulation *simulation = reshaper->simulation;
    struct trial *trial = simulation->trial;
    const struct membership *membership = membership_at(active);
    const struct machine *machine = one_in(trial, 5) ? active : simulation_any(simulation);
    int seat = machine_seat(&active->server.roster, machine);
    Pb__Request *request;

    if (membership->is_read_only || one_in(trial, 15)) {
        reshaper->has_frozen = true;
        return freezing(trial, !membership->is_read_only);
    }
    if (!membership_has(membership, seat) || one_in(trial, 8))
        return addition(trial, &simulation->config->nodes[machine->index],
                        simulation_any(simulation));
    if (may_remove(membership, seat) && !one_in(trial, 4)) {
        request = REQUEST(trial, REMOVE_MEMBER);
        request->remove_member->id = string_to_pb(machine_name(machine));
    } else {
        request = REQUEST(trial, SET_MAINTENANCE);
        request->set_maintenance->id = string_to_pb(machine_name(machine));
        request->set_maintenance->on =
            !membership->members[seat].in_maintenance && one_in(trial, 2);
    }
    return request;
}

void reshaper_step(struct reshaper *reshaper, bool is_ending)
{
    struct simulation *simulation = reshaper->simulation;
    const struct machine *active = simulation_active(simulation);
    struct errand *errand = &reshaper->errand;

    if (errand_poll(errand) && errand->unanswered == 0)
        simulation->coverage->refused_changes += reply_code(*errand->replies) == CAIRN_WRONG_STATE;
    if (simulation->now_ms >= reshaper->next_ms + 4 * simulation->config->lease_ms)
        errand_cancel(errand);
    if (active == NULL || !replica_may_amend(&active->server.node->replica))
        return;
    count_changes(reshaper, active);
    /* A request from the past would act on other members than it was chosen for. */
    if (errand->stream != NULL || simulation->now_ms < reshaper->next_ms ||
        (!membership_at(active)->is_read_only && (is_ending || streams_have_strays(simulation))))
        return;
    reshaper->next_ms = simulation->now_ms + roll(simulation->trial, simulation->config->lease_ms);
    Pb__Request *request = choose(reshaper, active);
    LOG_INFO("operator", "asks %s for %s", machine_name(active),
             message_text(simulation->trial, &request->base));
    errand_ask(errand, simulation, active->index, request);
}
