#include "tests/simulation/streams.h"

#include <stdlib.h>
#include <utlist.h>

#include "tests/simulation/simulation.h"

/* With neither a batch nor replies, it ends its direction. */
struct packet {
    uint64_t due_ms;
    struct submission *submission;
    const Pb__Replies *replies;
    struct packet *prev, *next;
};

struct direction {
    struct packet *packets;
    bool has_end; /* It takes nothing more. */
};

struct stream {
    struct machine *machine;
    witness_fn *witness;
    void *context;
    struct direction up, down;
    bool is_closed; /* By the client. */
    bool is_congested;
    enum {
        UNSEEN,
        SERVED,
        FORGOTTEN
    } at_server;
    struct caller caller;
    struct stream *prev, *next;
};

static void put(const struct stream *stream, struct direction *direction, struct packet contents)
{
    struct simulation *simulation = stream->machine->simulation;
    struct weather weather = simulation->weather;
    struct packet *packet = must_malloc(sizeof *packet);

    /* A straggler holds up all behind it. */
    weather.straggler_percent = MIN(weather.straggler_percent, 1);
    *packet = contents;
    packet->due_ms = simulation->now_ms + weather_delay_ms(&weather, simulation->trial);
    DL_APPEND(direction->packets, packet);
}

static void put_end(const struct stream *stream, struct direction *direction)
{
    if (!direction->has_end)
        put(stream, direction, (struct packet){0});
    direction->has_end = true;
}

static void drop_first(struct direction *direction)
{
    struct packet *packet = direction->packets;

    DL_DELETE(direction->packets, packet);
    if (packet->submission != NULL)
        submission_destroy(packet->submission);
    free(packet);
}

static void drop_all(struct direction *direction)
{
    while (direction->packets != NULL)
        drop_first(direction);
    direction->has_end = false;
}

static struct packet *first_due(const struct stream *stream, const struct direction *direction)
{
    uint64_t now_ms = stream->machine->simulation->now_ms;
    struct packet *packet = direction->packets;

    return packet != NULL && packet->due_ms < now_ms &&
                   stream->machine->unreachable_until_ms <= now_ms
               ? packet
               : NULL;
}

static void cut(struct stream *stream)
{
    struct trial *trial = stream->machine->simulation->trial;

    if (one_in(trial, 2))
        drop_all(&stream->up);
    if (!one_in(trial, 4))
        drop_all(&stream->down);
    put_end(stream, &stream->up);
    put_end(stream, &stream->down);
}

/* The server's end */

static void deliver(struct caller *caller, struct bytes packed)
{
    struct stream *stream = CONTAINER_OF(caller, struct stream, caller);
    struct machine *machine = stream->machine;
    struct simulation *simulation = machine->simulation;

    if (!machine_may_send(machine))
        return;
    const Pb__Replies *replies =
        message_unpack(&pb__replies__descriptor, packed, &simulation->trial->arena);
    CHECK(replies != NULL);
    for (size_t i = 0; i < replies->n_replies; i++) {
        const Pb__Reply *reply = replies->replies[i];

        trace_event(machine_name(machine), "replies", code_name(reply_code(reply)), reply->id,
                    reply->result_case == PB__REPLY__RESULT_WRITTEN ? reply->written->txid : 0);
        checks_on_reply(machine, reply);
        if (stream->witness != NULL)
            stream->witness(stream->context, reply);
    }
    if (!stream->down.has_end)
        put(stream, &stream->down, (struct packet){.replies = replies});
    if (roll(simulation->trial, 100) < simulation->weather.break_percent)
        cut(stream);
}

static void forget(struct stream *stream)
{
    if (stream->at_server == SERVED)
        service_forget(stream->machine->server.service, &stream->caller);
    stream->at_server = FORGOTTEN;
    put_end(stream, &stream->down);
}

static void serve(struct stream *stream)
{
    struct test_node *server = &stream->machine->server;
    struct cairn_error *err = &server->host.trial->err;

    for (struct packet *packet; (packet = first_due(stream, &stream->up)) != NULL;) {
        struct submission *submission = packet->submission;

        if (submission == NULL || server->node == NULL || stream->at_server == FORGOTTEN) {
            drop_first(&stream->up);
            forget(stream);
            continue;
        }
        packet->submission = NULL;
        drop_first(&stream->up);
        stream->at_server = SERVED;
        assert_ok(service_submit(server->service, &stream->caller, submission, err), err);
    }
    if (stream->at_server == SERVED)
        service_set_congested(server->service, &stream->caller, stream->is_congested);
}

static void destroy(struct simulation *simulation, struct stream *stream)
{
    drop_all(&stream->up);
    drop_all(&stream->down);
    DL_DELETE(simulation->streams, stream);
    free(stream);
}

void streams_serve(struct machine *machine)
{
    struct stream *stream;
    struct stream *next;

    DL_FOREACH_SAFE (machine->simulation->streams, stream, next) {
        if (stream->machine != machine)
            continue;
        serve(stream);
        if (stream->is_closed && stream->at_server == FORGOTTEN)
            destroy(machine->simulation, stream);
    }
}

void streams_hang_up(struct machine *machine, bool loses_power)
{
    struct stream *stream;

    DL_FOREACH (machine->simulation->streams, stream) {
        if (stream->machine != machine)
            continue;
        if (loses_power && one_in(machine->simulation->trial, 2))
            drop_all(&stream->down);
        forget(stream);
    }
}

void streams_break(struct machine *machine)
{
    struct stream *stream;

    DL_FOREACH (machine->simulation->streams, stream)
        if (stream->machine == machine)
            cut(stream);
}

bool streams_have_strays(const struct simulation *simulation)
{
    const struct stream *stream;

    DL_FOREACH (simulation->streams, stream)
        if (stream->at_server != FORGOTTEN &&
            (stream->is_closed || stream->up.packets != NULL ||
             (stream->caller.unanswered > 0 && stream->caller.follower == NULL)))
            return true;
    return false;
}

void streams_free(struct simulation *simulation)
{
    while (simulation->streams != NULL)
        destroy(simulation, simulation->streams);
}

/* The client's end */

struct stream *stream_open(struct simulation *simulation, int node, witness_fn *witness,
                           void *context)
{
    struct stream *stream = must_malloc(sizeof *stream);

    *stream = (struct stream){.machine = &simulation->machines[node],
                              .witness = witness,
                              .context = context,
                              .caller = {.deliver = deliver}};
    DL_APPEND(simulation->streams, stream);
    return stream;
}

void stream_send(struct stream *stream, struct bytes batch)
{
    if (stream->up.has_end)
        return;
    struct submission *submission = submission_create();
    submission->batch = message_unpack(&pb__batch__descriptor, batch, &submission->arena);
    CHECK(submission->batch != NULL);
    put(stream, &stream->up, (struct packet){.submission = submission});
}

void stream_send_batch(struct stream *stream, const Pb__Batch *batch)
{
    struct buffer packed = {0};

    message_pack(&packed, &batch->base);
    stream_send(stream, buffer_bytes(&packed));
    buffer_free(&packed);
}

void stream_set_congested(struct stream *stream, bool is_congested)
{
    stream->is_congested = is_congested;
}

const Pb__Replies *stream_take(struct stream *stream)
{
    const struct packet *packet = first_due(stream, &stream->down);

    if (packet == NULL || packet->replies == NULL)
        return NULL;
    const Pb__Replies *replies = packet->replies;
    drop_first(&stream->down);
    return replies;
}

bool stream_is_broken(const struct stream *stream)
{
    const struct packet *packet = first_due(stream, &stream->down);

    return packet != NULL && packet->replies == NULL;
}

void stream_close(struct stream *stream)
{
    stream->is_closed = true;
    put_end(stream, &stream->up);
}
