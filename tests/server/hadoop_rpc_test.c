/* One connection of Hadoop RPC: what it takes, what it refuses, and what it may hold. */
#include "files.pb-c.h"
#include "server/hadoop/exceptions.h"
#include "server/namespace/tables.h"
#include "tests/server/hadoop_line.h"

#define FAULT(name) HADOOP__FAULT__FAULT_##name

static struct solo *solo;
static struct switchboard *board;

static struct line *dial(const char *ip, const char *user, const char *proxy)
{
    return line_open(solo, board, ip, user, proxy);
}

static struct line *begin(struct trial *trial)
{
    solo = solo_open(trial, &store_default_limits);
    board = switchboard_open(solo);
    solo_do(solo, chmod_request(trial, "/", 0777));
    return dial(CLIENT_IP, "ann", NULL);
}

static void end(struct line *line)
{
    line_close(line);
    assert_int_equal(board->large_frame_bytes + board->unsent_bytes + board->call_count, 0);
    arena_free(&board->arena);
    solo_close(solo);
}

static void put_path(struct line *line, int32_t id, const char *method, const char *path)
{
    Hadoop__GetListingRequest request = HADOOP__GET_LISTING_REQUEST__INIT;

    request.path = string_to_pb(path); /* The first field of all that take a path. */
    hadoop_client_put(&line->client, id, method, &request);
}

/* It is at most once, and fails if it runs again. */
static void put_symlink(struct line *line, int32_t id, const char *path)
{
    Hadoop__CreateSymlinkRequest request = HADOOP__CREATE_SYMLINK_REQUEST__INIT;

    request.target = string_to_pb("/target");
    request.path = string_to_pb(path);
    hadoop_client_put(&line->client, id, "createSymlink", &request);
}

static void expect_answer(struct line *line, uint32_t id)
{
    const Hadoop__ReplyHeader *header = line_take(line).header;

    assert_string_equal(text_of(solo->trial, header->message), "");
    assert_int_equal(header->status, HADOOP__STATUS__STATUS_OK);
    assert_int_equal(header->call_id, id);
    assert_memory_equal(header->client_id.data, line->client.id, sizeof line->client.id);
}

static void expect_fault(struct line *line, Hadoop__Fault fault, const char *words)
{
    const Hadoop__ReplyHeader *header = line_take(line).header;
    bool is_fatal = header->status == HADOOP__STATUS__STATUS_FATAL;

    assert_contains(text_of(solo->trial, header->message), words);
    assert_int_equal(header->fault, fault);
    assert_int_equal(is_fatal, fault >= FAULT(BAD_HEADER));
    assert_int_equal(is_fatal, line->conversation.stage == STAGE_ENDING);
}

static void expect_exception(struct line *line, const char *class)
{
    assert_string_equal(text_of(solo->trial, line_take(line).header->exception), class);
}

static void idle(struct line *line, int turns)
{
    while (turns-- > 0)
        line_turn(line);
}

static void put_special(struct line *line, int32_t id, const void *message)
{
    Hadoop__CallHeader header = HADOOP__CALL_HEADER__INIT;

    header.has_kind = true;
    header.kind = CALL_KIND_PROTOBUF;
    header.call_id = id;
    frame_put(&line->client.output, &header, message, NULL);
}

static const char *owner_of(const char *path)
{
    return text_of(solo->trial, solo_do(solo, stat_request(solo->trial, path))->inode->owner);
}

/* Framing */

static void calls_are_answered_however_their_bytes_arrive(struct trial *trial)
{
    struct line *line = begin(trial);

    for (int32_t id = 0; id < 20; id++) {
        put_special(line, CALL_ID_PING, NULL);
        put_path(line, id, "getFileInfo", "/");
    }
    for (uint32_t id = 0; id < 20; id++)
        expect_answer(line, id);
    idle(line, 5);
    assert_false(line_has_reply(line) || conversation_awaits_client(&line->conversation));
    end(line);
}

static void what_is_not_offered_leaves_the_connection_open(struct trial *trial)
{
    struct line *line = begin(trial);

    put_path(line, 1, "fly\n", "/");
    expect_fault(line, FAULT(NO_SUCH_METHOD), "the method \"fly\\x0a\"");
    line->client.protocol = "Other";
    put_path(line, 2, "getFileInfo", "/");
    expect_fault(line, FAULT(NO_SUCH_PROTOCOL), "the protocol \"Other\"");
    line->client.protocol = CLIENT_PROTOCOL_NAME;
    put_path(line, 3, "getFileInfo", "/");
    expect_answer(line, 3);
    end(line);
}

static void entries_that_are_packed_by_hand_read_like_the_others(struct trial *trial)
{
    struct line *line = begin(trial);
    Hadoop__GetListingRequest request = HADOOP__GET_LISTING_REQUEST__INIT;
    Pb__Request *file = create_request(trial, trial_format(trial, "/%0255d", 1), 0);
    Pb__Request *allow = PATH_REQUEST(trial, ALLOW_SNAPSHOTS, "/d");
    const ProtobufCMessage *listings[2];

    file->create->length = 12345;
    allow->allow_snapshots->allow = true;
    solo_do_as(solo, "ann", file);
    solo_do(solo, mkdir_request(trial, "/d/e", PARENTS));
    solo_do(solo, allow);
    solo_do(solo, symlink_request(trial, "/l", trial_repeat(trial, "/t", 300), 0));
    request.path = string_to_pb("/");
    for (int32_t i = 0; i < 2; i++) {
        request.with_locations = i;
        hadoop_client_put(&line->client, i, "getListing", &request);
        const Hadoop__GetListingResponse *response = message_unpack(
            &hadoop__get_listing_response__descriptor, line_take(line).response, &trial->arena);
        assert_int_equal(response->listing->n_entries, 3);
        listings[i] = &response->base;
    }
    assert_true(messages_equal(listings[0], listings[1]));
    end(line);
}

#define BYTES(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

static void bad_input_ends_the_connection_with_a_reason(struct trial *trial)
{
    static const struct {
        bool follows_context;
        Hadoop__Fault fault;
        struct bytes input;
        const char *words;
    } cases[] = {
        {false, FAULT(RPC_VERSION), BYTES("GET / HTTP/1.1\r\n"), "only version 9"},
        {false, FAULT(RPC_VERSION), BYTES("hrpc\10\0\0"), "only version 9"},
        {false, FAULT(BAD_REQUEST), BYTES("hrpc\11\0\0\0\1\0\0"), "the limit is 65536"},
        {false, FAULT(BAD_HEADER), BYTES("hrpc\11\0\0\0\0\0\7\6\10\2\30\2\42\0"), "out of place"},
        {true, FAULT(BAD_REQUEST), BYTES("\377\377\377\377"), "the limit is 1048576"},
        {true, FAULT(BAD_HEADER), BYTES("\0\0\0\0"), "header is malformed"},
        {true, FAULT(BAD_HEADER), BYTES("\0\0\0\7\6\10\2\30\5\42\0"), "-3 is out of place"},
        {true, FAULT(BAD_REQUEST), BYTES("\0\0\0\7\6\10\2\30\2\42\0"), "method is malformed"},
    };
    struct line *line = begin(trial);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct line *bad = dial(CLIENT_IP, "ann", NULL);
        if (!cases[i].follows_context)
            bad->client.output.size = 0;
        buffer_append(&bad->client.output, cases[i].input);
        put_symlink(bad, 1, "/after");
        expect_fault(bad, cases[i].fault, cases[i].words);
        line_close(bad);
    }
    hadoop_client_put(&line->client, 1, "getFileInfo", &(Hadoop__Empty)HADOOP__EMPTY__INIT);
    expect_fault(line, FAULT(BAD_REQUEST), "the request is malformed");
    assert_call_refused(solo, stat_request(trial, "/after"), CAIRN_NOT_FOUND, "after");
    end(line);
}

/* Who calls */

static void each_protocol_is_heard_only_from_its_networks(struct trial *trial)
{
    static const char *const cases[][3] = {
        {"127.0.0.1", CLIENT_PROTOCOL_NAME, "127.0.0.1:1 is not in the client_networks"},
        {DATANODE_IP, CLIENT_PROTOCOL_NAME, "client_networks"},
        {DATANODE_IP, HA_PROTOCOL_NAME, "client_networks"},
        {CLIENT_IP, DATANODE_PROTOCOL_NAME, "datanode_networks"},
    };
    struct line *line = begin(trial);

    strcpy(solo->config->tls_dir, "/tls"); /* With which gRPC is heard from anywhere. */
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct line *stranger = dial(cases[i][0], ROOT_OWNER, NULL);
        stranger->client.protocol = cases[i][1];
        put_path(stranger, 1, "getFileInfo", "/");
        expect_fault(stranger, FAULT(UNAUTHORIZED), cases[i][2]);
        line_close(stranger);
    }
    end(line);
}

static void negotiate(struct line *line, const char *choice)
{
    struct buffer *output = &line->client.output;
    struct bytes context =
        arena_copy(&solo->trial->arena, bytes_after(buffer_bytes(output), PREAMBLE_SIZE));
    Hadoop__SaslMethod method = HADOOP__SASL_METHOD__INIT;
    Hadoop__Sasl sasl = HADOOP__SASL__INIT;

    output->size = PREAMBLE_SIZE;
    output->data[PREAMBLE_SIZE - 1] = AUTH_SASL;
    sasl.state = HADOOP__SASL_STATE__SASL_NEGOTIATE;
    put_special(line, CALL_ID_SASL, &sasl);
    const Hadoop__Sasl *offer =
        message_unpack(&hadoop__sasl__descriptor, line_take(line).response, &solo->trial->arena);
    assert_int_equal(offer->n_methods, 1);
    assert_string_equal(text_of(solo->trial, offer->methods[0]->name), "SIMPLE");

    method.name = string_to_pb(choice);
    sasl.state = HADOOP__SASL_STATE__SASL_INITIATE;
    sasl.methods = (Hadoop__SaslMethod *[]){&method};
    sasl.n_methods = 1;
    put_special(line, CALL_ID_SASL, &sasl);
    buffer_append(output, context);
    put_path(line, 1, "getFileInfo", "/");
}

static void sasl_leads_to_simple_or_to_a_refusal(struct trial *trial)
{
    struct line *line = begin(trial);
    struct line *secure = dial(CLIENT_IP, "ann", NULL);

    negotiate(line, "SIMPLE");
    expect_answer(line, 1);
    negotiate(secure, "KERBEROS");
    expect_fault(secure, FAULT(UNAUTHORIZED), "Cairn offers neither Kerberos nor tokens");
    line_close(secure);
    end(line);
}

static void a_proxy_needs_a_rule(struct trial *trial)
{
    struct line *line = begin(trial);
    struct line *hive = dial(CLIENT_IP, "bob@EXAMPLE.COM", "hive/host@EXAMPLE.COM");
    struct line *root = dial(CLIENT_IP, ROOT_OWNER, "hive");
    struct line *odd = dial(CLIENT_IP, trial_repeat(trial, "x", PRINCIPAL_SIZE), NULL);

    put_symlink(hive, 1, "/bob");
    expect_exception(hive, ACCESS_CONTROL_EXCEPTION);
    assert_ok(proxy_list_parse(&solo->config->proxies, "hive:*", &trial->err), &trial->err);
    put_symlink(hive, 2, "/bob");
    expect_answer(hive, 2);
    assert_string_equal(owner_of("/bob"), "bob");
    put_path(root, 1, "getCurrentEditLogTxid", "");
    expect_exception(root, ACCESS_CONTROL_EXCEPTION);
    expect_fault(odd, FAULT(UNAUTHORIZED), "user's name");
    line_close(hive);
    line_close(root);
    line_close(odd);
    end(line);
}

/* Limits */

static void a_read_passes_a_write_that_waits(struct trial *trial)
{
    struct line *line = begin(trial);

    solo->holds_syncs = true;
    put_symlink(line, 1, "/a");
    put_path(line, 2, "getFileInfo", "/");
    expect_answer(line, 2);
    solo->holds_syncs = false;
    expect_answer(line, 1);
    end(line);
}

static void a_connection_with_many_calls_is_not_read(struct trial *trial)
{
    struct line *line = begin(trial);
    int32_t count = 8 * MAX_CALLS_IN_FLIGHT;

    solo->holds_syncs = true;
    for (int32_t id = 0; id < count; id++)
        put_symlink(line, id, trial_format(trial, "/%d", id));
    idle(line, 20);
    assert_int_equal(line->conversation.call_count, MAX_CALLS_IN_FLIGHT);
    assert_true(line->client.output.size > 0);
    solo->holds_syncs = false;
    while (count-- > 0)
        expect_exception(line, "");
    end(line);
}

static void a_crowd_of_calls_leaves_room_for_a_newcomer(struct trial *trial)
{
    struct line *line = begin(trial);
    struct line *crowd[CROWD_OF_CALLS / MAX_CALLS_IN_FLIGHT + 2];

    solo->holds_syncs = true;
    for (size_t i = 0; i < COUNT_OF(crowd); i++) {
        crowd[i] = dial(CLIENT_IP, "bob", NULL);
        for (int32_t id = 0; id < MAX_CALLS_IN_FLIGHT; id++)
            put_symlink(crowd[i], id, "/a");
        line_turn(crowd[i]);
    }
    assert_int_equal(board->call_count, CROWD_OF_CALLS + 2);
    put_path(line, 1, "getFileInfo", "/");
    expect_answer(line, 1);
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        line_close(crowd[i]);
    end(line);
}

static void put_listings(struct line *line, int32_t count)
{
    for (int i = 0; i < 40; i++)
        solo_do(solo, create_request(solo->trial, trial_format(solo->trial, "/%0250d", i), 0));
    line->stops_reading = true;
    for (int32_t id = 0; id < count; id++)
        put_path(line, id, "getListing", "/");
}

static void a_client_that_does_not_read_is_not_heard(struct trial *trial)
{
    struct line *line = begin(trial);
    int32_t count = 3 * MAX_CALLS_IN_FLIGHT;

    put_listings(line, count);
    idle(line, 300);
    assert_in_range(board->unsent_bytes, MAX_UNSENT_BYTES, 5 * MAX_UNSENT_BYTES);
    assert_true(conversation_awaits_client(&line->conversation));
    line->stops_reading = false;
    while (count-- > 0)
        expect_exception(line, "");
    end(line);
}

static void such_a_client_is_dropped_when_memory_is_short(struct trial *trial)
{
    struct line *line = begin(trial);

    solo->config->max_bytes = 2 * MIB;
    put_listings(line, MAX_CALLS_IN_FLIGHT);
    idle(line, 300);
    assert_int_equal(line->conversation.stage, STAGE_DROPPED);
    end(line);
}

static void large_frames_take_turns_at_the_room(struct trial *trial)
{
    struct line *line = begin(trial);
    struct line *slow = dial(CLIENT_IP, "bob", NULL);
    struct line *modest = dial(CLIENT_IP, "cat", NULL);
    const char *large = trial_repeat(trial, "x", 4 * MODEST_FRAME_BYTES);

    solo->config->max_bytes = 2 * MODEST_FRAME_BYTES;
    put_path(slow, 1, "msync", large);
    slow->client.output.size--;
    idle(slow, 2);
    assert_true(conversation_awaits_client(&slow->conversation));
    put_path(line, 1, "msync", large);
    idle(line, 5);
    assert_false(line_has_reply(line) || conversation_awaits_client(&line->conversation));
    assert_true(line->conversation.input.size <= 2 * MODEST_FRAME_BYTES);
    put_path(modest, 1, "getFileInfo", "/");
    expect_answer(modest, 1);
    line_close(slow);
    expect_answer(line, 1);
    line_close(modest);
    end(line);
}

static void an_overload_is_waited_out_before_it_is_told(struct trial *trial)
{
    struct line *line = begin(trial);

    solo->config->max_user_connections = 1;
    solo->holds_syncs = true;
    put_symlink(line, 1, "/a");
    put_symlink(line, 2, "/b");
    idle(line, 20);
    solo->holds_syncs = false;
    expect_answer(line, 1);
    expect_answer(line, 2);

    solo->config->max_user_connections = 0;
    put_symlink(line, 3, "/c");
    expect_exception(line, RETRIABLE_EXCEPTION);
    end(line);
}

/* Exactly once */

static void a_repeated_call_gets_its_first_reply(struct trial *trial)
{
    struct line *line = begin(trial);
    uuid_t id;

    put_symlink(line, 7, "/a");
    put_symlink(line, 7, "/a");
    put_symlink(line, 3, "/b");
    for (int i = 0; i < 3; i++)
        expect_exception(line, "");
    uuid_copy(id, line->client.id);
    line_close(line);
    arena_free(&board->arena);

    solo_rebuild_store(solo);
    board = switchboard_open(solo);
    line = dial(CLIENT_IP, "ann", NULL);
    uuid_copy(line->client.id, id);
    put_symlink(line, 3, "/b");
    expect_answer(line, 3);
    put_symlink(line, 4, "/b");
    expect_exception(line, IO_EXCEPTION);
    assert_int_equal(solo_count_rows(solo, TABLE_SESSIONS), 0);
    end(line);
}

static void a_receipt_is_for_one_user_and_one_request(struct trial *trial)
{
    struct line *line = begin(trial);
    struct line *other = dial(CLIENT_IP, "bob", NULL);

    put_symlink(line, 1, "/a");
    expect_answer(line, 1);
    uuid_copy(other->client.id, line->client.id);
    put_symlink(other, 1, "/a");
    expect_exception(other, IO_EXCEPTION);
    put_symlink(line, 1, "/b");
    expect_answer(line, 1);
    assert_string_equal(owner_of("/b"), "ann");
    line_close(other);
    end(line);
}

static void a_refused_call_is_tried_afresh(struct trial *trial)
{
    struct line *line = begin(trial);

    put_symlink(line, 1, "/d/a");
    expect_exception(line, FILE_NOT_FOUND_EXCEPTION);
    solo_do_as(solo, "ann", mkdir_request(trial, "/d", 0));
    put_symlink(line, 1, "/d/a");
    expect_answer(line, 1);
    end(line);
}

static size_t receipts_after(uint64_t duration_ms)
{
    solo->node.host.wall_ms += duration_ms;
    solo->node.host.now_ms += duration_ms;
    solo_idle(solo, 50);
    return solo_count_rows(solo, TABLE_RECEIPTS);
}

static void receipts_last_ten_minutes(struct trial *trial)
{
    struct line *line = begin(trial);
    int32_t count = 3 * RECEIPT_SWEEP_ROWS;

    for (int32_t parity = 0; parity < 2; parity++) {
        for (int32_t i = 0; i < count; i++)
            put_symlink(line, 2 * i + parity, trial_format(trial, "/%d", 2 * i + parity));
        for (int32_t i = 0; i < count; i++)
            expect_exception(line, "");
        assert_int_equal(receipts_after(RECEIPT_KEEP_MS / 2 - 1), (parity + 1) * count);
    }
    assert_int_equal(receipts_after(RECEIPT_KEEP_MS / 4), count);
    line_close(line);

    /* Its clients could not have retried while it was down. */
    solo->node.host.wall_ms += RECEIPT_KEEP_MS;
    solo_restart(solo);
    assert_int_equal(receipts_after(RECEIPT_KEEP_MS / 10), count);
    assert_int_equal(receipts_after(RECEIPT_KEEP_MS / 5), 0);
    arena_free(&board->arena);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(calls_are_answered_however_their_bytes_arrive, 8),
        EXAMPLE(what_is_not_offered_leaves_the_connection_open),
        EXAMPLE(entries_that_are_packed_by_hand_read_like_the_others),
        EXAMPLE(bad_input_ends_the_connection_with_a_reason),
        EXAMPLE(each_protocol_is_heard_only_from_its_networks),
        EXAMPLE(sasl_leads_to_simple_or_to_a_refusal),
        EXAMPLE(a_proxy_needs_a_rule),
        EXAMPLE(a_read_passes_a_write_that_waits),
        EXAMPLE(a_connection_with_many_calls_is_not_read),
        EXAMPLE(a_crowd_of_calls_leaves_room_for_a_newcomer),
        EXAMPLE(a_client_that_does_not_read_is_not_heard),
        EXAMPLE(such_a_client_is_dropped_when_memory_is_short),
        EXAMPLE(large_frames_take_turns_at_the_room),
        EXAMPLE(an_overload_is_waited_out_before_it_is_told),
        EXAMPLE(a_repeated_call_gets_its_first_reply),
        EXAMPLE(a_receipt_is_for_one_user_and_one_request),
        EXAMPLE(a_refused_call_is_tried_afresh),
        EXAMPLE(receipts_last_ten_minutes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
