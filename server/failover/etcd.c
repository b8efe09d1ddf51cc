/* The key is PREFIX + the cluster's name + "/lock". Its value is "n1 standing 6" or "n1 active 7",
 * with the epoch last. Any other value counts as a stranger's turn. */
#include "server/failover/etcd.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/text.h"
#include "etcd.pb-c.h"
#include "proto/message.h"

/* No failover waits for this. It only clears the key when every controller has gone. */
#define LEASE_SECONDS 5

/* etcd hangs up on a client that pings more often than every 5 s. */
#define KEEPALIVE_MS 10000

#define COMPLAINT_INTERVAL_MS 30000
#define VALUE_SIZE (NODE_ID_SIZE + sizeof " standing 18446744073709551615")

struct etcd {
    const struct etcd_config *config;
    const char *id;
    char *key;
    struct etcd_lock lock;

    struct rpc_loop *loop;
    struct tls *tls; /* NULL for plaintext. */
    struct rpc_channel *channels[CONFIG_MAX_ETCD_ENDPOINTS];
    size_t current; /* Each failure moves on to the next. */
    struct rpc_call *call;
    struct arena arena; /* For one answer. */

    /* What the log has been told. */
    bool is_said_to_fail, is_said_to_be_held;
    uint64_t next_complaint_ms, next_impatience_ms;
};

/* Answers */

static void fail(struct etcd *etcd, struct bytes why)
{
    if (!etcd->is_said_to_fail && clock_now_ms() >= etcd->next_complaint_ms) {
        etcd->is_said_to_fail = true;
        etcd->next_complaint_ms = clock_now_ms() + COMPLAINT_INTERVAL_MS;
        LOG_WARNING(etcd->id, "etcd fails at %s, so the quorum decides until an endpoint works: %s",
                    etcd->config->endpoints[etcd->current].address, QUOTED(why));
    }
    etcd->current = (etcd->current + 1) % etcd->config->endpoint_count;
    etcd_lock_on_failure(&etcd->lock, clock_now_ms());
}

/* NULL if there is none, which the lock has then been told. */
static const void *take_answer(struct etcd *etcd, const ProtobufCMessageDescriptor *type,
                               const struct rpc_status *status, struct bytes reply)
{
    const void *answer = NULL;

    etcd->call = NULL;
    arena_reset(&etcd->arena);
    if (status->code == GRPC_STATUS_NOT_FOUND)
        etcd_lock_on_lease(&etcd->lock, clock_now_ms(), 0);
    else if (status->code != GRPC_STATUS_OK)
        fail(etcd, status->message);
    else if ((answer = message_unpack(type, reply, &etcd->arena)) == NULL)
        fail(etcd, bytes_of_string("its answer is malformed"));
    return answer;
}

static void on_lease(void *context, const struct rpc_status *status, struct bytes reply)
{
    struct etcd *etcd = context;
    const Etcd__LeaseResponse *lease =
        take_answer(etcd, &etcd__lease_response__descriptor, status, reply);

    if (lease != NULL)
        etcd_lock_on_lease(&etcd->lock, clock_now_ms(), lease->ttl > 0 ? lease->id : 0);
}

static struct sighting read_key(const struct etcd *etcd, const Etcd__KeyValue *key)
{
    struct sighting sighting = {.revision = key->mod_revision, .lease = key->lease};
    char value[VALUE_SIZE] = "";
    char *rest = value;

    bytes_copy(value, bytes_of(key->value.data, MIN(key->value.len, sizeof value - 1)));
    const char *id = strsep(&rest, " ");
    const char *state = strsep(&rest, " ");
    if (rest != NULL) {
        sighting.names_this_node = strcmp(id, etcd->id) == 0;
        sighting.claim = (struct claim){strcmp(state, "active") == 0, strtoull(rest, NULL, 10)};
    }
    return sighting;
}

static void on_transaction(void *context, const struct rpc_status *status, struct bytes reply)
{
    struct etcd *etcd = context;
    const Etcd__TxnResponse *done =
        take_answer(etcd, &etcd__txn_response__descriptor, status, reply);

    if (done == NULL)
        return;
    const Etcd__RangeResponse *found =
        done->n_responses > 0 ? done->responses[done->n_responses - 1]->range : NULL;
    if (found == NULL)
        fail(etcd, bytes_of_string("its answer lacks the key"));
    else
        etcd_lock_on_sighting(&etcd->lock, clock_now_ms(),
                              found->n_kvs > 0 ? read_key(etcd, found->kvs[0])
                                               : (struct sighting){0});
}

/* Requests */

static void dial(struct etcd *etcd, size_t endpoint)
{
    const struct rpc_security security = {.tls = etcd->tls, .is_not_a_node = true};

    etcd->channels[endpoint] = rpc_channel_open(
        etcd->loop, etcd->config->endpoints[endpoint].address, KEEPALIVE_MS, &security);
    (void)rpc_channel_connect(etcd->channels[endpoint]);
}

static void call(struct etcd *etcd, const char *method, const ProtobufCMessage *message,
                 rpc_reply_fn *on_reply)
{
    /* Without it, a member that has no leader would keep the caller waiting. */
    const struct rpc_header needs_leader = {"hasleader", bytes_of_string("true")};
    struct buffer packed = {0};

    if (rpc_channel_is_stale(etcd->channels[etcd->current])) {
        rpc_channel_close(etcd->channels[etcd->current]);
        dial(etcd, etcd->current);
    }
    message_pack(&packed, message);
    const struct rpc_request request = {method, buffer_bytes(&packed), &needs_leader, 1,
                                        etcd->config->timeout_ms};
    etcd->call = rpc_call_start(etcd->channels[etcd->current], &request, etcd, on_reply);
    buffer_free(&packed);
}

/* Makes the change, if any and if the key is still at `revision`. Reads the key in every case. */
static void transact(struct etcd *etcd, Etcd__RequestOp *change, int64_t revision)
{
    Etcd__Key key = ETCD__KEY__INIT;
    Etcd__RequestOp read = ETCD__REQUEST_OP__INIT;
    Etcd__Compare unchanged = ETCD__COMPARE__INIT;
    Etcd__TxnRequest request = ETCD__TXN_REQUEST__INIT;
    Etcd__RequestOp *steps[] = {change, &read};

    key.key = unchanged.key = string_to_pb(etcd->key);
    read.range = &key;
    unchanged.target = ETCD__COMPARE__TARGET__MOD;
    unchanged.target_union_case = ETCD__COMPARE__TARGET_UNION_MOD_REVISION;
    unchanged.mod_revision = revision;
    request.n_compare = request.n_failure = 1;
    request.compare = (Etcd__Compare *[]){&unchanged};
    request.failure = &steps[1];
    request.n_success = change != NULL ? 2 : 1;
    request.success = change != NULL ? steps : &steps[1];
    call(etcd, "/etcdserverpb.KV/Txn", &request.base, on_transaction);
}

static void write_key(struct etcd *etcd, const struct lock_request *request)
{
    Etcd__Put put = ETCD__PUT__INIT;
    Etcd__RequestOp change = ETCD__REQUEST_OP__INIT;
    char value[VALUE_SIZE];

    (void)snprintf(value, sizeof value, "%s %s %" PRIu64, etcd->id,
                   request->claim.is_active ? "active" : "standing", request->claim.epoch);
    put.key = string_to_pb(etcd->key);
    put.value = string_to_pb(value);
    put.lease = request->lease;
    change.put = &put;
    transact(etcd, &change, request->revision);
}

static void delete_key(struct etcd *etcd, int64_t revision)
{
    Etcd__Key key = ETCD__KEY__INIT;
    Etcd__RequestOp change = ETCD__REQUEST_OP__INIT;

    key.key = string_to_pb(etcd->key);
    change.delete_range = &key;
    transact(etcd, &change, revision);
}

static void ask(struct etcd *etcd, const struct lock_request *request)
{
    Etcd__LeaseGrantRequest grant = ETCD__LEASE_GRANT_REQUEST__INIT;
    Etcd__LeaseKeepAliveRequest renewal = ETCD__LEASE_KEEP_ALIVE_REQUEST__INIT;

    switch (request->action) {
    case LOCK_WAIT:
        break;
    case LOCK_GRANT:
        grant.ttl = LEASE_SECONDS;
        call(etcd, "/etcdserverpb.Lease/LeaseGrant", &grant.base, on_lease);
        break;
    case LOCK_RENEW:
        renewal.id = request->lease;
        call(etcd, "/etcdserverpb.Lease/LeaseKeepAlive", &renewal.base, on_lease);
        break;
    case LOCK_READ:
        transact(etcd, NULL, request->revision);
        break;
    case LOCK_WRITE:
        write_key(etcd, request);
        break;
    case LOCK_DELETE:
        delete_key(etcd, request->revision);
        break;
    }
}

/* The lock */

static void tell_news(struct etcd *etcd, enum permit permit)
{
    bool is_held = etcd_lock_is_held(&etcd->lock);

    if (etcd->is_said_to_fail && !etcd->lock.is_failing) {
        etcd->is_said_to_fail = false;
        LOG_INFO(etcd->id, "etcd works again, at %s",
                 etcd->config->endpoints[etcd->current].address);
    }
    if (is_held != etcd->is_said_to_be_held)
        LOG_INFO(etcd->id, "%s the lock in etcd", is_held ? "holds" : "no longer holds");
    etcd->is_said_to_be_held = is_held;
    if (permit == PERMIT_WAITED && clock_now_ms() >= etcd->next_impatience_ms) {
        etcd->next_impatience_ms = clock_now_ms() + COMPLAINT_INTERVAL_MS;
        LOG_WARNING(etcd->id, "has waited two leases for the lock in etcd, so the quorum decides");
    }
}

bool etcd_step(struct etcd *etcd, enum stance stance, uint64_t epoch)
{
    struct lock_orders orders = etcd_lock_step(&etcd->lock, clock_now_ms(), stance, epoch);

    ask(etcd, &orders.request);
    tell_news(etcd, orders.permit);
    return orders.permit != PERMIT_NONE;
}

static int open_tls(const struct etcd_config *config, const char *id, struct tls **tls,
                    struct cairn_error *err)
{
    struct tls_files files = {.ca = config->ca_file};

    if (config->key_file[0] != '\0') {
        files.certificate = config->certificate_file;
        files.key = config->key_file;
    }
    return tls_open(&files, NULL, id, tls, err) == 0 ? 0 : error_wrap(err, "[etcd]");
}

int etcd_open(struct rpc_loop *loop, const struct config *config, const char *id,
              struct etcd **opened, struct cairn_error *err)
{
    struct tls *tls = NULL;

    *opened = NULL;
    if (config->etcd.endpoint_count == 0)
        return 0;
    if (config->etcd.ca_file[0] != '\0')
        TRY(open_tls(&config->etcd, id, &tls, err));
    struct etcd *etcd = must_malloc(sizeof *etcd);
    *etcd = (struct etcd){.config = &config->etcd,
                          .id = id,
                          .key = must_format("%s%s/lock", config->etcd.prefix, config->name),
                          .loop = loop,
                          .tls = tls};
    etcd_lock_init(&etcd->lock, config->lease_ms, clock_now_ms());
    for (size_t i = 0; i < config->etcd.endpoint_count; i++)
        dial(etcd, i);
    LOG_INFO(id, "the lock is %s in etcd", QUOTED_STRING(etcd->key));
    *opened = etcd;
    return 0;
}

void etcd_close(struct etcd *etcd)
{
    if (etcd == NULL)
        return;
    if (etcd->call != NULL)
        rpc_call_cancel(etcd->call);
    for (size_t i = 0; i < etcd->config->endpoint_count; i++)
        rpc_channel_close(etcd->channels[i]);
    tls_close(etcd->tls);
    arena_free(&etcd->arena);
    free(etcd->key);
    free(etcd);
}
