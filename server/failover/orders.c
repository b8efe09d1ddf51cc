#include "server/failover/orders.h"

#include "cairn.pb-c.h"

void orders_send(struct controller_orders orders, const struct roster *roster, void *context,
                 void (*send)(void *context, int to, const Peer__Message *message))
{
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Release release = PEER__RELEASE__INIT;
    Peer__Empty campaign = PEER__EMPTY__INIT;

    if (orders.released_incarnation != 0) {
        release.incarnation = orders.released_incarnation;
        release.epoch = UINT64_MAX;
        release.cause = PB__FAILOVER__CAUSE__EXIT;
        message.body_case = PEER__MESSAGE__BODY_RELEASE;
        message.release = &release;
        FOR_EACH_SEAT (roster->members, node)
            send(context, node, &message);
    }
    if (orders.campaign) {
        message.body_case = PEER__MESSAGE__BODY_CAMPAIGN;
        message.campaign = &campaign;
        send(context, roster->self, &message);
    }
}

void orders_note_members(struct roster *roster, const Peer__Report *report)
{
    seat_set members = 0;
    struct cairn_error ignored;

    for (size_t i = 0; i < MIN(report->n_members, MAX_MEMBERS); i++)
        if (seat_check(report->members[i], &ignored) == 0)
            members |= ONLY_SEAT(roster_enlist(roster, report->members[i], SOURCE_ITSELF));
    roster->members = members;
}
