/* The sections and keys of the configuration file, and the rules between them. */
#include "config/config.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/address.h"
#include "config/ini_file.h"
#include "config/quantity.h"
#include "config/spelling.h"

#define MIN_HEARTBEATS_PER_LEASE 3
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

enum section {
    SECTION_CLUSTER,
    SECTION_FAILOVER,
    SECTION_CHECKPOINT,
    SECTION_SCRUB,
    SECTION_FEED,
    SECTION_NAMESPACE,
    SECTION_NODE,
    SECTION_COUNT
};

static const char *const section_names[SECTION_COUNT] = {
    "cluster", "failover", "checkpoint", "scrub", "feed", "namespace", "node"};

enum key_id {
    KEY_NAME,
    KEY_TRUSTED_NETWORKS,
    KEY_HEARTBEAT,
    KEY_LEASE,
    KEY_LOG_SIZE,
    KEY_PERIOD,
    KEY_SEGMENT_SIZE,
    KEY_SCRUB_PERIOD,
    KEY_RETENTION,
    KEY_RETENTION_SIZE,
    KEY_SUPERUSER,
    KEY_SUPERUSER_GROUP,
    KEY_ANONYMOUS_USER,
    KEY_UNDELETE_WINDOW,
    KEY_WRITER_SOFT_LIMIT,
    KEY_WRITER_HARD_LIMIT,
    KEY_CLIENT_ADDRESS,
    KEY_PEER_ADDRESS,
    KEY_DATA_DIR,
    KEY_COUNT,
};

enum value_type {
    VALUE_NAME,
    VALUE_PRINCIPAL,
    VALUE_NETWORKS,
    VALUE_DURATION,
    VALUE_SIZE,
    VALUE_ADDRESS,
    VALUE_DIR
};

struct key {
    const char *name;
    enum section section;
    enum value_type type;
    size_t offset;        /* Into struct node_config for a node's key, else into struct config. */
    const char *fallback; /* NULL if the key is required; empty if it has no value then. */
    const char *min;      /* The bounds of a size or a duration. */
    const char *max;
};

#define SETTING(field) .offset = offsetof(struct config, field)
#define PER_NODE(field) .offset = offsetof(struct node_config, field)

static const struct key keys[KEY_COUNT] = {
    [KEY_NAME] = {"name", SECTION_CLUSTER, VALUE_NAME, SETTING(name), .fallback = "cairn"},
    [KEY_TRUSTED_NETWORKS] = {"trusted_networks", SECTION_CLUSTER, VALUE_NETWORKS,
                              SETTING(trusted_networks), .fallback = ""},
    [KEY_HEARTBEAT] = {"heartbeat", SECTION_FAILOVER, VALUE_DURATION, SETTING(heartbeat_ms),
                       .fallback = "100ms", .min = "10ms", .max = "10s"},
    [KEY_LEASE] = {"lease", SECTION_FAILOVER, VALUE_DURATION, SETTING(lease_ms),
                   .fallback = "600ms", .min = "30ms", .max = "1min"},
    [KEY_LOG_SIZE] = {"log_size", SECTION_CHECKPOINT, VALUE_SIZE, SETTING(checkpoint_log_bytes),
                      .fallback = "256MiB", .min = "64KiB", .max = "1TiB"},
    [KEY_PERIOD] = {"period", SECTION_CHECKPOINT, VALUE_DURATION, SETTING(checkpoint_period_ms),
                    .fallback = "1h", .min = "1s", .max = "30d"},
    [KEY_SEGMENT_SIZE] = {"segment_size", SECTION_CHECKPOINT, VALUE_SIZE, SETTING(segment_bytes),
                          .fallback = "16MiB", .min = "64KiB", .max = "1GiB"},
    [KEY_SCRUB_PERIOD] = {"period", SECTION_SCRUB, VALUE_DURATION, SETTING(scrub_period_ms),
                          .fallback = "1h", .min = "1s", .max = "30d"},
    [KEY_RETENTION] = {"retention", SECTION_FEED, VALUE_DURATION, SETTING(retention_ms),
                       .fallback = "7d", .min = "30s", .max = "365d"},
    [KEY_RETENTION_SIZE] = {"retention_size", SECTION_FEED, VALUE_SIZE, SETTING(retention_bytes),
                            .fallback = "8GiB", .min = "64KiB", .max = "64TiB"},
    [KEY_SUPERUSER] = {"superuser", SECTION_NAMESPACE, VALUE_PRINCIPAL, SETTING(superuser),
                       .fallback = ""},
    [KEY_SUPERUSER_GROUP] = {"superuser_group", SECTION_NAMESPACE, VALUE_PRINCIPAL,
                             SETTING(superuser_group), .fallback = "supergroup"},
    [KEY_ANONYMOUS_USER] = {"anonymous_user", SECTION_NAMESPACE, VALUE_PRINCIPAL,
                            SETTING(anonymous_user), .fallback = "anonymous"},
    [KEY_UNDELETE_WINDOW] = {"undelete_window", SECTION_NAMESPACE, VALUE_DURATION,
                             SETTING(undelete_window_ms), .fallback = "1h", .min = "0",
                             .max = "365d"},
    [KEY_WRITER_SOFT_LIMIT] = {"writer_soft_limit", SECTION_NAMESPACE, VALUE_DURATION,
                               SETTING(writer_soft_limit_ms), .fallback = "60s", .min = "100ms",
                               .max = "30d"},
    [KEY_WRITER_HARD_LIMIT] = {"writer_hard_limit", SECTION_NAMESPACE, VALUE_DURATION,
                               SETTING(writer_hard_limit_ms), .fallback = "20min", .min = "100ms",
                               .max = "30d"},
    [KEY_CLIENT_ADDRESS] = {"client_address", SECTION_NODE, VALUE_ADDRESS,
                            PER_NODE(client_address)},
    [KEY_PEER_ADDRESS] = {"peer_address", SECTION_NODE, VALUE_ADDRESS, PER_NODE(peer_address)},
    [KEY_DATA_DIR] = {"data_dir", SECTION_NODE, VALUE_DIR, PER_NODE(data_dir)},
};

/* Where a section and each of its keys stand in the file; 0 for what is absent. */
struct lines {
    int heading;
    int keys[KEY_COUNT];
};

struct loader {
    struct config *config;
    const char *path;
    enum section section;
    struct lines *current; /* NULL before the first heading. */
    struct lines settings[SECTION_NODE];
    struct lines nodes[CONFIG_MAX_NODES];
    int faulty_line;
    struct cairn_error *err;
};

#define REFUSE(loader, ...) error_set((loader)->err, CAIRN_INVALID_ARGUMENT, __VA_ARGS__)
#define REFUSE_AT(loader, line, ...) ((loader)->faulty_line = (line), REFUSE(loader, __VA_ARGS__))

/* Values */

static int set_name(struct loader *loader, char *field, const char *value)
{
    size_t size = strlen(value);

    if (size == 0 || size >= NODE_ID_SIZE || strspn(value, NAME_CHARACTERS) != size ||
        strchr("-.", value[0]) != NULL)
        return REFUSE(loader,
                      "%s must be 1 to %d ASCII letters, digits, '_', '-' or '.', and start with "
                      "neither of the last two",
                      QUOTED_STRING(value), NODE_ID_SIZE - 1);
    memcpy(field, value, size + 1);
    return 0;
}

static int set_principal(struct loader *loader, char *field, const char *value)
{
    size_t size = strlen(value);

    if (size >= PRINCIPAL_SIZE)
        return REFUSE(loader, "the name is longer than %d bytes", PRINCIPAL_SIZE - 1);
    memcpy(field, value, size + 1);
    return 0;
}

static int set_networks(struct loader *loader, const char *value)
{
    struct config *config = loader->config;
    char *list = must_strdup(value);
    char *rest = list;
    int rc = 0;

    for (const char *item; rc == 0 && (item = strsep(&rest, ", \t")) != NULL;) {
        if (*item == '\0')
            continue;
        if (config->trusted_network_count == CONFIG_MAX_NETWORKS)
            rc = REFUSE(loader, "there are more than %d networks", CONFIG_MAX_NETWORKS);
        else
            rc = network_parse(item, &config->trusted_networks[config->trusted_network_count++],
                               loader->err);
    }
    free(list);
    return rc;
}

static int set_quantity(struct loader *loader, const struct key *key, uint64_t *field,
                        const char *value)
{
    enum dimension dimension = key->type == VALUE_SIZE ? DIMENSION_BYTES : DIMENSION_MILLISECONDS;
    uint64_t min = 0;
    uint64_t max = 0;

    CHECK(quantity_parse(dimension, key->min, &min, loader->err) == 0);
    CHECK(quantity_parse(dimension, key->max, &max, loader->err) == 0);
    TRY(quantity_parse(dimension, value, field, loader->err));
    if (*field < min || *field > max)
        return REFUSE(loader, "%s is not between %s and %s", QUOTED_STRING(value), key->min,
                      key->max);
    return 0;
}

static int set_address(struct loader *loader, char *field, const char *value)
{
    struct address address;

    TRY(address_parse(value, &address, loader->err));
    bool is_ipv6 = strchr(address.host, ':') != NULL;
    int size =
        snprintf(field, ADDRESS_SIZE, is_ipv6 ? "[%s]:%u" : "%s:%u", address.host, address.port);
    CHECK(size < (int)ADDRESS_SIZE);
    return 0;
}

/* Appends each name in `path` but ".", so that equal directories are equal strings. */
static int append_names(struct loader *loader, char *dir, const char *path)
{
    size_t size = strlen(dir);

    for (size_t name_size; *(path += strspn(path, "/")) != '\0'; path += name_size) {
        name_size = strcspn(path, "/");
        if (name_size == 1 && *path == '.')
            continue;
        if (size + 1 + name_size >= CONFIG_PATH_SIZE)
            return REFUSE(loader, "the path is longer than %d bytes", CONFIG_PATH_SIZE - 1);
        dir[size++] = '/';
        *bytes_copy(dir + size, bytes_of(path, name_size)) = '\0';
        size += name_size;
    }
    return 0;
}

static int append_file_directory(struct loader *loader, char *dir)
{
    char *path = must_strdup(loader->path);
    char *parent = realpath(dirname(path), NULL);
    int rc = parent != NULL ? append_names(loader, dir, parent)
                            : error_from_errno(loader->err, "cannot find the file's directory");

    free(parent);
    free(path);
    return rc;
}

static int set_directory(struct loader *loader, char *field, const char *value)
{
    if (value[0] == '~' || strchr(value, '$') != NULL)
        return REFUSE(loader, "%s would not be expanded; write the path out", QUOTED_STRING(value));
    if (value[0] != '/')
        TRY(append_file_directory(loader, field));
    TRY(append_names(loader, field, value));
    return field[0] != '\0' ? 0 : REFUSE(loader, "give the node a directory of its own, not /");
}

static int set_value(struct loader *loader, const struct key *key, const char *value)
{
    struct config *config = loader->config;
    char *owner = key->section == SECTION_NODE ? (char *)&config->nodes[config->node_count - 1]
                                               : (char *)config;
    void *field = owner + key->offset;

    if (value[0] == '\0' && key->type != VALUE_NETWORKS)
        return REFUSE(loader, "the value is missing");
    switch (key->type) {
    case VALUE_NAME:
        return set_name(loader, field, value);
    case VALUE_PRINCIPAL:
        return set_principal(loader, field, value);
    case VALUE_NETWORKS:
        return set_networks(loader, value);
    case VALUE_ADDRESS:
        return set_address(loader, field, value);
    case VALUE_DIR:
        return set_directory(loader, field, value);
    case VALUE_DURATION:
    case VALUE_SIZE:
        break;
    }
    return set_quantity(loader, key, field, value);
}

/* Headings and entries */

static int start_node(struct loader *loader, const char *id)
{
    struct config *config = loader->config;

    if (*id == '\0')
        return REFUSE(loader, "the node has no id; write [node ID], as in [node n1]");
    for (size_t i = 0; i < config->node_count; i++) {
        if (strcasecmp(config->nodes[i].id, id) == 0) {
            loader->current = &loader->nodes[i];
            return 0;
        }
    }
    if (config->node_count == CONFIG_MAX_NODES)
        return REFUSE(loader, "there are more than %d nodes; 3 or 5 are usual", CONFIG_MAX_NODES);
    loader->current = &loader->nodes[config->node_count];
    if (set_name(loader, config->nodes[config->node_count++].id, id) != 0)
        return error_wrap(loader->err, "node id");
    return 0;
}

static int start_section(struct loader *loader, const char *title)
{
    size_t word_size = strcspn(title, " \t");
    const char *argument = title + word_size + strspn(title + word_size, " \t");

    for (enum section section = 0; section < SECTION_COUNT; section++) {
        const char *name = section_names[section];
        if (strlen(name) != word_size || strncasecmp(name, title, word_size) != 0)
            continue;
        loader->section = section;
        if (section == SECTION_NODE)
            return start_node(loader, argument);
        loader->current = &loader->settings[section];
        if (*argument == '\0')
            return 0;
    }
    return REFUSE(loader,
                  "unknown section %s; there are [cluster], [failover], [checkpoint], [namespace] "
                  "and [node ID]",
                  QUOTED_STRING(title));
}

static int on_heading(void *context, int line, const char *title)
{
    struct loader *loader = context;

    TRY(start_section(loader, title));
    if (loader->current->heading != 0)
        return REFUSE(loader, "section %s already began on line %d", QUOTED_STRING(title),
                      loader->current->heading);
    loader->current->heading = line;
    return 0;
}

static int refuse_unknown_key(struct loader *loader, const char *name)
{
    struct spelling spelling = {.typed = name};
    char known[128] = "";

    for (const struct key *key = keys; key < keys + KEY_COUNT; key++) {
        spelling_offer(&spelling, key->name);
        size_t size = strlen(known);
        if (key->section == loader->section)
            snprintf(known + size, sizeof known - size, "%s%s", size > 0 ? ", " : "", key->name);
    }
    if (spelling.nearest != NULL)
        return REFUSE(loader, "unknown key %s; did you mean %s?", QUOTED_STRING(name),
                      spelling.nearest);
    return REFUSE(loader, "unknown key %s; this section has %s", QUOTED_STRING(name), known);
}

/* Two sections may each have a key of one name. KEY_COUNT if none has it. */
static enum key_id find_key(const char *name, enum section preferred)
{
    enum key_id found = KEY_COUNT;

    for (enum key_id id = 0; id < KEY_COUNT; id++)
        if (strcasecmp(keys[id].name, name) == 0 &&
            (found == KEY_COUNT || keys[id].section == preferred))
            found = id;
    return found;
}

static int on_entry(void *context, int line, const char *name, const char *value)
{
    struct loader *loader = context;

    if (loader->current == NULL)
        return REFUSE(loader, "%s comes before any [SECTION]", QUOTED_STRING(name));
    enum key_id id = find_key(name, loader->section);
    if (id == KEY_COUNT)
        return refuse_unknown_key(loader, name);

    const struct key *key = &keys[id];
    if (key->section != loader->section)
        return REFUSE(loader, "%s belongs in [%s%s]", key->name, section_names[key->section],
                      key->section == SECTION_NODE ? " ID" : "");
    if (loader->current->keys[id] != 0)
        return REFUSE(loader, "%s was already set on line %d", key->name,
                      loader->current->keys[id]);
    loader->current->keys[id] = line;
    return set_value(loader, key, value) == 0 ? 0 : error_wrap(loader->err, "%s", key->name);
}

/* Rules between keys */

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

static int check_writer_limits(struct loader *loader)
{
    const struct config *config = loader->config;
    const int *lines = loader->settings[SECTION_NAMESPACE].keys;

    if (config->writer_hard_limit_ms >= config->writer_soft_limit_ms)
        return 0;
    return REFUSE_AT(loader, MAX(lines[KEY_WRITER_SOFT_LIMIT], lines[KEY_WRITER_HARD_LIMIT]),
                     "a writer_hard_limit of %s is below the writer_soft_limit of %s",
                     quantity_format(DIMENSION_MILLISECONDS, config->writer_hard_limit_ms).text,
                     quantity_format(DIMENSION_MILLISECONDS, config->writer_soft_limit_ms).text);
}

static int check_required_keys(struct loader *loader, size_t node)
{
    for (enum key_id id = 0; id < KEY_COUNT; id++)
        if (keys[id].fallback == NULL && loader->nodes[node].keys[id] == 0)
            return REFUSE_AT(loader, loader->nodes[node].heading, "[node %s] has no %s",
                             loader->config->nodes[node].id, keys[id].name);
    return 0;
}

static const char *node_value(const struct loader *loader, size_t node, enum key_id id)
{
    return (const char *)&loader->config->nodes[node] + keys[id].offset;
}

static struct address node_address(const struct loader *loader, size_t node, enum key_id id)
{
    struct address address;

    CHECK(address_parse(node_value(loader, node, id), &address, loader->err) == 0);
    return address;
}

static int check_address(struct loader *loader, size_t node, enum key_id id)
{
    struct address address = node_address(loader, node, id);
    int line = loader->nodes[node].keys[id];

    if (address.is_numeric && !config_trusts(loader->config, (struct sockaddr *)&address.numeric))
        return REFUSE_AT(loader, line,
                         "%s is neither loopback nor in trusted_networks; whoever reaches a node "
                         "can change anything, so name the networks that you trust in [cluster]",
                         address.host);
    for (size_t other = 0; other <= node; other++) {
        for (enum key_id other_id = KEY_CLIENT_ADDRESS; other_id <= KEY_PEER_ADDRESS; other_id++) {
            struct address taken = node_address(loader, other, other_id);
            int taken_line = loader->nodes[other].keys[other_id];
            if (taken_line < line && address_same_socket(&address, &taken))
                return REFUSE_AT(loader, line, "%s is already the %s of node %s, on line %d",
                                 node_value(loader, node, id), keys[other_id].name,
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

static int check_rules(struct loader *loader)
{
    if (loader->config->node_count == 0)
        return REFUSE_AT(loader, 0, "there is no [node ID] section; a cluster needs at least one");
    TRY(check_lease(loader));
    TRY(check_writer_limits(loader));
    for (size_t node = 0; node < loader->config->node_count; node++) {
        TRY(check_required_keys(loader, node));
        TRY(check_address(loader, node, KEY_CLIENT_ADDRESS));
        TRY(check_address(loader, node, KEY_PEER_ADDRESS));
        TRY(check_directory(loader, node));
    }
    return 0;
}

void config_init(struct config *config)
{
    struct cairn_error err;
    struct loader loader = {.config = config, .err = &err};

    memset(config, 0, sizeof *config);
    for (const struct key *key = keys; key < keys + KEY_COUNT; key++)
        if (key->fallback != NULL && *key->fallback != '\0')
            CHECK(set_value(&loader, key, key->fallback) == 0);
}

int config_load(struct config *config, const char *path, struct cairn_error *err)
{
    struct loader loader = {.config = config, .path = path, .err = err};
    const struct ini_visitor visitor = {on_heading, on_entry, &loader};

    config_init(config);
    if (ini_file_read(path, &visitor, &loader.faulty_line, err) == 0 && check_rules(&loader) == 0)
        return 0;

    /* FILE:LINE without quotes, which editors can follow. */
    struct quoted file = text_quote(bytes_of_string(path));
    int size = (int)strlen(file.text) - 2;
    if (loader.faulty_line == 0)
        return error_wrap(err, "%.*s", size, file.text + 1);
    return error_wrap(err, "%.*s:%d", size, file.text + 1, loader.faulty_line);
}

int config_find_node(const struct config *config, const char *id)
{
    return config_match_node(config, bytes_of_string(id));
}

int config_match_node(const struct config *config, struct bytes id)
{
    for (size_t i = 0; i < config->node_count; i++)
        if (bytes_equal(bytes_of_string(config->nodes[i].id), id))
            return (int)i;
    return -1;
}
