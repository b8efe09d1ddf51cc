/* `cairn config check`. */
#include <stdlib.h>

#include "config/config.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

static void describe(const struct invocation *invocation, const struct config *config)
{
    size_t voters = 0;

    for (size_t i = 0; i < config->node_count; i++)
        voters += config->nodes[i].duty == DUTY_VOTER;
    if (invocation->options.json) {
        output_json(json_pack("{sb ss so so}", "ok", true, "name", config->name, "nodes",
                              output_count(config->node_count), "voters", output_count(voters)));
        return;
    }
    printf("the file is sound: the cluster \"%s\", with %zu of %zu nodes voting\n", config->name,
           voters, config->node_count);
    if (voters % 2 == 0)
        printf("note: %zu voters outlast no more failures than %zu would\n", voters, voters - 1);
}

static int run_check(struct invocation *invocation)
{
    struct config *config = must_malloc(sizeof *config);
    struct cairn_error err;
    int status = 0;

    if (config_load(config, invocation->operands[0], &err) == 0)
        describe(invocation, config);
    else
        status = report(EXIT_USAGE, "%s", err.message);
    if (status != 0 && invocation->options.json)
        output_json(json_pack("{sb ss}", "ok", false, "error", err.message));
    free(config);
    return status;
}

static const struct command check_command = {
    .name = "check",
    .summary = "Read a configuration file, and name the line of a mistake",
    .details = "It needs no cluster, and resolves no names.",
    .example = "cairn config check /etc/cairn/cluster.ini",
    .options = OPTIONS(JSON_OPTION("Print JSON")),
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .is_local = true,
    .run = run_check,
};

const struct command config_command = {
    .name = "config",
    .summary = "Check a configuration file",
    .example = "cairn config check /etc/cairn/cluster.ini",
    .subcommands = SUBCOMMANDS(&check_command),
};
