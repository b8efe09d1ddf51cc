#include "tools/bench/hadoop_client.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "config/address.h"

#define READ_BYTES (64 * KIB)
#define MAX_REPLY_BYTES (128 * MIB)

static Hadoop__CallHeader call_header(const struct hadoop_client *client, int32_t call_id)
{
    Hadoop__CallHeader header = HADOOP__CALL_HEADER__INIT;

    header.has_kind = header.has_operation = header.has_retry_count = true;
    header.kind = CALL_KIND_PROTOBUF;
    header.call_id = call_id;
    header.client_id = to_pb(bytes_of(client->id, sizeof client->id));
    header.retry_count = call_id < 0 ? -1 : 0;
    header.has_state_id = client->reads_from_observers;
    return header;
}

void hadoop_client_init_for(struct hadoop_client *client, const char *protocol, const char *user,
                            const char *proxy)
{
    static const uint8_t preamble[PREAMBLE_SIZE] = {'h', 'r', 'p', 'c', HADOOP_RPC_VERSION};
    Hadoop__ConnectionContext context = HADOOP__CONNECTION_CONTEXT__INIT;
    Hadoop__ClaimedUser claim = HADOOP__CLAIMED_USER__INIT;

    *client = (struct hadoop_client){.fd = -1, .protocol = protocol};
    uuid_generate_random(client->id);
    claim.has_name = context.has_protocol = true;
    claim.name = string_to_pb(user);
    claim.has_proxy = proxy != NULL;
    claim.proxy = string_to_pb(proxy != NULL ? proxy : "");
    context.user = &claim;
    context.protocol = string_to_pb(client->protocol);
    Hadoop__CallHeader header = call_header(client, CALL_ID_CONTEXT);
    buffer_append(&client->output, bytes_of(preamble, sizeof preamble));
    frame_put(&client->output, &header, &context, NULL);
}

void hadoop_client_init(struct hadoop_client *client, const char *user, const char *proxy)
{
    hadoop_client_init_for(client, CLIENT_PROTOCOL_NAME, user, proxy);
}

void hadoop_client_close(struct hadoop_client *client)
{
    if (client->fd >= 0)
        (void)close(client->fd);
    buffer_free(&client->output);
    buffer_free(&client->input);
    arena_free(&client->arena);
    *client = (struct hadoop_client){.fd = -1};
}

static int fail(struct cairn_error *err, const char *deed)
{
    return error_set(err, CAIRN_UNAVAILABLE, "cannot %s: %s", deed,
                     errno == 0                                ? "the connection was closed"
                     : errno == EAGAIN || errno == EINPROGRESS ? "it took too long"
                                                               : strerror(errno));
}

/* Returns -1 with errno set, or the socket. */
static int dial(const struct addrinfo *address, uint64_t timeout_ms)
{
    struct timeval timeout = {(time_t)(timeout_ms / 1000), (suseconds_t)(timeout_ms % 1000 * 1000)};
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
                   setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
                   setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
                   connect(fd, address->ai_addr, address->ai_addrlen) == 0))
        return fd;
    (void)close(fd);
    return -1;
}

int hadoop_client_connect(struct hadoop_client *client, const char *address, uint64_t timeout_ms,
                          struct cairn_error *err)
{
    struct addrinfo *found = NULL;
    struct address parsed;

    TRY(address_parse(address, &parsed, err));
    int rc = getaddrinfo(parsed.host, strrchr(address, ':') + 1,
                         &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (rc != 0)
        return error_set(err, CAIRN_UNAVAILABLE, "cannot resolve the name: %s", gai_strerror(rc));
    for (const struct addrinfo *each = found; each != NULL && client->fd < 0; each = each->ai_next)
        client->fd = dial(each, timeout_ms);
    rc = client->fd >= 0 ? 0 : fail(err, "connect");
    freeaddrinfo(found);
    return rc;
}

void hadoop_client_put(struct hadoop_client *client, int32_t call_id, const char *method,
                       const void *request)
{
    Hadoop__CallHeader header = call_header(client, call_id);
    Hadoop__MethodHeader named = HADOOP__METHOD_HEADER__INIT;

    named.method = string_to_pb(method);
    named.protocol = string_to_pb(client->protocol);
    named.version = HADOOP_PROTOCOL_VERSION;
    frame_put(&client->output, &header, &named, request);
}

int hadoop_client_flush(struct hadoop_client *client, struct cairn_error *err)
{
    struct bytes rest = buffer_bytes(&client->output);

    client->output.size = 0;
    while (rest.size > 0) {
        ssize_t sent = send(client->fd, rest.data, rest.size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return fail(err, "send a call");
        rest = bytes_after(rest, (size_t)MAX(sent, 0));
    }
    return 0;
}

static int receive(struct hadoop_client *client, struct cairn_error *err)
{
    struct buffer *input = &client->input;

    TRY(hadoop_client_flush(client, err));
    if (client->taken > 0) {
        input->size -= client->taken;
        memmove(input->data, input->data + client->taken, input->size);
        client->taken = 0;
    }
    errno = 0;
    uint8_t *to = buffer_reserve(input, READ_BYTES);
    ssize_t size = recv(client->fd, to, input->capacity - input->size, 0);
    if (size <= 0)
        return errno == EINTR ? 0 : fail(err, "get a reply");
    input->size += (size_t)size;
    return 0;
}

bool hadoop_client_await(const struct hadoop_client *client, const struct timespec *wait)
{
    return client->input.size > client->taken ||
           ppoll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, wait, NULL) > 0;
}

int hadoop_client_take(struct hadoop_client *client, struct hadoop_reply *reply,
                       struct cairn_error *err)
{
    for (;;) {
        struct bytes input = bytes_after(buffer_bytes(&client->input), client->taken);
        uint64_t size = frame_measure(input);

        if (size > MAX_REPLY_BYTES)
            break;
        if (size == 0 || input.size < size) {
            TRY(receive(client, err));
            continue;
        }
        struct reader frame = reader_of(bytes_after(bytes_of(input.data, size), FRAME_HEAD_SIZE));
        client->taken += size;
        arena_reset(&client->arena);
        reply->header = frame_take(&frame, &hadoop__reply_header__descriptor, &client->arena);
        reply->response = take_sized(&frame);
        if (reply->header == NULL)
            break;
        return 0;
    }
    return error_set(err, CAIRN_UNAVAILABLE, "the reply is not Hadoop RPC");
}
