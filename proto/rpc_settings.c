/* Every way in which Cairn's grpc differs from the default. */
#include <dlfcn.h>
#include <grpc/grpc_security.h>
#include <grpc/support/log.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/logger.h"
#include "proto/rpc_private.h"
#include "tls/refusals.h"

/* grpc accepts no less. */
#define RECONNECT_BACKOFF_MS 100

/* How soon a server frees the connection of a client that has vanished. */
#define SERVER_KEEPALIVE_MS 30000

#define MAX_CALLS_PER_CONNECTION 1024

#define SETTING(name, number)                                                      \
    {                                                                              \
        .type = GRPC_ARG_INTEGER, .key = (char *)(name), .value.integer = (number) \
    }

/* Compression is refused, because grpc puts no limit on what a message inflates to.
 *
 * Two settings that look promising are not: the minimal stack is no faster and checks no sizes, and
 * a fixed window in place of BDP probing nearly halves the rate of large messages. */
#define SETTINGS_OF_BOTH_ENDS(max_message_bytes, keepalive_ms)                                   \
    SETTING(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, (int)(max_message_bytes)),                      \
        SETTING(GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE),    \
        SETTING(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),                                   \
        SETTING(GRPC_ARG_ENABLE_CHANNELZ, 0), SETTING(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_ms), \
        SETTING(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive_ms),                                    \
        SETTING(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),                                     \
        SETTING(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)

grpc_channel *rpc_create_grpc_channel(const char *address, uint64_t keepalive_ms,
                                      grpc_channel_credentials *credentials)
{
    int patience_ms = (int)MIN(MAX(keepalive_ms, RPC_MIN_KEEPALIVE_MS), INT_MAX);
    grpc_arg settings[] = {
        SETTINGS_OF_BOTH_ENDS(RPC_MAX_MESSAGE_BYTES, patience_ms),
        SETTING(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, RECONNECT_BACKOFF_MS),
        SETTING(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, RECONNECT_BACKOFF_MS),
        /* In spite of its name, this is how long an attempt to connect may take. */
        SETTING(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, patience_ms),
        /* Or channels to one address would share a connection. */
        SETTING(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
        /* Only the caller knows what is safe to send again. */
        SETTING(GRPC_ARG_ENABLE_RETRIES, 0),
        SETTING(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        SETTING(GRPC_ARG_DNS_ENABLE_SRV_QUERIES, 0),
        SETTING(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        SETTING(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000),
    };
    /* With no scheme, grpc would take a host named "unix" or "xds" for one. */
    char *target = must_format("dns:///%s", address);
    grpc_channel *channel = grpc_channel_create(target, credentials,
                                                &(grpc_channel_args){COUNT_OF(settings), settings});

    free(target);
    grpc_channel_credentials_release(credentials);
    return channel;
}

grpc_server *rpc_create_grpc_server(size_t max_message_bytes, struct rpc_door *door)
{
    grpc_arg settings[] = {
        SETTINGS_OF_BOTH_ENDS(max_message_bytes, SERVER_KEEPALIVE_MS),
        /* Half, because pings that left on time may be read closer together. */
        SETTING(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, RPC_MIN_KEEPALIVE_MS / 2),
        SETTING(GRPC_ARG_MAX_CONCURRENT_STREAMS, MAX_CALLS_PER_CONNECTION),
        /* Or a second server could bind the same port, and get half of the connections. */
        SETTING(GRPC_ARG_ALLOW_REUSEPORT, 0),
        door != NULL ? rpc_door_setting(door) : (grpc_arg){0},
    };

    return grpc_server_create(&(grpc_channel_args){COUNT_OF(settings) - (door == NULL), settings},
                              NULL);
}

static atomic_bool logs_handshakes;

void rpc_log_handshakes(void)
{
    logs_handshakes = true;
}

/* grpc's log is the only sign of one, and has no address. */
static void log_handshake(const char *message)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct refusals refusals;
    const char *cause = strrchr(message, ':');

    if (strstr(message, "wrong version number") != NULL || strstr(message, "http request") != NULL)
        cause = ":it does not speak TLS";
    pthread_mutex_lock(&lock);
    refusals_log(&refusals, "tls", "a connection", cause != NULL ? cause + 1 : message);
    pthread_mutex_unlock(&lock);
}

/* grpc's other errors reach the caller as a status, and need not litter stderr too. */
static void log_what_matters(gpr_log_func_args *line)
{
    if (logs_handshakes && strstr(line->message, "Handshake failed with fatal error") != NULL)
        log_handshake(line->message);
    if (strcasestr(line->message, "assertion failed") != NULL)
        LOG_ERROR("grpc", "%s:%d: %s", line->file, line->line, line->message);
}

/* Debian 12 builds abseil without NDEBUG, so each of grpc's locks updates a global graph of lock
 * orders, which is 4% of a round trip. The switch, absl::SetMutexDeadlockDetectionMode(kIgnore),
 * has no C name. */
static void disable_deadlock_detection(void)
{
    void (*set_mode)(int) = (void (*)(int))dlsym(
        RTLD_DEFAULT, "_ZN4absl7debian329SetMutexDeadlockDetectionModeENS0_15OnDeadlockCycleE");

    if (set_mode != NULL)
        set_mode(0);
}

static void configure_process(void)
{
    disable_deadlock_detection();
    if (getenv("GRPC_VERBOSITY") == NULL)
        gpr_set_log_function(log_what_matters);
}

void rpc_configure_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    CHECK(pthread_once(&once, configure_process) == 0);
}
