#include "tools/cairn/command.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "config/spelling.h"
#include "tools/cairn/fs/pipeline.h"

static void give(struct invocation *invocation, int key, const char *text)
{
    size_t size = (invocation->sequence_count + 1) * sizeof *invocation->sequence;

    invocation->given[key] = text;
    invocation->sequence = must_realloc(invocation->sequence, size);
    invocation->sequence[invocation->sequence_count++] = (struct given_option){key, text};
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type. */
static error_t parse_literal(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key != OPTION_LITERAL)
        return ARGP_ERR_UNKNOWN;
    give(state->input, key, "");
    return 0;
}

static const struct argp literal_argp = {
    .options = OPTIONS(
        {"literal", OPTION_LITERAL, NULL, 0, "Never take *, ? or [ in a path for a pattern", 0}),
    .parser = parse_literal,
};

static const char client_heading[] = "Options of every client command:";
static const struct argp_child no_children[] = {{0}};
static const struct argp_child client_children[] = {{&client_argp, 0, client_heading, -2}, {0}};
static const struct argp_child pattern_children[] = {
    {&client_argp, 0, client_heading, -2}, {.argp = &literal_argp}, {0}};

const struct argp_child *command_shared_options(const struct command *command)
{
    if (command->is_local)
        return no_children;
    return operands_name_paths(command->kinds) ? pattern_children : client_children;
}

int invocation_refuse_empty_options(const struct invocation *invocation)
{
    for (const struct argp_option *option = invocation->command->options; option->key != 0;
         option++)
        if (option->arg != NULL && invocation_has(invocation, option->key) &&
            *invocation->given[option->key] == '\0')
            return report(EXIT_USAGE, "--%s is empty", option->name);
    return 0;
}

bool invocation_fail(struct invocation *invocation, const struct cairn_error *err)
{
    progress_hide(&invocation->progress);
    int status = report_error(err);
    invocation->status = MAX(invocation->status, status);
    return status != EXIT_UNREACHABLE;
}

int invocation_for_each(struct invocation *invocation, operand_fn *each, const void *context)
{
    struct cairn_error err;

    if (invocation->operand_count == 0 && each(invocation, "/", context, &err) != 0)
        invocation_fail(invocation, &err);
    for (size_t i = 0; i < invocation->operand_count && invocation->status != EXIT_UNREACHABLE; i++)
        if (each(invocation, invocation->operands[i], context, &err) != 0)
            invocation_fail(invocation, &err);
    return invocation->status;
}

const char *invocation_take_first(struct invocation *invocation)
{
    CHECK(invocation->operand_count-- > 0);
    return *invocation->operands++;
}

const char *invocation_take_last(struct invocation *invocation)
{
    CHECK(invocation->operand_count > 0);
    return invocation->operands[--invocation->operand_count];
}

/* The text before and, past the \v, after the options in --help. The caller frees it. */
static char *describe(const struct command *command)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    CHECK(out != NULL);
    fprintf(out, "%s.", command->summary);
    if (command->subcommands != NULL) {
        fputs("\n\nCommands, each with its own --help:", out);
        for (const struct command *const *sub = command->subcommands; *sub != NULL; sub++)
            fprintf(out, "\n  %-14s %s", (*sub)->name, (*sub)->summary);
    }
    fputc('\v', out);
    if (command->predicates != NULL) {
        fputs("Predicates:\n", out);
        for (const struct argp_option *p = command->predicates; p->name != NULL; p++)
            fprintf(out, "  -%-9s%-9s%s\n", p->name, p->arg != NULL ? p->arg : "", p->doc);
        fputc('\n', out);
    }
    if (command->details != NULL)
        fprintf(out, "%s\n\n", command->details);
    fprintf(out, "Example:\n  %s", command->example);
    CHECK(fclose(out) == 0);
    return text;
}

const struct command *command_find(const struct command *group, const char *name)
{
    for (const struct command *const *sub = group->subcommands; sub != NULL && *sub != NULL; sub++)
        if (strcmp((*sub)->name, name) == 0)
            return *sub;
    return NULL;
}

static void refuse_unknown(const struct argp_state *state, const struct command *group,
                           const char *name)
{
    struct spelling spelling = {.typed = name};

    for (const struct command *const *sub = group->subcommands; *sub != NULL; sub++) {
        if (command_find(*sub, name) != NULL)
            argp_error(state, "unknown command %s; did you mean `%s %s %s`?", QUOTED_STRING(name),
                       state->name, (*sub)->name, name);
        spelling_offer(&spelling, (*sub)->name);
    }
    if (spelling.nearest != NULL)
        argp_error(state, "unknown command %s; did you mean `%s %s`?", QUOTED_STRING(name),
                   state->name, spelling.nearest);
    argp_error(state,
               group->run != NULL ? "%s is neither a command nor an absolute path"
                                  : "unknown command %s",
               QUOTED_STRING(name));
}

/* A command */

static int run(struct invocation *invocation)
{
    const struct command *command = invocation->command;

    invocation->options.json |= invocation_has(invocation, OPTION_JSON);
    if (!command->is_local)
        TRY(options_open_client(&invocation->options, &invocation->client));
    int status = operands_expand(invocation, command->kinds);
    if (status == 0 && command->pipeline != NULL)
        status = pipeline_run(invocation, *command->pipeline, NULL);
    else if (status == 0)
        status = command->each != NULL ? invocation_for_each(invocation, command->each, NULL)
                                       : command->run(invocation);
    progress_hide(&invocation->progress);
    cairn_close(invocation->client);
    paths_free(&invocation->expanded);
    return status;
}

static void check_operand_count(const struct invocation *invocation)
{
    const struct command *command = invocation->command;

    if (invocation->operand_count < command->min_operands)
        argp_error(invocation->parser, "expected %s, as in: %s", command->operands,
                   command->example);
    if (command->subcommands != NULL && invocation->operand_count > 0 &&
        *invocation->operands[0] != '/')
        refuse_unknown(invocation->parser, command, invocation->operands[0]);
    if (invocation->operand_count > command->max_operands)
        argp_error(invocation->parser, "unexpected argument %s",
                   QUOTED_STRING(invocation->operands[command->max_operands]));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type. */
static error_t parse_command(int key, char *text, struct argp_state *state)
{
    struct invocation *invocation = state->input;

    if (key > 0 && key < OPTION_KEY_LIMIT) {
        give(invocation, key, text != NULL ? text : "");
    } else if (key == ARGP_KEY_INIT && !invocation->command->is_local) {
        state->child_inputs[0] = &invocation->options;
        if (operands_name_paths(invocation->command->kinds))
            state->child_inputs[1] = invocation;
    } else if (key == ARGP_KEY_ARGS) {
        invocation->operands = state->argv + state->next;
        invocation->operand_count = (size_t)(state->argc - state->next);
    } else if (key == ARGP_KEY_SUCCESS) {
        /* Here, while there is a parser to word the command's own usage errors. */
        invocation->parser = state;
        check_operand_count(invocation);
        invocation->status = run(invocation);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp_option *command_find_predicate(const struct command *command, const char *word)
{
    for (const struct argp_option *p = command->predicates; p != NULL && p->name != NULL; p++)
        if (word[0] == '-' && strcmp(word + 1, p->name) == 0)
            return p;
    return NULL;
}

static bool looks_like_predicate(const char *word)
{
    return (word[0] == '-' && isalpha((unsigned char)word[1])) || strcmp(word, "!") == 0 ||
           strcmp(word, "(") == 0;
}

/* Takes them out of argv. To getopt, -user would be --user, and -print short for -print0. */
static int take_predicates(struct invocation *invocation, int *argc, char **argv)
{
    int kept = 1;

    for (int i = 1; i < *argc; i++) {
        const struct argp_option *predicate = command_find_predicate(invocation->command, argv[i]);
        if (predicate == NULL && looks_like_predicate(argv[i]))
            return report(EXIT_USAGE, "%s is not supported; `%s --help` lists the predicates",
                          QUOTED_STRING(argv[i]), argv[0]);
        if (predicate == NULL)
            argv[kept++] = argv[i];
        else if (predicate->arg != NULL && ++i == *argc)
            return report(EXIT_USAGE, "-%s needs its %s", predicate->name, predicate->arg);
        else
            give(invocation, predicate->key, argv[i]);
    }
    *argc = kept;
    return 0;
}

static int parse_and_run(const struct command *root, const struct command *command, int argc,
                         char **argv)
{
    struct invocation invocation = {
        .root = root, .command = command, .to_terminal = isatty(STDOUT_FILENO)};
    char *doc = describe(command);
    const struct argp argp = {
        .options = command->options,
        .parser = parse_command,
        .args_doc = command->operands,
        .doc = doc,
        .children = command_shared_options(command),
    };

    if (command->predicates != NULL)
        invocation.status = take_predicates(&invocation, &argc, argv);
    if (invocation.status == 0)
        CHECK(argp_parse(&argp, argc, argv, 0, NULL, &invocation) == 0);
    free(invocation.sequence);
    free(doc);
    return invocation.status;
}

/* A group of commands */

struct choice {
    const struct command *group;
    const struct command *chosen;
    int index;                     /* Of its name in argv. */
    struct client_options skipped; /* The chosen command parses them again. */
};

static error_t parse_group(int key, char *text, struct argp_state *state)
{
    struct choice *choice = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &choice->skipped;
        return 0;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_state_help(state, stderr,
                        (ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK) | ARGP_HELP_EXIT_ERR);
        return 0;
    case ARGP_KEY_ARG:
        choice->chosen = command_find(choice->group, text);
        if (choice->chosen == NULL)
            refuse_unknown(state, choice->group, text);
        choice->index = state->next - 1;
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void insist_on_choice(struct choice *choice, int argc, char **argv)
{
    char *doc = describe(choice->group);
    const struct argp argp = {
        .options = OPTIONS({.key = 'h', .flags = OPTION_HIDDEN}),
        .parser = parse_group,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = doc,
        .children = client_children,
    };

    CHECK(argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, choice) == 0);
    CHECK(choice->chosen != NULL);
    free(doc);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type. */
static error_t parse_first_operand(int key, char *text, struct argp_state *state)
{
    struct choice *choice = state->input;

    if (key != ARGP_KEY_ARG)
        return key > 0 && key < OPTION_KEY_LIMIT ? 0 : ARGP_ERR_UNKNOWN;
    choice->chosen = command_find(choice->group, text);
    choice->index = state->next - 1;
    state->next = state->argc;
    return 0;
}

/* For a group that runs too. Any mistake is left for its own parser to word. */
static void look_for_choice(struct choice *choice, int argc, char **argv)
{
    const struct argp argp = {.options = choice->group->options, .parser = parse_first_operand};

    (void)argp_parse(&argp, argc, argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, choice);
}

/* Takes the subcommand's name out of argv, and leaves the options on either side of it. NULL if the
 * command is to run itself. */
static const struct command *choose(const struct command *group, int *argc, char **argv)
{
    struct choice choice = {.group = group};

    if (group->subcommands != NULL)
        (group->run != NULL ? look_for_choice : insist_on_choice)(&choice, *argc, argv);
    if (choice.chosen == NULL)
        return NULL;
    memmove(argv + choice.index, argv + choice.index + 1,
            (size_t)(*argc - choice.index) * sizeof *argv);
    --*argc;
    return choice.chosen;
}

/* "cairn help fs ls" becomes "cairn fs ls --help". */
static void move_help_to_the_end(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "help") != 0)
        return;
    memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
    argv[argc - 1] = "--help";
}

int command_main(const struct command *root, int argc, char **argv)
{
    const struct command *command = root;
    char *program = argv[0];
    char title[64];

    /* argp takes the name for its messages from argv[0]. */
    snprintf(title, sizeof title, "%s", root->name);
    argv[0] = title;
    move_help_to_the_end(argc, argv);
    for (const struct command *chosen; (chosen = choose(command, &argc, argv)) != NULL;) {
        command = chosen;
        size_t size = strlen(title);
        snprintf(title + size, sizeof title - size, " %s", command->name);
    }
    int status = command->main != NULL ? command->main(argc, argv)
                                       : parse_and_run(root, command, argc, argv);
    argv[0] = program;
    return status;
}
