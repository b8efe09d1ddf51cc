#include "server/hadoop/conversation.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <utlist.h>

#include "base/text.h"
#include "server/hadoop/framing.h"
#include "server/operations/plan.h"

#define SERVER_EXCEPTION "org.apache.hadoop.ipc.RpcServerException"
#define NO_CALL_ID (-1)

/* An idle connection keeps no more than this. */
#define KEPT_INPUT_BYTES (4 * KIB)

/* It lives in its call's arena. */
struct open_call {
    struct conversation *conversation;
    struct hadoop_call *call;
    Hadoop__ReplyHeader header;
    size_t room;
    struct open_call *prev, *next;
};

static const char *const protocol_names[HADOOP_PROTOCOL_COUNT] = {
    [HADOOP_CLIENT_PROTOCOL] = CLIENT_PROTOCOL_NAME,
    [HADOOP_DATANODE_PROTOCOL] = DATANODE_PROTOCOL_NAME,
    [HADOOP_HA_PROTOCOL] = HA_PROTOCOL_NAME,
    [HADOOP_LIFELINE_PROTOCOL] = LIFELINE_PROTOCOL_NAME,
    [HADOOP_NAMENODE_PROTOCOL] = NAMENODE_PROTOCOL_NAME,
};

static const char *const fault_exceptions[] = {
    [HADOOP__FAULT__FAULT_NO_SUCH_METHOD] = "org.apache.hadoop.ipc.RpcNoSuchMethodException",
    [HADOOP__FAULT__FAULT_NO_SUCH_PROTOCOL] = "org.apache.hadoop.ipc.RpcNoSuchProtocolException",
    [HADOOP__FAULT__FAULT_PROTOCOL_VERSION] = "org.apache.hadoop.ipc.RPC$VersionMismatch",
    [HADOOP__FAULT__FAULT_BAD_HEADER] = SERVER_EXCEPTION,
    [HADOOP__FAULT__FAULT_BAD_REQUEST] = SERVER_EXCEPTION,
    [HADOOP__FAULT__FAULT_RPC_VERSION] = "org.apache.hadoop.ipc.RPC$VersionMismatch",
    [HADOOP__FAULT__FAULT_UNAUTHORIZED] = "org.apache.hadoop.security.AccessControlException",
};

/* Replies */

/* Of a frame whose header could not be read, if `call` is NULL. It borrows the client's id. */
static Hadoop__ReplyHeader reply_header(const Hadoop__CallHeader *call)
{
    Hadoop__ReplyHeader header = HADOOP__REPLY_HEADER__INIT;

    header.call_id = (uint32_t)(call != NULL ? call->call_id : NO_CALL_ID);
    header.has_rpc_version = true;
    header.rpc_version = HADOOP_RPC_VERSION;
    if (call != NULL) {
        header.has_client_id = header.has_retry_count = true;
        header.client_id = call->client_id;
        header.retry_count = call->retry_count;
    }
    return header;
}

static void set_exception(Hadoop__ReplyHeader *header, Hadoop__Fault fault, const char *exception,
                          const char *message)
{
    header->status = fault >= HADOOP__FAULT__FAULT_BAD_HEADER ? HADOOP__STATUS__STATUS_FATAL
                                                              : HADOOP__STATUS__STATUS_ERROR;
    header->has_fault = header->has_exception = header->has_message = true;
    header->fault = fault;
    header->exception = string_to_pb(exception);
    header->message = string_to_pb(message);
}

static void reply(struct conversation *conversation, const Hadoop__ReplyHeader *header,
                  const void *body)
{
    struct switchboard *board = conversation->board;
    size_t size_before = conversation->output.size;

    if (conversation->stage >= STAGE_ENDING)
        return;
    if (conversation->unsent_bytes >= MAX_UNSENT_BYTES &&
        board->unsent_bytes >= board->node->config->max_bytes) {
        conversation->stage = STAGE_DROPPED;
    } else {
        frame_put(&conversation->output, header, body, NULL);
        conversation->unsent_bytes += conversation->output.size - size_before;
        board->unsent_bytes += conversation->output.size - size_before;
        if (header->status == HADOOP__STATUS__STATUS_FATAL)
            conversation->stage = STAGE_ENDING;
    }
    board->on_output(conversation);
}

PRINTF_LIKE(4, 5)
static void refuse(struct conversation *conversation, const Hadoop__CallHeader *call,
                   Hadoop__Fault fault, const char *format, ...)
{
    Hadoop__ReplyHeader header = reply_header(call);
    char message[CAIRN_MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    set_exception(&header, fault, fault_exceptions[fault], message);
    reply(conversation, &header, NULL);
}

static void refuse_malformed(struct conversation *conversation, const Hadoop__CallHeader *call,
                             const char *what)
{
    refuse(conversation, call, HADOOP__FAULT__FAULT_BAD_REQUEST, "%s is malformed", what);
}

void conversation_note_sent(struct conversation *conversation, size_t size)
{
    conversation->unsent_bytes -= size;
    conversation->board->unsent_bytes -= size;
}

/* Introductions */

static void take_preamble(struct conversation *conversation, struct bytes preamble)
{
    unsigned version = preamble.data[4];
    unsigned auth = preamble.data[6];

    if (!bytes_start_with(preamble, bytes_of_string(PREAMBLE_MAGIC)) ||
        version != HADOOP_RPC_VERSION || (auth != 0 && auth != AUTH_SASL))
        refuse(conversation, NULL, HADOOP__FAULT__FAULT_RPC_VERSION,
               "this port speaks only version %d of Hadoop RPC", HADOOP_RPC_VERSION);
    else
        conversation->stage = auth == AUTH_SASL ? STAGE_SASL : STAGE_CONTEXT;
}

/* Any client that holds a token negotiates, as those in YARN's containers all do. So the answer is
 * an offer of SIMPLE, which a client that insists on Kerberos turns down in words of its own. */
static void take_sasl(struct conversation *conversation, const Hadoop__CallHeader *call,
                      struct reader *frame)
{
    const Hadoop__Sasl *sasl =
        frame_take(frame, &hadoop__sasl__descriptor, &conversation->board->arena);
    Hadoop__SaslMethod simple = HADOOP__SASL_METHOD__INIT;
    Hadoop__Sasl offer = HADOOP__SASL__INIT;

    simple.name = string_to_pb("SIMPLE");
    if (sasl == NULL) {
        refuse_malformed(conversation, call, "the SASL message");
    } else if (sasl->state == HADOOP__SASL_STATE__SASL_NEGOTIATE) {
        Hadoop__ReplyHeader header = reply_header(call);
        offer.state = HADOOP__SASL_STATE__SASL_NEGOTIATE;
        offer.methods = (Hadoop__SaslMethod *[]){&simple};
        offer.n_methods = 1;
        reply(conversation, &header, &offer);
    } else if (sasl->state == HADOOP__SASL_STATE__SASL_INITIATE && sasl->n_methods == 1 &&
               bytes_equal(from_pb(sasl->methods[0]->name), from_pb(simple.name))) {
        conversation->stage = STAGE_CONTEXT;
    } else {
        refuse(conversation, call, HADOOP__FAULT__FAULT_UNAUTHORIZED,
               "Cairn offers neither Kerberos nor tokens; set hadoop.security.authentication to "
               "simple");
    }
}

static int copy_short_name(char name[PRINCIPAL_SIZE], ProtobufCBinaryData claimed,
                           struct cairn_error *err)
{
    if (claimed.len == 0)
        return 0;
    TRY(text_check("user's name", from_pb(claimed), PRINCIPAL_SIZE - 1, err));
    *bytes_copy(name, from_pb(claimed)) = '\0';
    hadoop_shorten_name(name);
    return 0;
}

static enum hadoop_protocol protocol_named(struct bytes name)
{
    enum hadoop_protocol protocol = 0;

    while (protocol < HADOOP_PROTOCOL_COUNT &&
           !bytes_equal(name, bytes_of_string(protocol_names[protocol])))
        protocol++;
    return protocol;
}

static void take_context(struct conversation *conversation, const Hadoop__CallHeader *call,
                         struct reader *frame)
{
    const Hadoop__ConnectionContext *context =
        frame_take(frame, &hadoop__connection_context__descriptor, &conversation->board->arena);
    struct cairn_error err;

    if (context == NULL) {
        refuse_malformed(conversation, call, "the connection's context");
    } else if (context->user != NULL &&
               (copy_short_name(conversation->user, context->user->name, &err) != 0 ||
                copy_short_name(conversation->proxy, context->user->proxy, &err) != 0)) {
        refuse(conversation, call, HADOOP__FAULT__FAULT_UNAUTHORIZED, "%s", err.message);
    } else {
        conversation->origin.user = bytes_of_string(conversation->user);
        conversation->is_datanode =
            conversation->may_be_datanode &&
            hadoop_is_for_datanodes(protocol_named(from_pb(context->protocol)));
        conversation->stage = STAGE_CALLS;
    }
}

/* Calls */

static void forget(struct open_call *open)
{
    struct conversation *conversation = open->conversation;

    conversation->board->large_frame_bytes -= open->room;
    conversation->board->call_count--;
    conversation->call_count--;
    DL_DELETE(conversation->calls, open);
}

static void on_done(struct hadoop_call *call, void *context)
{
    struct open_call *open = context;

    if (call->exception != NULL) {
        set_exception(&open->header, HADOOP__FAULT__FAULT_APPLICATION, call->exception,
                      call->message);
    } else {
        open->header.has_state_id = true;
        open->header.state_id = (int64_t)call->node->replica.commit_txid;
    }
    forget(open);
    reply(open->conversation, &open->header, call->exception == NULL ? call->response : NULL);
}

static void start(struct conversation *conversation, const Hadoop__CallHeader *header,
                  struct hadoop_call *call, struct bytes packed)
{
    struct open_call *open = ARENA_NEW(&call->arena, struct open_call);
    struct hadoop_errand errand = {
        .done = on_done, .context = open, .accepts_observer = header->has_state_id};

    *open =
        (struct open_call){conversation, call, reply_header(header), .room = conversation->room};
    open->header.client_id = to_pb(arena_copy(&call->arena, from_pb(header->client_id)));
    conversation->room = 0;
    conversation->board->call_count++;
    conversation->call_count++;
    DL_APPEND(conversation->calls, open);
    if (call->method->is_at_most_once && header->client_id.len == sizeof errand.id.client) {
        errand.id.is_set = true;
        errand.id.fingerprint = key_hash(0, packed);
        errand.id.number = (uint32_t)header->call_id;
        memcpy(errand.id.client, header->client_id.data, sizeof errand.id.client);
    }
    gateway_start(call, &errand);
}

/* NULL once it has been refused. */
static const struct hadoop_method *find_method(struct conversation *conversation,
                                               const Hadoop__CallHeader *call,
                                               const Hadoop__MethodHeader *named)
{
    enum hadoop_protocol protocol = protocol_named(from_pb(named->protocol));
    bool is_for_datanodes = hadoop_is_for_datanodes(protocol);
    const struct hadoop_method *method = NULL;

    if (!(is_for_datanodes ? conversation->may_be_datanode : conversation->may_be_client))
        refuse(conversation, call, HADOOP__FAULT__FAULT_UNAUTHORIZED,
               "%s is not in the %s_networks of [hadoop] in Cairn's configuration",
               conversation->address, is_for_datanodes ? "datanode" : "client");
    else if (protocol == HADOOP_PROTOCOL_COUNT)
        refuse(conversation, call, HADOOP__FAULT__FAULT_NO_SUCH_PROTOCOL,
               "Cairn does not offer the protocol %s", QUOTED(from_pb(named->protocol)));
    else if (named->version != HADOOP_PROTOCOL_VERSION)
        refuse(conversation, call, HADOOP__FAULT__FAULT_PROTOCOL_VERSION,
               "Cairn offers version %d of %s, not %" PRIu64, HADOOP_PROTOCOL_VERSION,
               protocol_names[protocol], named->version);
    else if ((method = gateway_find(conversation->board->gateway, protocol,
                                    from_pb(named->method))) == NULL)
        refuse(conversation, call, HADOOP__FAULT__FAULT_NO_SUCH_METHOD,
               "Cairn does not offer the method %s of %s", QUOTED(from_pb(named->method)),
               protocol_names[protocol]);
    return method;
}

static void take_call(struct conversation *conversation, const Hadoop__CallHeader *header,
                      struct reader *frame)
{
    struct switchboard *board = conversation->board;
    struct bytes packed = frame->rest;
    const Hadoop__MethodHeader *named =
        frame_take(frame, &hadoop__method_header__descriptor, &board->arena);

    if (named == NULL) {
        refuse_malformed(conversation, header, "the name of the method");
        return;
    }
    const struct hadoop_method *method = find_method(conversation, header, named);
    if (method == NULL)
        return;
    struct hadoop_call *call = gateway_new_call(board->gateway, method, &conversation->origin);
    call->request = frame_take(frame, method->request, &call->arena);
    if (call->request != NULL) {
        start(conversation, header, call, packed);
        return;
    }
    gateway_cancel(call);
    refuse_malformed(conversation, header, "the request");
}

static void take_frame(struct conversation *conversation, struct bytes bytes)
{
    struct reader frame = reader_of(bytes_after(bytes, FRAME_HEAD_SIZE));
    const Hadoop__CallHeader *header =
        frame_take(&frame, &hadoop__call_header__descriptor, &conversation->board->arena);
    enum stage stage = conversation->stage;

    if (header == NULL || header->client_id.len > sizeof((struct call_id *)NULL)->client ||
        header->kind != CALL_KIND_PROTOBUF || header->operation != 0)
        refuse(conversation, NULL, HADOOP__FAULT__FAULT_BAD_HEADER,
               "the frame's header is malformed, or not of a whole call in protobuf");
    else if (stage == STAGE_CALLS && header->call_id >= 0)
        take_call(conversation, header, &frame);
    else if (stage == STAGE_CONTEXT && header->call_id == CALL_ID_CONTEXT)
        take_context(conversation, header, &frame);
    else if (stage == STAGE_SASL && header->call_id == CALL_ID_SASL)
        take_sasl(conversation, header, &frame);
    else if (stage != STAGE_CALLS || header->call_id != CALL_ID_PING)
        refuse(conversation, header, HADOOP__FAULT__FAULT_BAD_HEADER,
               "call id %d is out of place: SASL comes first, then the connection's context, and "
               "then calls",
               header->call_id);
    arena_reset(&conversation->board->arena);
}

/* Input */

static struct bytes untaken(const struct conversation *conversation)
{
    return bytes_after(buffer_bytes(&conversation->input), conversation->taken);
}

static void give_back_room(struct conversation *conversation)
{
    conversation->board->large_frame_bytes -= conversation->room;
    conversation->room = 0;
}

static void consume(struct conversation *conversation, size_t size)
{
    struct buffer *input = &conversation->input;

    conversation->taken += size;
    if (conversation->taken < input->size && size <= MODEST_FRAME_BYTES)
        return;
    struct buffer rest = {0};
    if (conversation->taken == input->size && input->capacity <= KEPT_INPUT_BYTES) {
        input->size = 0;
    } else {
        buffer_append(&rest, untaken(conversation));
        buffer_free(input);
        *input = rest;
    }
    conversation->taken = 0;
}

void conversation_receive(struct conversation *conversation, struct bytes bytes)
{
    struct buffer *input = &conversation->input;

    if (conversation->stage >= STAGE_ENDING)
        return;
    if (conversation->taken > 0) {
        input->size -= conversation->taken;
        memmove(input->data, input->data + conversation->taken, input->size);
        conversation->taken = 0;
    }
    buffer_append(input, bytes);
}

static size_t max_frame_bytes(const struct conversation *conversation)
{
    if (conversation->is_datanode)
        return MAX_DATANODE_FRAME_BYTES;
    return conversation->stage == STAGE_CALLS && conversation->may_be_client
               ? MAX_CLIENT_FRAME_BYTES
               : MODEST_FRAME_BYTES;
}

static bool find_room(struct conversation *conversation, size_t size)
{
    struct switchboard *board = conversation->board;

    if (size <= MODEST_FRAME_BYTES || conversation->room > 0)
        return true;
    if (board->large_frame_bytes >= board->node->config->max_bytes)
        return false;
    conversation->room = size;
    board->large_frame_bytes += size;
    return true;
}

static bool has_enough_to_do(const struct conversation *conversation)
{
    size_t most = conversation->board->call_count < CROWD_OF_CALLS ? MAX_CALLS_IN_FLIGHT : 1;

    return conversation->call_count >= most || conversation->unsent_bytes >= MAX_UNSENT_BYTES;
}

bool conversation_step(struct conversation *conversation)
{
    struct bytes input = untaken(conversation);
    size_t size = conversation->stage == STAGE_PREAMBLE ? PREAMBLE_SIZE : frame_measure(input);

    if (conversation->stage >= STAGE_ENDING || size == 0)
        return false;
    if (has_enough_to_do(conversation))
        return false;
    if (size > max_frame_bytes(conversation)) {
        refuse(conversation, NULL, HADOOP__FAULT__FAULT_BAD_REQUEST,
               "a frame has %zu bytes; the limit is %zu", size, max_frame_bytes(conversation));
        return false;
    }
    if (!find_room(conversation, size) || input.size < size)
        return false;
    (conversation->stage == STAGE_PREAMBLE ? take_preamble
                                           : take_frame)(conversation, bytes_of(input.data, size));
    give_back_room(conversation);
    consume(conversation, size);
    return true;
}

bool conversation_wants_input(const struct conversation *conversation)
{
    return conversation->stage == STAGE_ENDING ||
           untaken(conversation).size < MAX(MODEST_FRAME_BYTES, conversation->room);
}

bool conversation_awaits_client(const struct conversation *conversation)
{
    struct bytes input = untaken(conversation);

    return conversation->stage != STAGE_CALLS || conversation->unsent_bytes > 0 ||
           !(conversation->may_be_client || conversation->may_be_datanode) ||
           (input.size > 0 && conversation_wants_input(conversation) &&
            input.size < MAX(frame_measure(input), FRAME_HEAD_SIZE));
}

void conversation_begin(struct conversation *conversation, struct switchboard *board,
                        const struct in6_addr *ip, const char *address)
{
    const struct hadoop_config *config = &board->node->config->hadoop;

    *conversation = (struct conversation){
        .board = board,
        .origin = {.proxy = conversation->proxy, .address = conversation->address, .ip = *ip},
        .may_be_client = network_list_contains(&config->client_networks, ip),
        .may_be_datanode = network_list_contains(&config->datanode_networks, ip),
    };
    (void)snprintf(conversation->address, sizeof conversation->address, "%s", address);
}

void conversation_end(struct conversation *conversation)
{
    while (conversation->calls != NULL) {
        struct hadoop_call *call = conversation->calls->call;
        forget(conversation->calls);
        gateway_cancel(call);
    }
    give_back_room(conversation);
    conversation_note_sent(conversation, conversation->unsent_bytes);
    buffer_free(&conversation->input);
    buffer_free(&conversation->output);
}
