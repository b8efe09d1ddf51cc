#include "tools/cairn/completion/candidates.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"

#define PATIENCE_MS 2000
#define MAX_CANDIDATES 10000

/* What the finished words add up to. */
struct reading {
    const struct command *command;
    struct client_options options;
    size_t operand_count;
    const struct argp_option *unfinished; /* The option whose argument comes next. */
};

static bool ends_table(const struct argp_option *option)
{
    return option == NULL || (option->name == NULL && option->key == 0);
}

/* The option that is `word` without its argument, or that ends a cluster such as -Rm. */
static const struct argp_option *find_option(const struct argp_option *table, const char *word)
{
    size_t size = strcspn(word, "=");

    for (const struct argp_option *option = table; !ends_table(option); option++) {
        if (word[1] != '-' && word[size - 1] == option->key)
            return option;
        if (word[1] == '-' && option->name != NULL &&
            bytes_equal(bytes_of(word + 2, size - 2), bytes_of_string(option->name)))
            return option;
    }
    return NULL;
}

/* Returns how many of `words`, which are `count`, the option takes up. */
static size_t read_option(struct reading *reading, char **words, size_t count)
{
    const struct argp_option *shared = find_option(client_argp.options, words[0]);
    const struct argp_option *option = command_find_predicate(reading->command, words[0]);

    if (option == NULL)
        option = shared != NULL ? shared : find_option(reading->command->options, words[0]);
    size_t size = option != NULL && option->arg != NULL && strchr(words[0], '=') == NULL ? 2 : 1;
    if (size > count)
        reading->unfinished = option;
    else if (size == 2 && strcmp(option->arg, "CONFIG") == 0 &&
             reading->options.cairn.config == NULL)
        reading->options.cairn.config = words[1]; /* Of a mirror's two clusters, the first named. */
    else if (shared != NULL)
        argp_parse(&client_argp, (int)size + 1, (char *[]){"cairn", words[0], words[1], NULL},
                   ARGP_SILENT, NULL, &reading->options);
    return size;
}

static bool expects_subcommand(const struct reading *reading, const char *word)
{
    const struct command *command = reading->command;

    return command->subcommands != NULL &&
           (command->run == NULL || (reading->operand_count == 0 && word[0] != '/'));
}

/* False if the words name no command. */
static bool read_words(struct reading *reading, char **words, size_t count)
{
    for (size_t i = 1; i < count && reading->command != NULL;) {
        if (words[i][0] == '-' && words[i][1] != '\0') {
            i += read_option(reading, words + i, count - i);
            continue;
        }
        if (!expects_subcommand(reading, words[i]))
            reading->operand_count++;
        else if (i > 1 || strcmp(words[i], "help") != 0)
            reading->command = command_find(reading->command, words[i]);
        i++;
    }
    return reading->command != NULL;
}

struct offer {
    const char *typed;
    struct paths *candidates;
};

static void offer_word(const struct offer *offer, const char *start, const char *end)
{
    char *word = must_format("%s%s", start, end);

    if (bytes_start_with(bytes_of_string(word), bytes_of_string(offer->typed)) &&
        text_is_plain(bytes_of_string(word)))
        paths_add(offer->candidates, word);
    free(word);
}

static void offer_table(const struct offer *offer, const char *dashes,
                        const struct argp_option *table)
{
    for (const struct argp_option *option = table; !ends_table(option); option++) {
        if ((option->flags & OPTION_HIDDEN) != 0)
            continue;
        if (option->name != NULL)
            offer_word(offer, dashes, option->name);
        else
            offer_word(offer, "-", (char[]){(char)option->key, '\0'});
    }
}

static void offer_options(const struct offer *offer, const struct command *command)
{
    offer_table(offer, "-", command->predicates);
    offer_table(offer, "--", command->options);
    for (const struct argp_child *child = command_shared_options(command); child->argp != NULL;
         child++)
        offer_table(offer, "--", child->argp->options);
    offer_word(offer, "--", "help");
}

static bool offer_path(void *context, const char *path, bool is_directory)
{
    const struct offer *offer = context;

    offer_word(offer, path, is_directory ? "/" : "");
    return offer->candidates->count <= MAX_CANDIDATES;
}

/* A pattern for the names that start with `start`. */
static const char *pattern_for(const char *start, struct buffer *pattern)
{
    for (; *start != '\0'; start++) {
        if (strchr("*?[\\", *start) != NULL)
            buffer_append_string(pattern, "\\");
        buffer_append(pattern, bytes_of(start, 1));
    }
    buffer_append_string(pattern, "*");
    return buffer_string(pattern);
}

static void offer_paths(struct offer *offer, struct cairn_options options)
{
    const char *slash = strrchr(offer->typed, '/');
    struct cairn *client = NULL;
    struct buffer pattern = {0};
    struct cairn_error err;

    options.timeout_ms = PATIENCE_MS;
    if (slash == NULL) {
        offer_word(offer, "/", "");
        return;
    }
    if (cairn_open(&options, &client, &err) != 0)
        return;
    char *directory = must_format("%.*s", (int)(slash + 1 - offer->typed), offer->typed);
    /* From only some of the names, a shell would fill in a start that not all of them share. */
    if (glob_names(client, directory, pattern_for(slash + 1, &pattern), offer, offer_path, &err) !=
            0 ||
        offer->candidates->count > MAX_CANDIDATES)
        paths_free(offer->candidates);
    cairn_close(client);
    buffer_free(&pattern);
    free(directory);
}

static enum operand_kind kind_of_next_word(const struct reading *reading)
{
    const struct command *command = reading->command;

    if (reading->unfinished == NULL)
        return reading->operand_count < command->max_operands
                   ? operands_kind(command->kinds, reading->operand_count, ANY_NUMBER)
                   : OPERAND_WORD;

    const char *argument = reading->unfinished->arg;
    if (strcmp(argument, "FILE") == 0 || strcmp(argument, "DIR") == 0 ||
        strcmp(argument, "CONFIG") == 0)
        return OPERAND_LOCAL;
    return strcmp(argument, "PATH") == 0 ? OPERAND_NEW_PATH : OPERAND_WORD;
}

bool candidates_gather(const struct command *root, char **words, size_t count,
                       struct paths *candidates)
{
    struct reading reading = {.command = root};
    struct offer offer = {words[count - 1], candidates};

    if (!read_words(&reading, words, count - 1))
        return true;

    const struct command *command = reading.command;
    if (reading.unfinished == NULL && offer.typed[0] == '-') {
        offer_options(&offer, command);
        return true;
    }
    if (reading.unfinished == NULL && expects_subcommand(&reading, offer.typed)) {
        for (const struct command *const *sub = command->subcommands; *sub != NULL; sub++)
            offer_word(&offer, (*sub)->name, "");
        return true;
    }
    enum operand_kind kind = kind_of_next_word(&reading);
    if (kind >= OPERAND_NEW_PATH)
        offer_paths(&offer, reading.options.cairn);
    return kind != OPERAND_LOCAL;
}
