#include "tests/simulation/tap.h"

#include "tests/simulation/simulation.h"

#define MAX_RETRY_MS 60
#define MAX_WHIM_INTERVAL_MS 2000
#define SILENCE_MS (2 * (uint64_t)FEED_IDLE_MS)

static void dial(struct tap *tap)
{
    struct simulation *simulation = tap->simulation;
    Pb__Batch *batch = batch_of(simulation->trial, tap->begin(tap));

    batch->standby = true;
    tap->stream = stream_open(simulation, simulation_any(simulation)->index, NULL, NULL);
    tap->heard_ms = simulation->now_ms;
    stream_send_batch(tap->stream, batch);
}

void tap_hang_up(struct tap *tap)
{
    if (tap->stream != NULL)
        stream_close(tap->stream);
    tap->stream = NULL;
    tap->away_until_ms = tap->simulation->now_ms + roll(tap->simulation->trial, MAX_RETRY_MS);
}

static void receive(struct tap *tap, const Pb__Reply *reply)
{
    enum cairn_code code = reply_code(reply);

    tap->heard_ms = tap->simulation->now_ms;
    if (code == CAIRN_OK || code == CAIRN_EXPIRED)
        tap->take(tap, reply);
    else if (code != CAIRN_NOT_ACTIVE && code != CAIRN_NOT_FORMATTED && code != CAIRN_UNAVAILABLE)
        violation("a reader is told %s", message_text(tap->simulation->trial, &reply->base));
    if (code != CAIRN_OK)
        tap_hang_up(tap);
}

static void follow_whim(struct tap *tap)
{
    static const uint64_t longest_absences_ms[] = {50, 500, 3000};
    struct simulation *simulation = tap->simulation;
    struct trial *trial = simulation->trial;
    uint64_t longest_ms = PICK(trial, longest_absences_ms);

    if (one_in(trial, 2))
        tap_hang_up(tap);
    else
        stream_set_congested(tap->stream, true);
    tap->away_until_ms = tap->heard_ms = simulation->now_ms + roll(trial, longest_ms);
    tap->next_whim_ms = tap->away_until_ms + roll(trial, MAX_WHIM_INTERVAL_MS);
}

void tap_step(struct tap *tap, bool may_dawdle)
{
    uint64_t now_ms = tap->simulation->now_ms;

    if (may_dawdle && now_ms < tap->away_until_ms)
        return;
    if (tap->stream == NULL)
        dial(tap);
    stream_set_congested(tap->stream, false);
    for (const Pb__Replies *replies;
         tap->stream != NULL && (replies = stream_take(tap->stream)) != NULL;)
        for (size_t i = 0; i < replies->n_replies; i++)
            receive(tap, replies->replies[i]);
    if (tap->stream == NULL)
        return;
    if (stream_is_broken(tap->stream) || now_ms > tap->heard_ms + SILENCE_MS)
        tap_hang_up(tap);
    else if (may_dawdle && now_ms >= tap->next_whim_ms)
        follow_whim(tap);
}
