/* Commands as data. One description gives a command its parsing, its help and its client. */
#ifndef TOOLS_CAIRN_COMMAND_H
#define TOOLS_CAIRN_COMMAND_H

#include "tools/cairn/operands.h"
#include "tools/common/options.h"
#include "tools/common/progress.h"
#include "tools/common/report.h"

/* An option's key is its letter, or a number from 1 to 29 if it has only a long name. */
#define OPTION_KEY_LIMIT 128
#define OPTION_JSON 30
#define OPTION_LITERAL 31
#define OPTIONS(...) ((const struct argp_option[]){__VA_ARGS__, {0}})
#define SUBCOMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})
#define ANY_NUMBER SIZE_MAX

/* For a local command. It sets `options.json`, as a client command's --json does. */
/* clang-format off */
#define JSON_OPTION(help) {"json", OPTION_JSON, NULL, 0, help, 0}
/* clang-format on */

struct given_option {
    int key;
    const char *text;
};

/* One run of a command. The strings last as long as it does. */
struct invocation {
    const struct command *root;
    const struct command *command;
    const char *given[OPTION_KEY_LIMIT]; /* By key: the argument, "" for a flag, NULL if absent. */
    struct given_option *sequence;       /* The same in their order, repeats included. */
    size_t sequence_count;
    char **operands;
    size_t operand_count;
    struct paths expanded; /* Holds the operands, once their patterns are expanded. */
    struct client_options options;
    struct cairn *client;      /* NULL for a local command. */
    struct argp_state *parser; /* For options_number. */
    bool to_terminal;          /* Is stdout one? */
    bool has_printed;          /* For commands that put a gap between their sections. */
    struct progress progress;
    int status;
};

/* Does a command's work on one operand. Returns CAIRN_OK or the code that it puts in `err`. */
typedef int operand_fn(struct invocation *invocation, const char *operand, const void *context,
                       struct cairn_error *err);

struct command {
    const char *name;
    const char *summary; /* One line, with no full stop. */
    const char *details; /* May be NULL. */
    const char *example;
    const struct argp_option *options;
    const struct argp_option *predicates; /* Words with one dash, as find has them. */
    const char *operands;                 /* As the usage line shows them. */
    size_t min_operands;
    size_t max_operands;
    struct operand_kinds kinds;
    bool is_local; /* It takes no client options, and is given no client. */

    /* One of these is set, except that a group may also `run`, when its first operand is a path.
     * `run` and `main` return the exit status. */
    const struct command *const *subcommands;
    operand_fn *each;
    const struct pipeline *pipeline;
    int (*run)(struct invocation *invocation);
    int (*main)(int argc, char **argv);
};

/* Finds the command that argv names under `root`, and runs it. Reorders argv. */
int command_main(const struct command *root, int argc, char **argv);

/* NULL if there is none. */
const struct command *command_find(const struct command *group, const char *name);
const struct argp_option *command_find_predicate(const struct command *command, const char *word);

/* The options that a command shares with others. The list ends with a NULL `argp`. */
const struct argp_child *command_shared_options(const struct command *command);

static inline bool invocation_has(const struct invocation *invocation, int key)
{
    return invocation->given[key] != NULL;
}

static inline const char *invocation_given_or(const struct invocation *invocation, int key,
                                              const char *usual)
{
    return invocation_has(invocation, key) ? invocation->given[key] : usual;
}

/* An unset shell variable must not pass for the default. Returns 0, or the exit status. */
int invocation_refuse_empty_options(const struct invocation *invocation);

/* Reports a failure and counts it in the exit status. Returns whether it is worth going on, which
 * it is not once the cluster is out of reach. */
bool invocation_fail(struct invocation *invocation, const struct cairn_error *err);

/* Calls `each` on the operands, or on "/" if none, past refusals. Returns the exit status. */
int invocation_for_each(struct invocation *invocation, operand_fn *each, const void *context);

/* Takes the first or the last operand out of the list. */
const char *invocation_take_first(struct invocation *invocation);
const char *invocation_take_last(struct invocation *invocation);

#endif
