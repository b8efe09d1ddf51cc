/* Clients' batches, sent to a cluster of one node. Each request gets its reply, the node never has
 * a fault, and the log that it writes brings an empty store to the same digest. A batch that comes
 * to an endless request stays there, and follows what the later ones do. */
#include "inputs.pb-c.h"
#include "tests/fuzz/examples.h"
#include "tests/fuzz/harness.h"

#define MAX_VISITS 16

/* An admin request may wait for seconds, so the clock speeds up. */
#define PATIENCE_MS 100000

struct visitor {
    Pb__Batch *batch;
    struct connection connection;
};

static void await_replies(struct solo *solo, const struct caller *caller)
{
    for (uint64_t turns = 0, waited_ms = 0; caller->unanswered > 0 && !caller->is_parked; turns++) {
        assert_true(waited_ms < PATIENCE_MS);
        waited_ms += turns / 8;
        solo->node.host.now_ms += turns / 8;
        solo_idle(solo, 1);
    }
}

static void check_reply(const Pb__Request *request, const Pb__Reply *reply)
{
    enum cairn_code code = reply_code(reply);

    if (code == CAIRN_OK) {
        assert_int_equal(reply->result_case, method_of(request->operation_case)->result);
        return;
    }
    assert_one_line(from_pb(reply->error->message));
    assert_string_not_equal(code_name(code), "UNKNOWN");
    assert_true(code != CAIRN_IO && code != CAIRN_DAMAGED && code != CAIRN_NOT_ACTIVE);
}

static void send_batch(struct solo *solo, struct visitor *visitor)
{
    struct connection *connection = &visitor->connection;
    Pb__Batch *batch = visitor->batch;

    connection_open(connection, &solo->node);
    for (size_t i = 0; i < batch->n_requests; i++)
        batch->requests[i]->id = i;
    if (connection_send(connection, batch) != 0) {
        assert_one_line(bytes_of_string(solo->trial->err.message));
        return;
    }
    await_replies(solo, &connection->caller);
    if (connection->caller.unanswered > 0)
        return;
    Pb__Reply **replies = solo_await(solo, connection, batch);
    for (size_t i = 0; i < batch->n_requests; i++)
        check_reply(batch->requests[i], replies[i]);
}

static void hang_up(struct solo *solo, struct visitor *visitor)
{
    await_replies(solo, &visitor->connection.caller);
    for (const Pb__Reply *reply; (reply = connection_take(&visitor->connection)) != NULL;)
        check_reply(visitor->batch->requests[reply->id], reply);
    connection_close(&visitor->connection);
}

static void run(struct trial *trial, const void *input)
{
    const Input__Visits *visits = input;
    struct solo *solo = furnished_open(trial).solo;
    struct visitor visitors[MAX_VISITS] = {0};

    (void)furnish_with_blocks(solo);
    for (size_t i = 0; i < MIN(visits->n_visits, MAX_VISITS); i++) {
        const Input__Visit *visit = visits->visits[i];

        visitors[i].batch =
            message_unpack(&pb__batch__descriptor, from_pb(visit->batch), &trial->arena);
        solo_pass_time(solo, visit->wait_ms);
        if (visitors[i].batch != NULL)
            send_batch(solo, &visitors[i]);
    }
    for (size_t i = 0; i < MAX_VISITS; i++)
        hang_up(solo, &visitors[i]);
    solo_check_replay(solo);
    solo_close(solo);
}

static void write_followed_seed(struct trial *trial, const Pb__Batch *example)
{
    const Pb__Batch *const batches[] = {example_watch(trial, "", "/"),
                                        example_watch(trial, "ann", "/a/b"),
                                        example_log_reader(trial), example};
    Input__Visits visits = INPUT__VISITS__INIT;

    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        Input__Visit *visit = APPEND_INPUT(trial, &visits, visits, visit);
        visit->batch = packed(trial, &batches[i]->base);
    }
    save_seed_message(trial, &visits.base);
}

/* Each example with followers, alone, and then before the next one, with time between for things
 * to expire. */
static void write_seeds(struct trial *trial)
{
    struct furnished furnished = furnished_open(trial);
    struct scribe *scribe = furnish_with_blocks(furnished.solo);
    const Pb__Batch *examples[EXAMPLE_COUNT + BLOCK_EXAMPLE_COUNT];

    for (size_t i = 0; i < COUNT_OF(examples); i++)
        examples[i] = i < EXAMPLE_COUNT ? example_batch(&furnished, i)
                                        : example_of_blocks(scribe, i - EXAMPLE_COUNT);
    for (size_t first = 0; first < COUNT_OF(examples); first++) {
        Input__Visits visits = INPUT__VISITS__INIT;

        write_followed_seed(trial, examples[first]);
        for (size_t i = 0; i < 2; i++) {
            Input__Visit *visit = APPEND_INPUT(trial, &visits, visits, visit);
            visit->batch = packed(trial, &examples[(first + i) % COUNT_OF(examples)]->base);
            visit->wait_ms = i * furnished.solo->config->undelete_window_ms;
            save_seed_message(trial, &visits.base);
        }
    }
    furnished_close(&furnished);
}

const struct fuzzer fuzzer = {write_seeds, .run_message = run,
                              .input_type = &input__visits__descriptor};
