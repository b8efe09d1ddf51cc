/* Reading each type of value. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/text.h"
#include "config/address.h"
#include "config/loader.h"
#include "config/quantity.h"

#define SEPARATORS ", \t" /* Of a list's items. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

bool config_is_name(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] == '\0' || strchr(NAME_CHARACTERS, name.data[i]) == NULL)
            return false;
    return name.size > 0 && name.size < NODE_ID_SIZE && strchr("-.", name.data[0]) == NULL;
}

int loader_set_name(struct loader *loader, char *field, const char *value)
{
    size_t size = strlen(value);

    if (!config_is_name(bytes_of(value, size)))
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

static int set_command(struct loader *loader, char *field, const char *value)
{
    size_t size = strlen(value);

    if (size >= CONFIG_COMMAND_SIZE)
        return REFUSE(loader, "it is longer than %d bytes; put it in a script",
                      CONFIG_COMMAND_SIZE - 1);
    memcpy(field, value, size + 1);
    return 0;
}

static int add_network(struct loader *loader, void *field, char *text)
{
    struct network_list *list = field;

    if (list->count == CONFIG_MAX_NETWORKS)
        return REFUSE(loader, "there are more than %d networks", CONFIG_MAX_NETWORKS);
    return network_parse(text, &list->networks[list->count++], loader->err);
}

static int set_list(struct loader *loader, void *field, const char *value,
                    int (*add)(struct loader *loader, void *field, char *text))
{
    char *list = must_strdup(value);
    char *rest = list;
    int rc = 0;

    for (char *item; rc == 0 && (item = strsep(&rest, SEPARATORS)) != NULL;)
        if (*item != '\0')
            rc = add(loader, field, item);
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

static int set_number(struct loader *loader, const struct key *key, uint64_t *field,
                      const char *value)
{
    if (!text_to_number(value, field) || *field < strtoull(key->min, NULL, 10) ||
        *field > strtoull(key->max, NULL, 10))
        return REFUSE(loader, "%s is not a whole number from %s to %s", QUOTED_STRING(value),
                      key->min, key->max);
    return 0;
}

static int set_choice(struct loader *loader, const struct key *key, unsigned *field,
                      const char *value)
{
    char known[128] = "";

    for (*field = 0; key->choices[*field] != NULL; ++*field) {
        if (strcasecmp(key->choices[*field], value) == 0)
            return 0;
        text_join(known, sizeof known, ", ", key->choices[*field]);
    }
    return REFUSE(loader, "%s is none of %s", QUOTED_STRING(value), known);
}

int loader_set_address(struct loader *loader, char *field, const char *value)
{
    struct address address;

    TRY(address_parse(value, &address, loader->err));
    *bytes_copy(field, bytes_of_string(address_format(address.host, address.port).text)) = '\0';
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

static int set_path(struct loader *loader, char *field, const char *value)
{
    if (value[0] == '~' || strchr(value, '$') != NULL)
        return REFUSE(loader, "%s would not be expanded; write the path out", QUOTED_STRING(value));
    if (value[0] != '/')
        TRY(append_file_directory(loader, field));
    TRY(append_names(loader, field, value));
    return field[0] != '\0' ? 0 : REFUSE(loader, "give a path of its own, not /");
}

static int set_field(struct loader *loader, const struct key *key, void *field, const char *value)
{
    if (value[0] == '\0' && key->type != VALUE_NETWORKS && key->type != VALUE_PROXIES)
        return REFUSE(loader, "the value is missing");
    switch (key->type) {
    case VALUE_NAME:
        return loader_set_name(loader, field, value);
    case VALUE_PRINCIPAL:
        return set_principal(loader, field, value);
    case VALUE_NETWORKS:
        return set_list(loader, field, value, add_network);
    case VALUE_PROXIES:
        return proxy_list_parse(field, value, loader->err);
    case VALUE_ADDRESS:
        return loader_set_address(loader, field, value);
    case VALUE_ENDPOINTS:
        return set_list(loader, field, value, loader_add_endpoint);
    case VALUE_COMMAND:
        return set_command(loader, field, value);
    case VALUE_NUMBER:
        return set_number(loader, key, field, value);
    case VALUE_CHOICE:
        return set_choice(loader, key, field, value);
    case VALUE_PATH:
        return set_path(loader, field, value);
    case VALUE_DURATION:
    case VALUE_SIZE:
        break;
    }
    return set_quantity(loader, key, field, value);
}

/* A list's is the sum of its words', so that their order and spacing make no difference. */
static uint64_t fingerprint_of(const struct key *key, const void *field, const char *value)
{
    uint64_t sum = 0;

    if (key->type == VALUE_DURATION || key->type == VALUE_SIZE || key->type == VALUE_NUMBER)
        return *(const uint64_t *)field;
    if (key->type == VALUE_CHOICE)
        return *(const unsigned *)field;
    if (key->type == VALUE_NETWORKS)
        return XXH3_64bits(field, CONFIG_MAX_NETWORKS * sizeof(struct network));
    for (size_t size; *(value += strspn(value, SEPARATORS)) != '\0'; value += size) {
        size = strcspn(value, SEPARATORS);
        sum += XXH3_64bits(value, size);
    }
    return sum;
}

int loader_set_value(struct loader *loader, const struct key *key, const char *value)
{
    struct config *config = loader->config;
    char *owner = key->section == SECTION_NODE ? (char *)&config->nodes[config->node_count - 1]
                                               : (char *)config;
    void *field = owner + key->offset;

    TRY(set_field(loader, key, field, value));
    if (key_is_shared(key))
        config->fingerprints[key - config_keys] = fingerprint_of(key, field, value);
    return 0;
}
