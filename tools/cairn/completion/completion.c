/* `cairn completion`: a script for each shell, and the answers that the script asks for.
 *
 * The script passes the line so far as --line. The answer's first line is "local" if the shell
 * should complete a local file, and otherwise "words", with a candidate on each line after it.
 * Names come from other users, so the scripts only ever handle them as quoted data. */
#include "tools/cairn/commands.h"
#include "tools/cairn/completion/candidates.h"
#include "tools/cairn/completion/typed_line.h"

enum {
    OPTION_LINE = 1
};

/* Readline quotes only what is a local file, so the candidates are the very keys to add to $2. */
static const char bash_script[] =
    "_cairn() {\n"
    "    local kind keys\n"
    "    COMPREPLY=()\n"
    "    {\n"
    "        IFS= read -r kind\n"
    "        while IFS= read -r keys; do COMPREPLY+=(\"$2$keys\"); done\n"
    "    } < <(\"${1/#\\~\\//$HOME/}\" completion bash --line \"${COMP_LINE:0:COMP_POINT}\" "
    "2>/dev/null)\n"
    "    if [[ $kind == local ]]; then\n"
    "        compopt -o default\n"
    "    elif [[ ${COMPREPLY[0]-} == */ ]]; then\n"
    "        compopt -o nospace\n"
    "    fi\n"
    "}\n"
    "complete -F _cairn cairn\n";

/* compadd quotes what it inserts, so the candidates are plain names, without their directory. */
static const char zsh_script[] =
    "_cairn() {\n"
    "    local program=${(Q)words[1]/#\\~\\//$HOME/} line=${(j: :)words[1,CURRENT]}\n"
    "    local -a answer=(${(f)\"$(\"$program\" completion zsh --line \"$line\" 2>/dev/null)\"})\n"
    "    if [[ $answer[1] == local ]]; then\n"
    "        _files\n"
    "    else\n"
    "        compset -P '*/'\n"
    "        compadd -S '' -- ${(M)answer[2,-1]:#*/}\n"
    "        compadd -- ${answer[2,-1]:#*/}\n"
    "    fi\n"
    "}\n"
    "compdef _cairn cairn\n";

typedef void print_candidate_fn(const struct typed_line *line, const char *candidate);

static void print_for_bash(const struct typed_line *line, const char *candidate)
{
    struct buffer keys = {0};

    if (typed_line_continue(line, candidate + strlen(line->words[line->count - 1]), &keys)) {
        buffer_append_string(&keys, "\n");
        fwrite(keys.data, 1, keys.size, stdout);
    }
    buffer_free(&keys);
}

static void print_for_zsh(const struct typed_line *line, const char *candidate)
{
    const char *typed = line->words[line->count - 1];
    const char *slash = strrchr(typed, '/');

    puts(slash != NULL ? candidate + (slash + 1 - typed) : candidate);
}

static int answer(const struct invocation *invocation, const char *script,
                  print_candidate_fn *print)
{
    struct paths candidates = {0};
    struct typed_line line;

    if (!invocation_has(invocation, OPTION_LINE)) {
        fputs(script, stdout);
        return 0;
    }
    typed_line_split(&line, invocation->given[OPTION_LINE]);
    puts(candidates_gather(invocation->root, line.words, line.count, &candidates) ? "words"
                                                                                  : "local");
    for (size_t i = 0; i < candidates.count; i++)
        print(&line, candidates.items[i]);
    paths_free(&candidates);
    typed_line_free(&line);
    return 0;
}

static int run_bash(struct invocation *invocation)
{
    return answer(invocation, bash_script, print_for_bash);
}

static int run_zsh(struct invocation *invocation)
{
    return answer(invocation, zsh_script, print_for_zsh);
}

static const struct argp_option script_options[] = {
    {"line", OPTION_LINE, "TEXT", OPTION_HIDDEN, NULL, 0},
    {0},
};

static const struct command bash_command = {
    .name = "bash",
    .summary = "Print the script for bash",
    .example = "source <(cairn completion bash)      (in ~/.bashrc)",
    .options = script_options,
    .is_local = true,
    .run = run_bash,
};

static const struct command zsh_command = {
    .name = "zsh",
    .summary = "Print the script for zsh",
    .example = "source <(cairn completion zsh)      (in ~/.zshrc, after compinit)",
    .options = script_options,
    .is_local = true,
    .run = run_zsh,
};

const struct command completion_command = {
    .name = "completion",
    .summary = "Have a shell complete commands, options and remote paths",
    .example = "source <(cairn completion bash)",
    .subcommands = SUBCOMMANDS(&bash_command, &zsh_command),
};
