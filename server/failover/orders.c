#include "server/failover/orders.h"

void orders_send(struct controller_orders orders, const struct config *config, int self,
                 void *context, void (*send)(void *context, int to, const Peer__Message *message))
{
    Peer__Message message = PEER__MESSAGE__INIT;
    Peer__Release release = PEER__RELEASE__INIT;
    Peer__Empty campaign = PEER__EMPTY__INIT;

    if (orders.released_incarnation != 0) {
        release.incarnation = orders.released_incarnation;
        release.epoch = UINT64_MAX;
        message.body_case = PEER__MESSAGE__BODY_RELEASE;
        message.release = &release;
        for (int node = 0; node < (int)config->node_count; node++)
            send(context, node, &message);
    }
    if (orders.campaign) {
        message.body_case = PEER__MESSAGE__BODY_CAMPAIGN;
        message.campaign = &campaign;
        send(context, self, &message);
    }
}
