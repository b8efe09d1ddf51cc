/* Reading the configuration file's headings and entries. */
#include "config/config.h"

#include <stdio.h>

#include "base/text.h"
#include "config/ini_file.h"
#include "config/loader.h"
#include "config/spelling.h"

static void set_fallbacks(struct loader *loader, bool of_node)
{
    for (const struct key *key = config_keys; key < config_keys + KEY_COUNT; key++)
        if ((key->section == SECTION_NODE) == of_node && key->fallback != NULL &&
            *key->fallback != '\0')
            CHECK(loader_set_value(loader, key, key->fallback) == 0);
}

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
    if (loader_set_name(loader, config->nodes[config->node_count++].id, id) != 0)
        return error_wrap(loader->err, "node id");
    set_fallbacks(loader, true);
    return 0;
}

static int refuse_unknown_section(struct loader *loader, const char *title)
{
    char word[NODE_ID_SIZE];
    struct spelling spelling = {.typed = word};
    char known[256] = "";
    char *end = known;

    snprintf(word, sizeof word, "%.*s", (int)strcspn(title, " \t"), title);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (strcasecmp(word, config_section_names[section]) != 0)
            spelling_offer(&spelling, config_section_names[section]);
        if (section != SECTION_NODE)
            end = stpcpy(stpcpy(stpcpy(end, "["), config_section_names[section]), "], ");
    }
    if (spelling.nearest != NULL)
        return REFUSE(loader, "unknown section %s; did you mean %s?", QUOTED_STRING(title),
                      spelling.nearest);
    return REFUSE(loader, "unknown section %s; there are %sand [node ID]", QUOTED_STRING(title),
                  known);
}

static int start_section(struct loader *loader, const char *title)
{
    size_t word_size = strcspn(title, " \t");
    const char *argument = title + word_size + strspn(title + word_size, " \t");

    for (enum section section = 0; section < SECTION_COUNT; section++) {
        const char *name = config_section_names[section];
        if (strlen(name) != word_size || strncasecmp(name, title, word_size) != 0)
            continue;
        loader->section = section;
        if (section == SECTION_NODE)
            return start_node(loader, argument);
        loader->current = &loader->settings[section];
        if (*argument == '\0')
            return 0;
    }
    return refuse_unknown_section(loader, title);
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
    char known[256] = "";

    for (const struct key *key = config_keys; key < config_keys + KEY_COUNT; key++) {
        spelling_offer(&spelling, key->name);
        if (key->section == loader->section)
            text_join(known, sizeof known, ", ", key->name);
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
        if (strcasecmp(config_keys[id].name, name) == 0 &&
            (found == KEY_COUNT || config_keys[id].section == preferred))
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

    const struct key *key = &config_keys[id];
    if (key->section != loader->section)
        return REFUSE(loader, "%s belongs in [%s%s]", key->name, config_section_names[key->section],
                      key->section == SECTION_NODE ? " ID" : "");
    if (loader->current->keys[id] != 0)
        return REFUSE(loader, "%s was already set on line %d", key->name,
                      loader->current->keys[id]);
    loader->current->keys[id] = line;
    return loader_set_value(loader, key, value) == 0 ? 0 : error_wrap(loader->err, "%s", key->name);
}

void config_init(struct config *config)
{
    struct cairn_error err;
    struct loader loader = {.config = config, .err = &err};

    memset(config, 0, sizeof *config);
    set_fallbacks(&loader, false);
}

int config_load(struct config *config, const char *path, struct cairn_error *err)
{
    struct loader loader = {.config = config, .path = path, .err = err};
    const struct ini_visitor visitor = {on_heading, on_entry, &loader};

    config_init(config);
    if (ini_file_read(path, &visitor, &loader.faulty_line, err) == 0 &&
        loader_check_rules(&loader) == 0)
        return 0;

    /* FILE:LINE without quotes, which editors can follow. */
    struct quoted file = text_quote(bytes_of_string(path));
    int size = (int)strlen(file.text) - 2;
    if (loader.faulty_line == 0)
        return error_wrap(err, "%.*s", size, file.text + 1);
    return error_wrap(err, "%.*s:%d", size, file.text + 1, loader.faulty_line);
}

bool config_next_setting(const struct config *config, size_t *key, struct setting *setting)
{
    _Static_assert(KEY_COUNT <= CONFIG_MAX_KEYS, "each key has a fingerprint");

    while (*key < KEY_COUNT && !key_is_shared(&config_keys[*key]))
        ++*key;
    if (*key == KEY_COUNT)
        return false;
    snprintf(setting->name, sizeof setting->name, "[%s] %s",
             config_section_names[config_keys[*key].section], config_keys[*key].name);
    setting->fingerprint = config->fingerprints[(*key)++];
    return true;
}

int config_find_node(const struct config *config, const char *id)
{
    for (size_t i = 0; i < config->node_count; i++)
        if (strcmp(config->nodes[i].id, id) == 0)
            return (int)i;
    return -1;
}
