/* A standby that is behind, or cannot catch up. */
#include "proto/rpc.h"
#include "tests/server/calm.h"

#define LAGGARD 2

/* Between the active and the laggard. */
static struct {
    void (*send)(struct host *host, int to, const Peer__Message *message);
    Peer__Message__BodyCase lost_kind;
    size_t lost_count;
} tap;

/* gRPC would refuse a message that is too large each time that it was sent again. */
static void send_through_tap(struct host *host, int to, const Peer__Message *message)
{
    assert_in_range(peer__message__get_packed_size(message), 0, RPC_MAX_MESSAGE_BYTES);
    if (to == LAGGARD && message->body_case == tap.lost_kind)
        tap.lost_count++;
    else
        tap.send(host, to, message);
}

static struct simulation *open_tapped(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct host *host = &simulation->machines->server.host.host;

    tap.send = host->send;
    tap.lost_kind = PEER__MESSAGE__BODY__NOT_SET;
    tap.lost_count = 0;
    host->send = send_through_tap;
    calm_idle(simulation, 500);
    return simulation;
}

static uint64_t txid_of(const struct machine *machine)
{
    return machine_is_up(machine) ? node_readable_txid(machine->server.node) : 0;
}

static uint64_t image_txid_of(const struct machine *machine)
{
    return machine->server.node->storage.images.newest.mark.position.txid;
}

static void await_laggard(struct simulation *simulation)
{
    tap.lost_kind = PEER__MESSAGE__BODY__NOT_SET;
    calm_await(simulation,
               txid_of(&simulation->machines[LAGGARD]) == txid_of(simulation->machines));
}

static Pb__Reply *stat_on_laggard(struct simulation *simulation, const char *path)
{
    struct trial *trial = simulation->trial;
    Pb__Batch *batch = batch_of(trial, stat_request(trial, path));
    struct connection connection;

    batch->standby = true;
    connection_open(&connection, &simulation->machines[LAGGARD].server);
    assert_ok(connection_send(&connection, batch), &trial->err);
    calm_idle(simulation, 2 * simulation->config->lease_ms);
    Pb__Reply *reply = connection_take(&connection);
    connection_close(&connection);
    assert_non_null(reply);
    return reply;
}

static void a_standby_that_gets_no_edits_soon_sends_a_read_to_the_active(struct trial *trial)
{
    struct simulation *simulation = open_tapped(trial);

    tap.lost_kind = PEER__MESSAGE__BODY_APPEND;
    calm_do(simulation->machines, mkdir_request(trial, "/new", 0));
    const Pb__Reply *reply = stat_on_laggard(simulation, "/new");
    assert_int_equal(reply_code(reply), CAIRN_NOT_ACTIVE);
    assert_string_equal(text_of(trial, reply->error->message), "n3 is not active; n1 is");
    await_laggard(simulation);
    assert_int_equal(reply_code(stat_on_laggard(simulation, "/new")), CAIRN_OK);
    simulation_close(simulation);
}

/* It does not compress. */
static void write_more_than_a_message_holds(struct machine *active)
{
    struct trial *trial = active->simulation->trial;
    uint64_t noise[2000];

    for (size_t file = 0; file * 32 * sizeof noise < RPC_MAX_MESSAGE_BYTES + MIB; file++) {
        const char *path = trial_format(trial, "/%zu", file);
        Pb__Request *transaction = REQUEST(trial, TRANSACT);

        add_step(trial, transaction, create_request(trial, path, 0));
        for (int i = 0; i < 32; i++) {
            Pb__Request *set =
                set_xattr_request(trial, path, trial_format(trial, "user.%d", i), "");

            for (size_t word = 0; word < COUNT_OF(noise); word++)
                noise[word] = random_next(&trial->random_state);
            set->set_xattr->value = to_pb(arena_copy(&trial->arena, bytes_of(noise, sizeof noise)));
            add_step(trial, transaction, set);
        }
        calm_do(active, transaction);
    }
}

/* Until only an image can help. The log is kept from the older of two images on. */
static void outrun_laggard(struct machine *active)
{
    struct simulation *simulation = active->simulation;

    tap.lost_kind = PEER__MESSAGE__BODY_APPEND;
    write_more_than_a_message_holds(active);
    for (int i = 0; i < 2; i++) {
        calm_fill(active, trial_format(simulation->trial, "/filler%d", i), 100);
        calm_do(active, REQUEST(simulation->trial, CHECKPOINT));
    }
    calm_await(simulation, editlog_start_txid(active->server.node->storage.log) >
                               txid_of(&simulation->machines[LAGGARD]));
}

/* A message ends with its segment, and the simulation's are tiny. */
static void restart_active_with_large_segments(struct simulation *simulation)
{
    Pb__Request *hand_back = REQUEST(simulation->trial, FAILOVER);

    simulation->config->segment_bytes = 2 * RPC_MAX_MESSAGE_BYTES;
    machine_crash(simulation->machines, true, 0);
    calm_idle(simulation, 3000);
    hand_back->failover->to = string_to_pb("n1");
    calm_do(simulation_active(simulation), hand_back);
    calm_await(simulation, simulation_active(simulation) == simulation->machines);
}

static void a_long_log_is_sent_in_messages_that_grpc_accepts(struct trial *trial)
{
    struct simulation *simulation = open_tapped(trial);

    restart_active_with_large_segments(simulation);
    tap.lost_kind = PEER__MESSAGE__BODY_APPEND;
    write_more_than_a_message_holds(simulation->machines);
    await_laggard(simulation);
    assert_int_equal(image_txid_of(&simulation->machines[LAGGARD]), 0);
    simulation_close(simulation);
}

static void a_large_image_is_sent_in_messages_that_grpc_accepts(struct trial *trial)
{
    struct simulation *simulation = open_tapped(trial);

    outrun_laggard(simulation->machines);
    await_laggard(simulation);
    assert_int_equal(image_txid_of(&simulation->machines[LAGGARD]),
                     image_txid_of(simulation->machines));
    simulation_close(simulation);
}

static void a_lost_image_is_not_written_again_nor_sent_without_pause(struct trial *trial)
{
    struct simulation *simulation = open_tapped(trial);
    struct machine *active = simulation->machines;

    outrun_laggard(active);
    uint64_t image_txid = image_txid_of(active);
    tap.lost_kind = PEER__MESSAGE__BODY_IMAGE_CHUNK;
    tap.lost_count = 0;
    for (int second = 0; second < 10; second++) {
        calm_do(active, mkdir_request(trial, trial_format(trial, "/after%d", second), 0));
        calm_idle(simulation, 1000);
    }
    assert_in_range(tap.lost_count, 1, 15);
    assert_int_equal(image_txid_of(active), image_txid);
    await_laggard(simulation);
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_standby_that_gets_no_edits_soon_sends_a_read_to_the_active),
        EXAMPLE(a_long_log_is_sent_in_messages_that_grpc_accepts),
        EXAMPLE(a_large_image_is_sent_in_messages_that_grpc_accepts),
        EXAMPLE(a_lost_image_is_not_written_again_nor_sent_without_pause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
