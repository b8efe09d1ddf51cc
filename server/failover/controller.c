#include "server/failover/controller.h"

#include "base/random.h"

#define RELEASE_INTERVAL_MS 50

void controller_init(struct controller *controller, uint64_t lease_ms, uint64_t seed)
{
    *controller = (struct controller){.lease_ms = lease_ms, .random_state = seed};
}

/* At random, so that two that have failed together do not try together again. */
static uint64_t pause_ms(struct controller *controller)
{
    return controller->lease_ms / 20 +
           random_below(&controller->random_state, controller->lease_ms / 6 + 1);
}

void controller_on_report(struct controller *controller, uint64_t now_ms, uint64_t incarnation,
                          bool is_vacant)
{
    if (incarnation == controller->exited_incarnation)
        return;
    /* A campaign that comes to nothing lasts half a lease, or two halves. */
    if (is_vacant && !controller->is_vacant && controller->campaigned_ms != 0 &&
        now_ms <= controller->campaigned_ms + controller->lease_ms)
        controller->next_campaign_ms = now_ms + pause_ms(controller);
    controller->health = SERVER_HEALTHY;
    controller->reported_ms = now_ms;
    controller->is_vacant = is_vacant;
}

void controller_on_exit(struct controller *controller, uint64_t now_ms, uint64_t incarnation)
{
    controller->health = SERVER_EXITED;
    controller->exited_incarnation = incarnation;
    controller->release_until_ms = now_ms + controller->lease_ms;
    controller->next_release_ms = now_ms;
}

struct controller_orders controller_step(struct controller *controller, uint64_t now_ms)
{
    struct controller_orders orders = {0};

    if (controller->health == SERVER_HEALTHY &&
        now_ms >= controller->reported_ms + controller->lease_ms)
        controller->health = SERVER_SILENT;
    if (controller->health == SERVER_HEALTHY && controller->is_vacant && !controller->lacks_lock &&
        now_ms >= controller->next_campaign_ms) {
        orders.campaign = true;
        controller->campaigned_ms = now_ms;
        controller->next_campaign_ms = now_ms + pause_ms(controller);
    }
    /* The word may be lost, so it is repeated for as long as a lease could last. */
    if (now_ms < controller->release_until_ms && now_ms >= controller->next_release_ms) {
        orders.released_incarnation = controller->exited_incarnation;
        controller->next_release_ms = now_ms + RELEASE_INTERVAL_MS;
    }
    return orders;
}
