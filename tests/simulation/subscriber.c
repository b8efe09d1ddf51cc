#include "tests/simulation/subscriber.h"

#include "tests/simulation/simulation.h"

#define NAME "index"
#define MAX_PAUSE_MS 400

static Pb__Request *next_request(const struct subscriber *subscriber)
{
    struct trial *trial = subscriber->simulation->trial;
    Pb__Request *request;

    if (subscriber->belief == UNSUBSCRIBED) {
        request = PATH_REQUEST(trial, CREATE_SUBSCRIPTION, NAME);
        request->create_subscription->from = one_in(trial, 3) ? NULL : subscriber->copy->position;
    } else if (one_in(trial, 20)) {
        request = PATH_REQUEST(trial, DROP_SUBSCRIPTION, NAME);
    } else if (one_in(trial, 5)) {
        request = PATH_REQUEST(trial, LIST_SUBSCRIPTIONS, NAME);
    } else {
        request = PATH_REQUEST(trial, ADVANCE_SUBSCRIPTION, NAME);
        request->advance_subscription->position = subscriber->copy->position;
        request->advance_subscription->restart = subscriber->belief == LAPSED;
    }
    return request;
}

static void take_answer(struct subscriber *subscriber, const Pb__Reply *reply)
{
    struct simulation *simulation = subscriber->simulation;
    Pb__Request__OperationCase operation = subscriber->operation;
    enum cairn_code code = reply_code(reply);

    if (code == CAIRN_NOT_FOUND ||
        (code == CAIRN_OK && operation == PB__REQUEST__OPERATION_DROP_SUBSCRIPTION)) {
        subscriber->belief = UNSUBSCRIBED;
    } else if (code == CAIRN_OK || code == CAIRN_EXISTS || code == CAIRN_CONDITION_FAILED) {
        subscriber->belief = SUBSCRIBED;
    } else if (code == CAIRN_EXPIRED && operation == PB__REQUEST__OPERATION_ADVANCE_SUBSCRIPTION) {
        subscriber->belief = LAPSED;
        simulation->coverage->expired_subscriptions++;
    } else if (code != CAIRN_EXPIRED && (code < CAIRN_NOT_ACTIVE || code >= CAIRN_IO)) {
        violation("a subscriber is told %s", message_text(simulation->trial, &reply->base));
    }
}

static void ask_active(struct subscriber *subscriber, Pb__Request *request)
{
    const struct machine *active = simulation_active(subscriber->simulation);

    if (active == NULL)
        return;
    subscriber->operation = request->operation_case;
    errand_ask(&subscriber->errand, subscriber->simulation, active->index, request);
}

static bool is_answered(struct subscriber *subscriber)
{
    return errand_poll(&subscriber->errand) && subscriber->errand.unanswered == 0;
}

void subscriber_step(struct subscriber *subscriber)
{
    struct simulation *simulation = subscriber->simulation;

    if (is_answered(subscriber))
        take_answer(subscriber, *subscriber->errand.replies);
    if (simulation->now_ms < subscriber->next_ms)
        return;
    subscriber->next_ms = simulation->now_ms + roll(simulation->trial, MAX_PAUSE_MS);
    ask_active(subscriber, next_request(subscriber));
}

bool subscriber_leave(struct subscriber *subscriber)
{
    if (!subscriber->is_leaving) {
        errand_cancel(&subscriber->errand);
        subscriber->belief = SUBSCRIBED; /* A reply may have been lost. */
        subscriber->is_leaving = true;
    }
    if (is_answered(subscriber))
        take_answer(subscriber, *subscriber->errand.replies);
    if (subscriber->belief != UNSUBSCRIBED && subscriber->errand.stream == NULL)
        ask_active(subscriber,
                   PATH_REQUEST(subscriber->simulation->trial, DROP_SUBSCRIPTION, NAME));
    return subscriber->belief == UNSUBSCRIBED;
}
