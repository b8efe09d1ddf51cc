/* Connections of Hadoop RPC to a cluster of one node, from clients and DataNodes. All that comes
 * back is well-formed, each call that is taken gets its reply, nothing is left held, the node never
 * has a fault, and its log brings an empty store to the same digest. */
#include "hdfs.pb-c.h"
#include "inputs.pb-c.h"
#include "server/hadoop/tables.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/harness.h"
#include "tests/server/hadoop_line.h"

#define MAX_ERRANDS 24
#define MAX_EXAMPLE_DEPTH 5

/* A call may wait for seconds, so the clock speeds up. */
#define PATIENCE_MS 100000

static const char *const users[] = {ROOT_OWNER, "ann"};
static const char *const protocols[HADOOP_PROTOCOL_COUNT] = {
    [HADOOP_CLIENT_PROTOCOL] = CLIENT_PROTOCOL_NAME,
    [HADOOP_DATANODE_PROTOCOL] = DATANODE_PROTOCOL_NAME,
    [HADOOP_HA_PROTOCOL] = HA_PROTOCOL_NAME,
    [HADOOP_LIFELINE_PROTOCOL] = LIFELINE_PROTOCOL_NAME,
    [HADOOP_NAMENODE_PROTOCOL] = NAMENODE_PROTOCOL_NAME,
};

static void check_reply(struct line *line, const struct hadoop_method *method)
{
    struct hadoop_reply reply = line_take(line);

    if (reply.header->status != HADOOP__STATUS__STATUS_OK) {
        assert_true(reply.header->has_fault && reply.header->exception.len > 0);
        assert_one_line(from_pb(reply.header->message));
    } else if (method != NULL) {
        assert_non_null(message_unpack(method->response, reply.response, &line->client.arena));
    }
}

static void settle(struct line *line)
{
    const struct conversation *conversation = &line->conversation;
    uint64_t waited_ms = 0;

    for (uint64_t turns = 0; turns == 0 || conversation->call_count > 0; turns++) {
        assert_true(waited_ms < PATIENCE_MS);
        waited_ms += turns / 8;
        line->solo->node.host.now_ms += turns / 8;
        line_turn(line);
    }
}

static void put_call(struct line *line, const Input__Errand *errand)
{
    Hadoop__Empty request = HADOOP__EMPTY__INIT;
    struct buffer *output = &line->client.output;
    size_t start = output->size;

    /* The empty request's one byte gives way to the errand's. */
    hadoop_client_put(&line->client, errand->call_id, text_of(line->solo->trial, errand->method),
                      &request);
    output->size--;
    buffer_end_at(output, put_sized(buffer_reserve(output, VARINT_MAX_SIZE + errand->request.len),
                                    from_pb(errand->request)));
    frame_end(output, start);
}

static void run_errand(struct solo *solo, struct switchboard *board, const Input__Errand *errand)
{
    enum hadoop_protocol protocol = errand->protocol % HADOOP_PROTOCOL_COUNT;
    struct line *line =
        line_open(solo, board, hadoop_is_for_datanodes(protocol) ? DATANODE_IP : CLIENT_IP,
                  users[errand->user % COUNT_OF(users)], NULL);
    bool is_call = errand->stream.len == 0;

    solo_pass_time(solo, errand->wait_ms);
    uuid_clear(line->client.id);
    line->client.protocol = protocols[protocol];
    line->client.reads_from_observers = errand->reads_from_observers;
    if (is_call) {
        put_call(line, errand);
    } else {
        line->client.output.size = 0;
        buffer_append(&line->client.output, from_pb(errand->stream));
    }
    if (errand->hangs_up) {
        line_turn(line);
    } else {
        settle(line);
        assert_true(line_has_reply(line) || !is_call || errand->call_id == CALL_ID_PING);
    }
    while (line_has_reply(line))
        check_reply(line, is_call ? gateway_find(board->gateway, protocol, from_pb(errand->method))
                                  : NULL);
    line_close(line);
}

static void run(struct trial *trial, const void *input)
{
    const Input__Errands *errands = input;
    struct solo *solo = furnished_open(trial).solo;
    struct switchboard *board = switchboard_open(solo);

    for (size_t i = 0; i < MIN(errands->n_errands, MAX_ERRANDS); i++)
        run_errand(solo, board, errands->errands[i]);
    assert_int_equal(board->large_frame_bytes + board->unsent_bytes, 0);
    arena_free(&board->arena);
    solo_check_replay(solo);
    solo_close(solo);
}

/* Seeds. A request is made from its schema, with a value for each field by its name. */

struct hints {
    struct trial *trial;
    struct pool pool;
    const char *path;
    uint64_t file_id;
};

static bool is_named(const ProtobufCFieldDescriptor *field, const char *part)
{
    return strstr(field->name, part) != NULL;
}

static struct bytes example_text(const struct hints *hints, const ProtobufCFieldDescriptor *field)
{
    static const char *const texts[][2] = {{"destination", "/t/moved"},
                                           {"sources", "/a/b/g"},
                                           {"ip", DATANODE_IP},
                                           {"version", "3.4.1"},
                                           {"policy", ""},
                                           {"cursor", ""},
                                           {"after", ""},
                                           {"client", "w"}};

    if (is_named(field, "pool"))
        return hints->pool.id;
    if (is_named(field, "cluster"))
        return hints->pool.cluster_id;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (is_named(field, texts[i][0]))
            return bytes_of_string(texts[i][1]);
    return bytes_of_string(is_named(field, "path") || is_named(field, "source") ? hints->path
                                                                                : "s");
}

static uint64_t example_number(const struct hints *hints, const ProtobufCFieldDescriptor *field)
{
    if (field->type == PROTOBUF_C_TYPE_ENUM)
        return (uint64_t)((const ProtobufCEnumDescriptor *)field->descriptor)->values[0].value;
    if (is_named(field, "namespace_id"))
        return hints->pool.namespace_id;
    if (is_named(field, "created_ms"))
        return hints->pool.created_ms;
    if (is_named(field, "file_id"))
        return hints->file_id;
    if (is_named(field, "bytes") || is_named(field, "block_size"))
        return is_named(field, "bytes") ? 1024 * MIB : MIB;
    return is_named(field, "mode") ? 0755 : 1;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_EXAMPLE_DEPTH ends it. */
static void put_example(struct buffer *out, const struct hints *hints,
                        const ProtobufCMessageDescriptor *type, int depth)
{
    for (size_t i = 0; i < type->n_fields && depth <= MAX_EXAMPLE_DEPTH; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        bool is_message = field->type == PROTOBUF_C_TYPE_MESSAGE;
        bool is_sized = is_message || field->type == PROTOBUF_C_TYPE_BYTES;
        struct buffer inner = {0};

        /* A file's first block follows none. */
        if (field->label == PROTOBUF_C_LABEL_OPTIONAL &&
            (is_named(field, "previous") || is_named(field, "last")))
            continue;
        if (is_message)
            put_example(&inner, hints, field->descriptor, depth + 1);
        else if (is_sized)
            buffer_append(&inner, example_text(hints, field));
        uint8_t *to = buffer_reserve(out, 2 * VARINT_MAX_SIZE + inner.size);
        to = put_varint(to, field->id << 3 | (is_sized ? PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED : 0));
        buffer_end_at(out, is_sized ? put_sized(to, buffer_bytes(&inner))
                                    : put_varint(to, example_number(hints, field)));
        buffer_free(&inner);
    }
}

static void add_example(Input__Errands *errands, const struct hints *hints,
                        enum hadoop_protocol protocol, const struct hadoop_method *method)
{
    Input__Errand *errand = APPEND_INPUT(hints->trial, errands, errands, errand);
    struct buffer request = {0};

    assert_non_null(method);
    put_example(&request, hints, method->request, 0);
    errand->protocol = protocol;
    errand->call_id = (int32_t)errands->n_errands;
    errand->method = string_to_pb(method->name);
    errand->request = to_pb(arena_copy(&hints->trial->arena, buffer_bytes(&request)));
    buffer_free(&request);
}

/* The method on a directory, and on a file that a DataNode has been given a block of. */
static void write_method_seeds(const struct gateway *gateway, struct hints hints,
                               enum hadoop_protocol protocol, const struct hadoop_method *method)
{
    static const struct {
        enum hadoop_protocol protocol;
        const char *name;
    } before[] = {{HADOOP_DATANODE_PROTOCOL, "registerDatanode"},
                  {HADOOP_DATANODE_PROTOCOL, "sendHeartbeat"},
                  {HADOOP_CLIENT_PROTOCOL, "create"},
                  {HADOOP_CLIENT_PROTOCOL, "addBlock"}};
    Input__Errands errands = INPUT__ERRANDS__INIT;

    hints.path = "/a";
    add_example(&errands, &hints, protocol, method);
    save_seed_message(hints.trial, &errands.base);

    input__errands__init(&errands);
    hints.path = "/t/new";
    for (size_t i = 0; i < COUNT_OF(before); i++)
        add_example(&errands, &hints, before[i].protocol,
                    gateway_find(gateway, before[i].protocol, bytes_of_string(before[i].name)));
    add_example(&errands, &hints, protocol, method);
    save_seed_message(hints.trial, &errands.base);
}

#define STREAM(text) bytes_of(text, sizeof(text) - 1)

static void write_stream_seeds(struct trial *trial)
{
    Hadoop__PathRequest request = HADOOP__PATH_REQUEST__INIT;
    Input__Errands errands = INPUT__ERRANDS__INIT;
    struct hadoop_client client;

    request.path = string_to_pb("/a");
    hadoop_client_init(&client, "ann", "hive");
    hadoop_client_put(&client, 0, "getFileInfo", &request);
    hadoop_client_put(&client, CALL_ID_PING, "", NULL);
    Input__Errand *errand = APPEND_INPUT(trial, &errands, errands, errand);
    errand->stream = to_pb(buffer_bytes(&client.output));
    save_seed_message(trial, &errands.base);
    errand->stream = to_pb(STREAM("hrpc\11\0\337"
                                  "\0\0\0\12\6\10\2\30\101\42\0\2\20\1"
                                  "\0\0\0\26\6\10\2\30\101\42\0\16\20\2\42\12\12\6SIMPLE\22\0"));
    save_seed_message(trial, &errands.base);
    hadoop_client_close(&client);
}

static void write_seeds(struct trial *trial)
{
    struct furnished furnished = furnished_open(trial);
    const struct test_node *node = &furnished.solo->node;
    struct hints hints = {trial, .file_id = node->node->namespace.last_inode_id + 1};

    assert_true(pool_get(store_tip(node->node->storage.store), &hints.pool));
    for (const struct hadoop_table *const *table = hadoop_tables; *table != NULL; table++)
        for (size_t i = 0; i < (*table)->count; i++)
            write_method_seeds(node->gateway, hints, (*table)->protocol, &(*table)->methods[i]);
    write_stream_seeds(trial);
    furnished_close(&furnished);
}

const struct fuzzer fuzzer = {write_seeds, .run_message = run,
                              .input_type = &input__errands__descriptor};
