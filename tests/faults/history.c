#include "tests/faults/history.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/random.h"
#include "tests/cluster/calls.h"

#define WRITER_COUNT 4
#define KEYS_PER_ROOM 3
#define CALLS_PER_ROOM 1000
#define LONGEST_PAUSE_US 3000
#define ATTRIBUTE "user.value"

/* Each open call doubles the checker's work, so it uses up much of its room. */
#define COST_OF_UNKNOWN (CALLS_PER_ROOM / 5)

#define PATIENT_MS 5000
#define HASTY_MS 250

/* libcairn shuns a node that has failed it, and those are the nodes to ask. So a reader starts
 * afresh this often. */
#define READER_LIFE_MS 250

enum kind {
    CREATE,
    DELETE,
    RENAME,
    SET,
    SWAP,
    GET,
    STAT,
};

static const char *const kind_names[] = {"create", "delete", "rename", "set",
                                         "swap",   "get",    "stat"};

struct call {
    enum kind kind;
    uint64_t room, key, to;
    uint64_t value, if_txid;
    uint64_t got_value, got_txid;
};

struct client {
    struct history *history;
    struct cairn_options options;
    struct cairn *cairn;
    pthread_t thread;
    uint64_t random;
    atomic_uint_fast64_t reads;
    atomic_uint_fast64_t lives; /* That are over. */
};

struct history {
    FILE *file;
    atomic_uint_fast64_t turns; /* Numbers the values, and picks the room. */
    atomic_uint_fast64_t writes;
    atomic_uint_fast64_t standby_reads;
    atomic_uint_fast64_t lost_sessions;
    atomic_bool stopping;
    struct client clients[WRITER_COUNT + CLUSTER_MAX_NODES]; /* Writers first. */
    size_t client_count;
};

/* Calls */

struct path {
    char text[64];
};

static struct path path_of(uint64_t room, uint64_t key)
{
    struct path path;

    (void)snprintf(path.text, sizeof path.text, "/history/%" PRIu64 "-%" PRIu64, room, key);
    return path;
}

static int send_stat(struct cairn *cairn, const char *path, struct call *call,
                     struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;

    TRY(CALL(cairn, err, stat, &inode, .path = path));
    call->got_value = inode->length;
    call->got_txid = inode->txid;
    cairn_free(inode);
    return 0;
}

static int send_get(struct cairn *cairn, const char *path, struct call *call,
                    struct cairn_error *err)
{
    struct cairn_xattrs *found = NULL;

    TRY(CALL(cairn, err, get_xattrs, &found, .path = path));
    if (found->count > 0)
        memcpy(&call->got_value, found->xattrs->value,
               MIN(found->xattrs->size, sizeof call->got_value));
    cairn_free(found);
    return 0;
}

static int send_call(struct cairn *cairn, struct call *call, struct cairn_error *err)
{
    const struct path path = path_of(call->room, call->key);
    const struct path to = path_of(call->room, call->to);
    const struct cairn_step swap[] = {
        {CAIRN_STEP_CONDITION, .condition = {path.text, CAIRN_IF_UNCHANGED, call->if_txid}},
        {CAIRN_STEP_CREATE, .create = {path.text, .overwrite = true, .length = call->value}},
    };
    struct cairn_written written = {0};

    switch (call->kind) {
    case CREATE:
        TRY(CALL(cairn, err, create, &written, path.text, .length = call->value));
        break;
    case DELETE:
        TRY(CALL(cairn, err, delete, &written, .path = path.text));
        break;
    case RENAME:
        TRY(CALL(cairn, err, rename, &written, .source = path.text, .destination = to.text));
        break;
    case SET:
        TRY(CALL(cairn, err, set_xattr, &written, path.text, ATTRIBUTE, &call->value,
                 .size = sizeof call->value));
        break;
    case SWAP:
        TRY(CALL(cairn, err, transact, &written, swap, COUNT_OF(swap)));
        break;
    case GET:
        return send_get(cairn, path.text, call, err);
    case STAT:
        return send_stat(cairn, path.text, call, err);
    }
    call->got_txid = written.txid;
    return 0;
}

/* Makes the call, and writes its line. */
static int record(struct client *client, struct call *call)
{
    struct history *history = client->history;
    struct cairn_error err;
    uint64_t start_ns = clock_now_ns();
    int code = send_call(client->cairn, call, &err);
    uint64_t end_ns = clock_now_ns();

    (void)fprintf(history->file,
                  "{\"client\":%td,\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",\"room\":%" PRIu64
                  ",\"kind\":\"%s\",\"key\":%" PRIu64 ",\"to\":%" PRIu64 ",\"value\":%" PRIu64
                  ",\"ifTxid\":%" PRIu64 ",\"outcome\":\"%s\",\"gotValue\":%" PRIu64
                  ",\"gotTxid\":%" PRIu64 "}\n",
                  client - history->clients, start_ns, end_ns, call->room, kind_names[call->kind],
                  call->key, call->to, call->value, call->if_txid, cairn_code_name(code),
                  call->got_value, call->got_txid);
    if (code == CAIRN_OUTCOME_UNKNOWN)
        history->turns += COST_OF_UNKNOWN;
    return code;
}

static bool is_answer_to_read(int code)
{
    return code == CAIRN_OK || code == CAIRN_NOT_FOUND;
}

/* Clients */

static struct call next_call(struct client *client, const enum kind *kinds, size_t kind_count)
{
    (void)usleep(random_below(&client->random, LONGEST_PAUSE_US));
    uint64_t turn = ++client->history->turns;
    uint64_t key = random_below(&client->random, KEYS_PER_ROOM);

    return (struct call){
        .kind = kinds[random_below(&client->random, kind_count)],
        .room = turn / CALLS_PER_ROOM,
        .key = key,
        .to = (key + 1 + random_below(&client->random, KEYS_PER_ROOM - 1)) % KEYS_PER_ROOM,
        .value = turn,
    };
}

static void write_once(struct client *client)
{
    static const enum kind kinds[] = {CREATE, CREATE, DELETE, RENAME, SET, SET, SWAP, SWAP};
    struct call call = next_call(client, kinds, COUNT_OF(kinds));

    if (call.kind == SWAP) {
        struct call look = {STAT, .room = call.room, .key = call.key};

        if (record(client, &look) != CAIRN_OK)
            return;
        call.if_txid = look.got_txid;
    }
    if (record(client, &call) == CAIRN_OK)
        client->history->writes++;
}

static void read_once(struct client *client)
{
    static const enum kind kinds[] = {GET, STAT};
    struct call call = next_call(client, kinds, COUNT_OF(kinds));

    if (is_answer_to_read(record(client, &call)))
        client->reads++;
}

static void open_client(struct client *client)
{
    struct cairn_error err;

    CHECK(cairn_open(&client->options, &client->cairn, &err) == 0);
}

static void close_client(struct client *client)
{
    struct cairn_statistics statistics;

    cairn_get_statistics(client->cairn, &statistics);
    client->history->standby_reads += statistics.standby_reads;
    client->history->lost_sessions += statistics.sessions > 1 ? statistics.sessions - 1 : 0;
    client->lives++;
    cairn_close(client->cairn);
}

static void *run_writer(void *context)
{
    struct client *client = context;

    open_client(client);
    while (!client->history->stopping)
        write_once(client);
    close_client(client);
    return NULL;
}

static void *run_reader(void *context)
{
    struct client *client = context;

    while (!client->history->stopping) {
        uint64_t end_ms = clock_now_ms() + READER_LIFE_MS;

        open_client(client);
        while (clock_now_ms() < end_ms && !client->history->stopping)
            read_once(client);
        close_client(client);
    }
    return NULL;
}

static void add_client(struct history *history, struct cairn_options options, uint64_t seed)
{
    struct client *client = &history->clients[history->client_count++];

    client->history = history;
    client->options = options;
    client->random = seed;
    CHECK(pthread_create(&client->thread, NULL, options.read_from != NULL ? run_reader : run_writer,
                         client) == 0);
}

static void stop_clients(struct history *history)
{
    history->stopping = true;
    while (history->client_count > 0)
        CHECK(pthread_join(history->clients[--history->client_count].thread, NULL) == 0);
}

/* The history */

struct history *history_start(const struct cluster *cluster, uint64_t seed)
{
    must_mkdir(cluster->client, "/history");
    struct history *history = must_calloc(1, sizeof *history);
    char *path = must_format("%s/" HISTORY_FILE, cluster->shell.dir);
    struct cairn_options options = {.config = cluster->config};

    history->file = fopen(path, "we");
    CHECK(history->file != NULL);
    free(path);
    for (size_t i = 0; i < WRITER_COUNT; i++) {
        options.timeout_ms = i % 2 == 0 ? PATIENT_MS : HASTY_MS;
        add_client(history, options, random_next(&seed));
    }
    for (size_t i = 0; i < cluster->node_count; i++) {
        options.timeout_ms = PATIENT_MS;
        options.read_from = cluster->nodes[i].client_port.address;
        add_client(history, options, random_next(&seed));
    }
    return history;
}

void history_await_writes(struct history *history, uint64_t count)
{
    uint64_t goal = history->writes + count;

    AWAIT(history->writes >= goal);
}

void history_await_reads(struct history *history, uint64_t count)
{
    uint64_t goals[COUNT_OF(history->clients)] = {0};

    for (size_t i = WRITER_COUNT; i < history->client_count; i++)
        goals[i] = history->clients[i].reads + count;
    for (size_t i = WRITER_COUNT; i < history->client_count; i++)
        AWAIT(history->clients[i].reads >= goals[i]);
}

void history_await_standby_reads(struct history *history)
{
    /* Readers report when they start afresh, so each one's next report may be of earlier reads. */
    uint64_t lives[COUNT_OF(history->clients)] = {0};

    for (size_t i = WRITER_COUNT; i < history->client_count; i++)
        lives[i] = history->clients[i].lives;
    for (size_t i = WRITER_COUNT; i < history->client_count; i++)
        AWAIT(history->clients[i].lives > lives[i]);
    uint64_t before = history->standby_reads;
    AWAIT(history->standby_reads > before);
}

uint64_t history_finish(struct history *history)
{
    struct client *client = &history->clients[0];

    stop_clients(history);
    client->options.timeout_ms = PATIENCE_MS;
    open_client(client);
    for (uint64_t room = 0; room <= history->turns / CALLS_PER_ROOM; room++)
        for (uint64_t key = 0; key < KEYS_PER_ROOM; key++)
            for (enum kind kind = GET; kind <= STAT; kind++)
                assert_true(is_answer_to_read(
                    record(client, &(struct call){kind, .room = room, .key = key})));
    close_client(client);
    /* libcairn hides UNKNOWN_SESSION by opening another, and none was idle enough to expire. */
    assert_int_equal(history->lost_sessions, 0);
    assert_true(fflush(history->file) == 0 && !ferror(history->file));
    return history->standby_reads;
}

void history_destroy(struct history *history)
{
    if (history == NULL)
        return;
    stop_clients(history);
    (void)fclose(history->file);
    free(history);
}
