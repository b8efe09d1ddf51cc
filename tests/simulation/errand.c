#include "tests/simulation/errand.h"

#include "tests/simulation/simulation.h"

void errand_start(struct errand *errand, struct simulation *simulation, int node,
                  const Pb__Batch *batch)
{
    errand_cancel(errand);
    errand->stream = stream_open(simulation, node, NULL, NULL);
    errand->unanswered = batch->n_requests;
    errand->replies = (Pb__Reply **)arena_alloc(&simulation->trial->arena,
                                                batch->n_requests * sizeof(Pb__Reply *));
    stream_send_batch(errand->stream, batch);
}

void errand_ask(struct errand *errand, struct simulation *simulation, int node,
                Pb__Request *request)
{
    errand_start(errand, simulation, node, batch_of(simulation->trial, request));
}

bool errand_poll(struct errand *errand)
{
    if (errand->stream == NULL)
        return false;
    for (const Pb__Replies *replies; (replies = stream_take(errand->stream)) != NULL;)
        for (size_t i = 0; i < replies->n_replies; i++, errand->unanswered--)
            errand->replies[replies->replies[i]->id] = replies->replies[i];
    if (errand->unanswered > 0 && !stream_is_broken(errand->stream))
        return false;
    errand_cancel(errand);
    return true;
}

void errand_cancel(struct errand *errand)
{
    if (errand->stream != NULL)
        stream_close(errand->stream);
    errand->stream = NULL;
}
