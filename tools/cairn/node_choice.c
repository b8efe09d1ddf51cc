#include "tools/cairn/node_choice.h"

#include "base/text.h"

static int refuse_unknown_node(const struct config *config, const char *path, const char *id)
{
    char known[CONFIG_MAX_NODES * (NODE_ID_SIZE + 1)] = "";

    for (size_t i = 0; i < config->node_count; i++)
        text_join(known, sizeof known, ", ", config->nodes[i].id);
    return report(EXIT_USAGE, "%s has no node %s; it has %s", QUOTED_STRING(path),
                  QUOTED_STRING(id), known);
}

int node_choose(const struct invocation *invocation, struct config *config, int *node)
{
    const char *path = invocation->given[OPTION_CONFIG];
    const char *id = invocation->given[OPTION_NODE];
    struct cairn_error err;

    if (path == NULL || id == NULL)
        return report(EXIT_USAGE, "--config and --node are required, as in: %s",
                      invocation->command->example);
    if (config_load(config, path, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    *node = config_find_node(config, id);
    return *node < 0 ? refuse_unknown_node(config, path, id) : 0;
}
