#include "client/settings.h"

#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "client/credentials.h"
#include "proto/rpc.h"

#define DEV_ENDPOINTS "127.0.0.1:7400,127.0.0.1:7410,127.0.0.1:7420"

/* As good as for ever, and safe to add to a time. */
#define LONGEST_MS (UINT64_MAX / 4)

static bool is_set(const char *text)
{
    return text != NULL && text[0] != '\0';
}

static int add_parsed(struct endpoint_list *endpoints, const struct endpoint *endpoint, int *node,
                      struct cairn_error *err)
{
    *node = endpoint_list_add(endpoints, endpoint);
    if (*node == NO_NODE)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "there are over %d endpoints", MAX_ENDPOINTS);
    return CAIRN_OK;
}

static int add_endpoint(struct endpoint_list *endpoints, struct bytes text, struct cairn_error *err)
{
    struct endpoint endpoint;
    int node;

    if (endpoint_parse(&endpoint, text, err) != CAIRN_OK)
        return error_wrap(err, "bad endpoint");
    return add_parsed(endpoints, &endpoint, &node, err);
}

static int parse_endpoints(struct endpoint_list *endpoints, const char *list,
                           struct cairn_error *err)
{
    do {
        list += strspn(list, " ");
        size_t size = strcspn(list, ",");
        TRY(add_endpoint(endpoints, bytes_of(list, size), err));
        list += size;
    } while (*list++ == ',');
    return CAIRN_OK;
}

static int load_config(struct config *config, const char *path, struct cairn_error *err)
{
    static pthread_mutex_t one_load_at_a_time = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&one_load_at_a_time);
    int rc = config_load(config, path, err);
    pthread_mutex_unlock(&one_load_at_a_time);
    return rc;
}

/* Leaves `config` with no nodes if there is none. Beside endpoints that were given, $CAIRN_CONFIG
 * only says where the certificates are, if it can. */
static int find_config(struct config *config, const struct cairn_options *options,
                       struct cairn_error *err)
{
    const char *path = secure_getenv("CAIRN_CONFIG");
    struct cairn_error ignored;

    if (is_set(options->config) && is_set(options->endpoints))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "give a configuration file or endpoints, not both");
    if (is_set(options->config))
        return load_config(config, options->config, err);
    if (is_set(path) && !is_set(options->endpoints))
        return load_config(config, path, err) ? error_wrap(err, "CAIRN_CONFIG") : CAIRN_OK;
    if (!is_set(path) || load_config(config, path, &ignored) != 0 || config->tls_dir[0] == '\0')
        config_init(config);
    return CAIRN_OK;
}

static int find_endpoints(struct endpoint_list *endpoints, const struct cairn_options *options,
                          const struct config *config, struct cairn_error *err)
{
    if (is_set(options->endpoints))
        return parse_endpoints(endpoints, options->endpoints, err);
    for (size_t i = 0; i < config->node_count; i++)
        TRY(add_endpoint(endpoints, bytes_of_string(config->nodes[i].client_address), err));
    if (config->node_count > 0)
        return CAIRN_OK;

    const char *list = secure_getenv("CAIRN_ENDPOINTS");
    if (parse_endpoints(endpoints, is_set(list) ? list : DEV_ENDPOINTS, err) != CAIRN_OK)
        return error_wrap(err, "CAIRN_ENDPOINTS");
    return CAIRN_OK;
}

/* An account with no name, as is common in containers, goes by its number. */
static void name_own_account(char user[USER_SIZE])
{
    struct passwd entry;
    struct passwd *found = NULL;
    char scratch[4096];

    if (getpwuid_r(geteuid(), &entry, scratch, sizeof scratch, &found) == 0 && found != NULL)
        (void)snprintf(user, USER_SIZE, "%s", found->pw_name);
    else
        (void)snprintf(user, USER_SIZE, "%u", (unsigned)geteuid());
}

static int find_user(char user[USER_SIZE], const char *given, struct cairn_error *err)
{
    if (!is_set(given)) {
        name_own_account(user);
        return CAIRN_OK;
    }
    struct bytes name = bytes_of_string(given);
    if (name.size >= USER_SIZE || !text_is_valid(name))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the user %s is not UTF-8 of at most %d bytes", QUOTED(name),
                         USER_SIZE - 1);
    *bytes_copy(user, name) = '\0';
    return CAIRN_OK;
}

static int find_read_from(struct settings *settings, const char *address, struct cairn_error *err)
{
    struct endpoint endpoint;

    if (!is_set(address))
        return CAIRN_OK;
    if (endpoint_parse(&endpoint, bytes_of_string(address), err) != CAIRN_OK)
        return error_wrap(err, "bad node to read from");
    return add_parsed(&settings->endpoints, &endpoint, &settings->read_from, err);
}

static uint64_t duration_or(uint64_t given_ms, uint64_t default_ms)
{
    return given_ms != 0 ? MIN(given_ms, LONGEST_MS) : default_ms;
}

static int check_pool(const struct cairn_pool_options *pool, bool read_nearest,
                      struct cairn_error *err)
{
    unsigned needed = read_nearest ? 3 : 2;

    if (pool->max_open < needed)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "max_open must be at least %u, to see past a frozen node", needed);
    if (pool->keepalive_ms < RPC_MIN_KEEPALIVE_MS)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "keepalive_ms must be at least %d",
                         RPC_MIN_KEEPALIVE_MS);
    return CAIRN_OK;
}

static int find_cluster(struct settings *settings, const struct cairn_options *options,
                        struct config *config, struct cairn_error *err)
{
    TRY(find_config(config, options, err));
    TRY(find_endpoints(&settings->endpoints, options, config, err));
    TRY(find_read_from(settings, options->read_from, err));
    return credentials_open(options, config->node_count > 0 ? config : NULL, &settings->tls, err);
}

int settings_resolve(struct settings *settings, const struct cairn_options *options,
                     struct cairn_error *err)
{
    const struct cairn_pool_options *pool = &options->pool;

    *settings = (struct settings){
        .timeout_ms = duration_or(options->timeout_ms, 30000),
        .pool.max_open = pool->max_open != 0 ? pool->max_open : 16,
        .pool.max_idle = pool->max_idle != 0 ? pool->max_idle : 8,
        .pool.max_lifetime_ms = duration_or(pool->max_lifetime_ms, 3600000),
        .pool.keepalive_ms = duration_or(pool->keepalive_ms, 10000),
        .unary = options->unary,
        .read_nearest = options->read_nearest || is_set(options->read_from),
        .read_from = NO_NODE,
    };
    TRY(check_pool(&settings->pool, settings->read_nearest, err));
    TRY(find_user(settings->user, options->user, err));

    struct config *config = must_malloc(sizeof *config);
    int rc = find_cluster(settings, options, config, err);
    free(config);
    if (settings->tls != NULL && !is_set(options->user))
        settings->user[0] = '\0';
    return rc;
}

void settings_free(struct settings *settings)
{
    tls_close(settings->tls);
}
