#include "server/hadoop/port.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>
#include <uv.h>

#include "base/logger.h"
#include "base/open_files.h"
#include "config/address.h"
#include "proto/rpc.h"
#include "server/hadoop/admission.h"
#include "server/hadoop/conversation.h"
#include "server/io/doorbell.h"
#include "tls/refusals.h"

#define FRAMES_PER_TURN 512
#define FRAMES_PER_VISIT 32

/* For a client to introduce itself, to send the rest of a frame, or to read its replies. */
#define PATIENCE_MS 60000

/* The Go client takes a closed connection for a dead node, so an idle one stays unless over half
 * the places are taken. */
#define CROWDED_IDLE_MS 20000
#define KEEPALIVE_S 60
#define REVIEW_INTERVAL_MS 100
#define REVIEWS_PER_INTERVAL 256

struct connection {
    struct conversation conversation;
    uv_tcp_t socket;
    uv_write_t write;
    uv_shutdown_t shutdown;
    struct buffer writing; /* What `write` has; empty between writes. */
    enum party party;
    bool is_in; /* False until it is let in, and once it is closing. */
    bool is_reading, is_shut;
    bool is_ready, is_due;  /* On those lists. */
    uint64_t progressed_ms; /* When it last had nothing unfinished, or finished something. */
    struct connection *prev, *next;
    struct connection *prev_ready, *next_ready;
    struct connection *prev_due, *next_due;
    struct connection *prev_candidate, *next_candidate;
};

struct hadoop_port {
    struct switchboard board;
    uv_loop_t loop;
    uv_tcp_t listeners[RPC_MAX_LISTENERS];
    size_t listener_count;
    struct doorbell *doorbell;
    bool must_run; /* libuv has yet to tell the kernel of a change, or to finish a close. */

    struct connection *connections; /* The next to be reviewed first. */
    struct connection *ready;       /* They may have a frame to take. */
    struct connection *due;         /* They have output, or may want input again. */
    struct connection *candidates;  /* The oldest first. */
    size_t count;
    struct admission admission;
    struct refusals refusals;
    uint64_t next_review_ms;
    char arrived[MODEST_FRAME_BYTES];
};

static struct hadoop_port *port_of(const struct connection *connection)
{
    return CONTAINER_OF(connection->socket.loop, struct hadoop_port, loop);
}

static uv_stream_t *stream_of(struct connection *connection)
{
    return (uv_stream_t *)&connection->socket;
}

static uint64_t now_ms(const struct hadoop_port *port)
{
    return port->board.node->replica.progress.now_ms;
}

static void set_ready(struct connection *connection, bool is_ready)
{
    struct hadoop_port *port = port_of(connection);

    if (is_ready && !connection->is_ready)
        DL_APPEND2(port->ready, connection, prev_ready, next_ready);
    else if (!is_ready && connection->is_ready)
        DL_DELETE2(port->ready, connection, prev_ready, next_ready);
    connection->is_ready = is_ready;
}

static void set_due(struct connection *connection, bool is_due)
{
    struct hadoop_port *port = port_of(connection);

    if (is_due && !connection->is_due)
        DL_APPEND2(port->due, connection, prev_due, next_due);
    else if (!is_due && connection->is_due)
        DL_DELETE2(port->due, connection, prev_due, next_due);
    connection->is_due = is_due;
}

/* Places */

static const struct in6_addr *ip_of(const struct connection *connection)
{
    return &connection->conversation.origin.ip;
}

static void take_place(struct connection *connection, enum party party)
{
    struct hadoop_port *port = port_of(connection);

    connection->party = party;
    admission_enter(&port->admission, ip_of(connection), party);
    if (party == PARTY_CANDIDATE)
        DL_APPEND2(port->candidates, connection, prev_candidate, next_candidate);
}

static void leave_place(struct connection *connection)
{
    struct hadoop_port *port = port_of(connection);

    admission_leave(&port->admission, ip_of(connection), connection->party);
    if (connection->party == PARTY_CANDIDATE)
        DL_DELETE2(port->candidates, connection, prev_candidate, next_candidate);
}

static const char *objection_to(const struct connection *connection, enum party party)
{
    return admission_objection(&port_of(connection)->admission, ip_of(connection), party);
}

static void log_refusal(const struct connection *connection, const char *reason)
{
    struct hadoop_port *port = port_of(connection);

    refusals_log(&port->refusals, port->board.node->host->name,
                 connection->conversation.origin.address, reason);
}

/* Moves one that has just said what it is. Returns false if there is no room for that. */
static bool settle(struct connection *connection)
{
    const struct conversation *conversation = &connection->conversation;
    enum party party = conversation->is_datanode ? PARTY_DATANODE : PARTY_CLIENT;

    if (conversation->stage != STAGE_CALLS || connection->party == party ||
        connection->party == PARTY_STRANGER)
        return true;
    const char *objection = objection_to(connection, party);
    if (objection != NULL) {
        log_refusal(connection, objection);
        return false;
    }
    leave_place(connection);
    take_place(connection, party);
    return true;
}

/* Closing */

static void on_closed(uv_handle_t *socket)
{
    struct connection *connection = CONTAINER_OF(socket, struct connection, socket);

    buffer_free(&connection->writing);
    free(connection);
}

static void hang_up(struct connection *connection)
{
    struct hadoop_port *port = port_of(connection);

    if (connection->is_in) {
        conversation_end(&connection->conversation);
        set_ready(connection, false);
        set_due(connection, false);
        DL_DELETE(port->connections, connection);
        port->count--;
        leave_place(connection);
    }
    connection->is_in = false;
    uv_close((uv_handle_t *)&connection->socket, on_closed);
    port->must_run = true;
}

/* Reading */

static void lend_buffer(uv_handle_t *socket, size_t suggested_size, uv_buf_t *buffer)
{
    struct hadoop_port *port = CONTAINER_OF(socket->loop, struct hadoop_port, loop);

    (void)suggested_size;
    *buffer = uv_buf_init(port->arrived, sizeof port->arrived);
}

static void regulate(struct connection *connection);

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct connection *connection = CONTAINER_OF(socket, struct connection, socket);

    if (size < 0) {
        hang_up(connection);
    } else if (size > 0) {
        if (!conversation_awaits_client(&connection->conversation))
            connection->progressed_ms = now_ms(port_of(connection));
        conversation_receive(&connection->conversation, bytes_of(buffer->base, (size_t)size));
        set_ready(connection, true);
        regulate(connection);
    }
}

static void regulate(struct connection *connection)
{
    bool wants_input = conversation_wants_input(&connection->conversation);

    if (wants_input == connection->is_reading)
        return;
    connection->is_reading = wants_input;
    connection->progressed_ms = now_ms(port_of(connection));
    port_of(connection)->must_run = true;
    if (wants_input)
        (void)uv_read_start(stream_of(connection), lend_buffer, on_read);
    else
        (void)uv_read_stop(stream_of(connection));
}

bool hadoop_port_poll(struct hadoop_port *port)
{
    if (port == NULL)
        return false;
    if (port->must_run || !doorbell_is_armed(port->doorbell)) {
        port->must_run = false;
        (void)uv_run(&port->loop, UV_RUN_NOWAIT);
    }
    return port->ready != NULL || port->due != NULL || port->must_run;
}

void hadoop_port_rest(struct hadoop_port *port)
{
    if (port != NULL)
        doorbell_arm(port->doorbell);
}

static bool has_overstayed(const struct connection *connection)
{
    const struct hadoop_port *port = port_of(connection);
    uint64_t quiet_ms = now_ms(port) - connection->progressed_ms;

    if (conversation_awaits_client(&connection->conversation))
        return quiet_ms >= PATIENCE_MS;
    return quiet_ms >= CROWDED_IDLE_MS && connection->is_reading &&
           connection->conversation.call_count == 0 && connection->party == PARTY_CLIENT &&
           port->admission.counts[PARTY_CLIENT] > port->admission.limits[PARTY_CLIENT] / 2;
}

/* Ends what has overstayed, and has those that wait for room try again. */
static void review(struct hadoop_port *port)
{
    for (size_t left = MIN(port->count, REVIEWS_PER_INTERVAL); left > 0; left--) {
        struct connection *connection = port->connections;

        DL_DELETE(port->connections, connection);
        DL_APPEND(port->connections, connection);
        if (has_overstayed(connection))
            hang_up(connection);
        else if (!connection->is_reading)
            set_ready(connection, true);
    }
    port->next_review_ms = now_ms(port) + REVIEW_INTERVAL_MS;
}

/* Returns how many frames it took. */
static size_t visit(struct connection *connection)
{
    size_t count = 0;

    for (; count < FRAMES_PER_VISIT && conversation_step(&connection->conversation); count++)
        if (!settle(connection)) {
            hang_up(connection);
            return count + 1;
        }
    if (count > 0 && connection->party != PARTY_STRANGER)
        connection->progressed_ms = now_ms(port_of(connection));
    set_ready(connection, false);
    set_ready(connection, count == FRAMES_PER_VISIT);
    regulate(connection);
    return count;
}

void hadoop_port_take_calls(struct hadoop_port *port)
{
    if (port == NULL)
        return;
    if (now_ms(port) >= port->next_review_ms)
        review(port);
    for (size_t total = 0; port->ready != NULL && total < FRAMES_PER_TURN;)
        total += visit(port->ready);
}

/* Writing */

static void on_output(struct conversation *conversation)
{
    set_due(CONTAINER_OF(conversation, struct connection, conversation), true);
}

static void note_sent(struct connection *connection)
{
    conversation_note_sent(&connection->conversation, connection->writing.size);
    buffer_free(&connection->writing);
    if (connection->party != PARTY_STRANGER)
        connection->progressed_ms = now_ms(port_of(connection));
    if (connection->conversation.input.size > 0)
        set_ready(connection, true);
}

static void on_written(uv_write_t *write, int status)
{
    struct connection *connection = CONTAINER_OF(write, struct connection, write);

    if (!connection->is_in)
        return;
    if (status != 0) {
        hang_up(connection);
        return;
    }
    note_sent(connection);
    set_due(connection, true);
}

/* Returns false if the connection has failed. */
static bool send_output(struct connection *connection)
{
    struct buffer *writing = &connection->writing;

    *writing = connection->conversation.output;
    connection->conversation.output = (struct buffer){0};
    uv_buf_t rest = {(char *)writing->data, writing->size};
    int sent = uv_try_write(stream_of(connection), &rest, 1);
    if (sent < 0 && sent != UV_EAGAIN)
        return false;
    rest.base += MAX(sent, 0);
    rest.len -= (size_t)MAX(sent, 0);
    if (rest.len == 0) {
        note_sent(connection);
        return true;
    }
    port_of(connection)->must_run = true;
    return uv_write(&connection->write, stream_of(connection), &rest, 1, on_written) == 0;
}

static void flush(struct connection *connection)
{
    const struct conversation *conversation = &connection->conversation;

    if (conversation->stage == STAGE_DROPPED ||
        (connection->writing.size == 0 && conversation->output.size > 0 &&
         !send_output(connection))) {
        hang_up(connection);
    } else if (conversation->stage == STAGE_ENDING && conversation->unsent_bytes == 0 &&
               !connection->is_shut) {
        /* Closing on unread input would reset the connection, and the last words with it. */
        connection->is_shut = port_of(connection)->must_run = true;
        (void)uv_shutdown(&connection->shutdown, stream_of(connection), NULL);
        regulate(connection);
    }
}

bool hadoop_port_flush(struct hadoop_port *port)
{
    if (port == NULL)
        return false;
    while (port->due != NULL) {
        struct connection *connection = port->due;
        set_due(connection, false);
        flush(connection);
    }
    return hadoop_port_poll(port);
}

/* Accepting */

static bool identify(struct connection *connection)
{
    struct sockaddr_storage storage;
    struct sockaddr *peer = (struct sockaddr *)&storage;
    int size = sizeof storage;
    struct in6_addr ip;

    if (uv_tcp_getpeername(&connection->socket, peer, &size) != 0 || !ip_of_socket(peer, &ip))
        return false;
    conversation_begin(&connection->conversation, &port_of(connection)->board, &ip,
                       address_format_socket(peer).text);
    return true;
}

static bool let_in(struct connection *connection)
{
    struct hadoop_port *port = port_of(connection);
    const struct conversation *conversation = &connection->conversation;
    bool is_stranger = !conversation->may_be_client && !conversation->may_be_datanode;
    enum party party = is_stranger ? PARTY_STRANGER : PARTY_CLIENT;
    const char *objection = objection_to(connection, party);

    if (objection != NULL && conversation->may_be_datanode) {
        party = PARTY_CANDIDATE;
        /* A DataNode introduces itself at once, so the oldest is the least likely to be one. */
        if (objection_to(connection, party) != NULL)
            hang_up(port->candidates);
    } else if (objection != NULL || is_stranger) {
        log_refusal(connection,
                    is_stranger ? "it is in none of the networks in [hadoop]" : objection);
        if (objection != NULL)
            return false;
    }
    take_place(connection, party);
    connection->is_in = true;
    port->count++;
    DL_APPEND(port->connections, connection);
    return true;
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status != 0)
        return;
    struct connection *connection = must_calloc(1, sizeof *connection);

    CHECK(uv_tcp_init(listener->loop, &connection->socket) == 0);
    if (uv_accept(listener, stream_of(connection)) != 0 || !identify(connection) ||
        !let_in(connection)) {
        hang_up(connection);
        return;
    }
    (void)uv_tcp_nodelay(&connection->socket, true);
    (void)uv_tcp_keepalive(&connection->socket, true, KEEPALIVE_S);
    regulate(connection);
}

static int listen_at(struct hadoop_port *port, const char *address, struct cairn_error *err)
{
    struct rpc_listeners sockets;
    int rc = 0;

    TRY(rpc_listen(address, &sockets, err));
    for (size_t i = 0; i < sockets.count; i++) {
        uv_tcp_t *listener = &port->listeners[port->listener_count++];
        CHECK(uv_tcp_init(&port->loop, listener) == 0);
        CHECK(uv_tcp_open(listener, sockets.fds[i]) == 0);
        if (rc == 0)
            rc = uv_listen((uv_stream_t *)listener, INT_MAX, on_connection);
    }
    return rc == 0 ? 0
                   : error_set(err, CAIRN_IO, "cannot listen on %s: %s", address, uv_strerror(rc));
}

int hadoop_port_open(struct node *node, struct gateway *gateway, void (*wake)(void *context),
                     void *context, struct hadoop_port **opened, struct cairn_error *err)
{
    const char *address = node->config->nodes[node->self].hadoop_address;

    *opened = NULL;
    if (address[0] == '\0')
        return 0;
    struct hadoop_port *port = must_calloc(1, sizeof *port);
    int rc = uv_loop_init(&port->loop);
    if (rc != 0) {
        free(port);
        return error_set(err, CAIRN_IO, "cannot start libuv: %s", uv_strerror(rc));
    }
    port->board = (struct switchboard){.gateway = gateway, .node = node, .on_output = on_output};
    port->admission = admission_of(node->config, open_files_limit());
    port->must_run = true;
    if (listen_at(port, address, err) != 0 ||
        doorbell_open(uv_backend_fd(&port->loop), wake, context, &port->doorbell, err) != 0) {
        hadoop_port_close(port);
        return (int)err->code;
    }
    LOG_INFO(node->host->name, "serving Hadoop RPC at %s", address);
    *opened = port;
    return 0;
}

void hadoop_port_close(struct hadoop_port *port)
{
    if (port == NULL)
        return;
    if (port->doorbell != NULL)
        doorbell_close(port->doorbell);
    while (port->connections != NULL)
        hang_up(port->connections);
    for (size_t i = 0; i < port->listener_count; i++)
        uv_close((uv_handle_t *)&port->listeners[i], NULL);
    (void)uv_run(&port->loop, UV_RUN_DEFAULT);
    CHECK(uv_loop_close(&port->loop) == 0);
    arena_free(&port->board.arena);
    free(port);
}
