#include "server/rpc/streams.h"

#include <stdlib.h>
#include <utlist.h>

#include "proto/message.h"
#include "proto/protocol.h"

/* Past any of these the stream is not read, and flow control holds the client back. */
#define MAX_QUEUED_BATCHES 64
#define MAX_QUEUED_BYTES (256 * KIB) /* Unless they are of one batch. */
#define MAX_UNANSWERED 32768
#define MAX_UNSENT_BYTES (2 * MIB)

struct client_stream {
    struct caller caller;
    struct streams *streams;
    struct rpc_stream *stream;
    bool has_sent_all, is_stranger;
    struct client_stream *prev, *next;
    struct client_stream *prev_stranger, *next_stranger;
};

static void drop_from_strangers(struct client_stream *client)
{
    if (!client->is_stranger)
        return;
    DL_DELETE2(client->streams->strangers, client, prev_stranger, next_stranger);
    client->streams->stranger_count--;
    client->is_stranger = false;
}

/* With no `status` the stream is cancelled. */
static void end(struct client_stream *client, const struct rpc_status *status)
{
    service_forget(client->streams->service, &client->caller);
    rpc_stream_finish(client->stream, status);
    drop_from_strangers(client);
    DL_DELETE(client->streams->open, client);
    free(client);
}

static bool has_enough_queued(const struct caller *caller)
{
    return caller->queued >= MAX_QUEUED_BATCHES ||
           (caller->queued > 1 && caller->queued_bytes >= MAX_QUEUED_BYTES);
}

/* May end the stream. */
static void regulate(void *context)
{
    struct client_stream *client = context;
    struct caller *caller = &client->caller;

    if (client->has_sent_all && caller->unanswered == 0 && !caller->has_mail) {
        struct rpc_status done = rpc_status_of(GRPC_STATUS_OK, "");
        end(client, &done);
        return;
    }
    if (caller->tenant != NULL)
        drop_from_strangers(client);
    size_t unsent_bytes = rpc_stream_queued_bytes(client->stream);
    service_note_unsent(client->streams->service, caller, unsent_bytes);
    service_set_congested(client->streams->service, caller, unsent_bytes >= MAX_UNSENT_BYTES);
    /* A batch that is past a limit is never queued, so only its refusals can hold back the next. */
    rpc_stream_pause(client->stream,
                     has_enough_queued(caller) || caller->unanswered >= MAX_UNANSWERED ||
                         (caller->exceeded != NULL && (unsent_bytes > 0 || caller->has_mail)));
}

static void deliver(struct caller *caller, struct bytes replies)
{
    struct client_stream *client = CONTAINER_OF(caller, struct client_stream, caller);

    rpc_stream_send(client->stream, replies);
    regulate(client);
}

static int submit(struct client_stream *client, struct bytes message, struct cairn_error *err)
{
    struct submission *submission = submission_create();

    submission->batch = message_unpack(&pb__batch__descriptor, message, &submission->arena);
    if (submission->batch != NULL)
        return service_submit(client->streams->service, &client->caller, submission, err);
    (void)error_set(err, CAIRN_INVALID_ARGUMENT, "the message is not a well-formed cairn.v1.Batch");
    return service_reject(client->streams->service, &client->caller, submission, err);
}

static void on_message(void *context, struct bytes message)
{
    struct cairn_error err;

    if (submit(context, message, &err) == 0) {
        regulate(context);
        return;
    }
    struct rpc_status refusal = rpc_status_of(code_grpc_status(err.code), err.message);
    end(context, &refusal);
}

static void on_half_close(void *context)
{
    struct client_stream *client = context;

    client->has_sent_all = true;
    regulate(client);
}

static void on_end(void *context, const struct rpc_status *status)
{
    (void)status;
    end(context, NULL);
}

/* The oldest makes room, not the newest, which may be the superuser's. */
static void add_stranger(struct streams *streams, struct client_stream *client)
{
    struct rpc_status crowded =
        rpc_status_of(GRPC_STATUS_UNAVAILABLE, "too many streams are open and unused");

    DL_APPEND2(streams->strangers, client, prev_stranger, next_stranger);
    client->is_stranger = true;
    if (++streams->stranger_count > service_config(streams->service)->max_connections)
        end(streams->strangers, &crowded);
}

static void on_stream(void *context, struct rpc_stream *stream)
{
    static const struct rpc_stream_handler handler = {
        .on_message = on_message,
        .on_sent = regulate,
        .on_half_close = on_half_close,
        .on_end = on_end,
    };
    struct client_stream *client = must_calloc(1, sizeof *client);
    struct rpc_caller origin = rpc_stream_caller(stream);

    client->caller.deliver = deliver;
    caller_introduce(&client->caller, origin.name, origin.address);
    client->streams = context;
    client->stream = stream;
    DL_APPEND(client->streams->open, client);
    rpc_stream_accept(stream, &handler, client);
    add_stranger(client->streams, client);
}

struct rpc_route streams_route(struct streams *streams)
{
    return (struct rpc_route){.method = STREAM_METHOD, .context = streams, .on_stream = on_stream};
}

void streams_close(struct streams *streams)
{
    struct client_stream *client;
    struct client_stream *next;

    DL_FOREACH_SAFE (streams->open, client, next)
        end(client, NULL);
}
