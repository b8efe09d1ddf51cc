/* The rules between keys. */
#include <netinet/in.h>

#include "base/text.h"
#include "config/address.h"
#include "config/loader.h"
#include "config/quantity.h"

#define MIN_HEARTBEATS_PER_LEASE 3

static int check_lease(struct loader *loader)
{
    const struct config *config = loader->config;
    const int *lines = loader->settings[SECTION_FAILOVER].keys;
    uint64_t least_ms = MIN_HEARTBEATS_PER_LEASE * config->heartbeat_ms;

    if (config->lease_ms >= least_ms)
        return 0;
    return REFUSE_AT(loader, lines[KEY_LEASE] != 0 ? lines[KEY_LEASE] : lines[KEY_HEARTBEAT],
                     "a lease of %s is under %d heartbeats; make it %s or more",
                     quantity_format(DIMENSION_MILLISECONDS, config->lease_ms).text,
                     MIN_HEARTBEATS_PER_LEASE,
                     quantity_format(DIMENSION_MILLISECONDS, least_ms).text);
}

/* Two sizes, or two durations, of one section. */
static int check_order(struct loader *loader, enum key_id lesser, enum key_id greater)
{
    const char *config = (const char *)loader->config;
    const int *lines = loader->settings[config_keys[lesser].section].keys;
    enum dimension dimension =
        config_keys[lesser].type == VALUE_SIZE ? DIMENSION_BYTES : DIMENSION_MILLISECONDS;
    uint64_t low = *(const uint64_t *)(config + config_keys[lesser].offset);
    uint64_t high = *(const uint64_t *)(config + config_keys[greater].offset);

    if (low <= high)
        return 0;
    return REFUSE_AT(loader, MAX(lines[lesser], lines[greater]), "a %s of %s is below the %s of %s",
                     config_keys[greater].name, quantity_format(dimension, high).text,
                     config_keys[lesser].name, quantity_format(dimension, low).text);
}

static int check_required_keys(struct loader *loader, size_t node)
{
    for (enum key_id id = 0; id < KEY_COUNT; id++)
        if (config_keys[id].fallback == NULL && loader->nodes[node].keys[id] == 0)
            return REFUSE_AT(loader, loader->nodes[node].heading, "[node %s] has no %s",
                             loader->config->nodes[node].id, config_keys[id].name);
    return 0;
}

static const char *node_value(const struct loader *loader, size_t node, enum key_id id)
{
    return (const char *)&loader->config->nodes[node] + config_keys[id].offset;
}

static struct address node_address(const struct loader *loader, size_t node, enum key_id id)
{
    struct address address;

    CHECK(address_parse(node_value(loader, node, id), &address, loader->err) == 0);
    return address;
}

static int check_address(struct loader *loader, size_t node, enum key_id id)
{
    const struct hadoop_config *hadoop = &loader->config->hadoop;
    struct address address = node_address(loader, node, id);
    int line = loader->nodes[node].keys[id];

    if (id == KEY_HADOOP_ADDRESS && hadoop->client_networks.count == 0 &&
        hadoop->datanode_networks.count == 0)
        return REFUSE_AT(
            loader, line,
            "nobody may call hadoop_address; Hadoop's clients only claim a name, so list "
            "the networks that you trust as client_networks and datanode_networks in [hadoop]");
    if (id != KEY_HADOOP_ADDRESS && address.is_numeric &&
        !config_trusts(loader->config, (struct sockaddr *)&address.numeric))
        return REFUSE_AT(loader, line,
                         "%s is neither loopback nor in trusted_networks; whoever reaches a node "
                         "can change anything, so name the networks that you trust in [cluster], "
                         "or use TLS",
                         address.host);
    for (size_t other = 0; other <= node; other++) {
        for (enum key_id other_id = KEY_CLIENT_ADDRESS; other_id <= KEY_HADOOP_ADDRESS;
             other_id++) {
            int taken_line = loader->nodes[other].keys[other_id];
            if (taken_line == 0 || taken_line >= line)
                continue;
            struct address taken = node_address(loader, other, other_id);
            if (address_same_socket(&address, &taken))
                return REFUSE_AT(loader, line, "%s is already the %s of node %s, on line %d",
                                 node_value(loader, node, id), config_keys[other_id].name,
                                 loader->config->nodes[other].id, taken_line);
        }
    }
    return 0;
}

static bool is_within(const char *path, const char *dir)
{
    size_t size = strlen(dir);

    return strncmp(path, dir, size) == 0 && (path[size] == '\0' || path[size] == '/');
}

static int check_directory(struct loader *loader, size_t node)
{
    const struct node_config *nodes = loader->config->nodes;
    struct address address = node_address(loader, node, KEY_PEER_ADDRESS);
    const char *dir = nodes[node].data_dir;

    for (size_t other = 0; other < node; other++) {
        struct address other_address = node_address(loader, other, KEY_PEER_ADDRESS);
        if (address_same_machine(&address, &other_address) &&
            (is_within(dir, nodes[other].data_dir) || is_within(nodes[other].data_dir, dir)))
            return REFUSE_AT(loader, loader->nodes[node].keys[KEY_DATA_DIR],
                             "%s overlaps the data_dir of node %s on the same host, on line %d",
                             QUOTED_STRING(dir), nodes[other].id,
                             loader->nodes[other].keys[KEY_DATA_DIR]);
    }
    return 0;
}

static int check_voters(struct loader *loader)
{
    for (size_t node = 0; node < loader->config->node_count; node++)
        if (loader->config->nodes[node].duty == DUTY_VOTER)
            return 0;
    return REFUSE_AT(loader, loader->nodes[0].keys[KEY_ROLE],
                     "no node is a voter; a cluster needs at least one");
}

/* A [tls] that did nothing would leave the cluster open, and its operator sure that it is not. */
static int check_tls(struct loader *loader)
{
    int heading = loader->settings[SECTION_TLS].heading;

    if (heading == 0 || loader->config->tls_dir[0] != '\0')
        return 0;
    return REFUSE_AT(loader, heading, "[tls] has no dir, which says where the certificates are");
}

int loader_check_rules(struct loader *loader)
{
    if (loader->config->node_count == 0)
        return REFUSE_AT(loader, 0, "there is no [node ID] section; a cluster needs at least one");
    TRY(check_tls(loader));
    TRY(check_voters(loader));
    TRY(check_lease(loader));
    TRY(loader_check_etcd(loader));
    TRY(check_order(loader, KEY_WRITER_SOFT_LIMIT, KEY_WRITER_HARD_LIMIT));
    TRY(check_order(loader, KEY_MIN_BLOCK_SIZE, KEY_BLOCK_SIZE));
    TRY(check_order(loader, KEY_DATANODE_HEARTBEAT, KEY_STALE_AFTER));
    TRY(check_order(loader, KEY_STALE_AFTER, KEY_DEAD_AFTER));
    for (size_t node = 0; node < loader->config->node_count; node++) {
        TRY(check_required_keys(loader, node));
        for (enum key_id id = KEY_CLIENT_ADDRESS; id <= KEY_HADOOP_ADDRESS; id++)
            if (loader->nodes[node].keys[id] != 0)
                TRY(check_address(loader, node, id));
        TRY(check_directory(loader, node));
    }
    return 0;
}
