#include "tools/bench/arguments.h"

#include "base/check.h"
#include "base/text.h"
#include "tools/bench/schedule.h"

#define DEFAULT_DURATION_MS 10000
#define DEFAULT_FILES 1000000
#define UNBATCHED_DEPTH 64
#define MAX_CLIENTS 256
#define DEFAULT_WATCHERS 1000
#define MAX_WATCHERS 10000
#define DEFAULT_CONNECTIONS 5000
#define MAX_CONNECTIONS 100000
#define MAX_COUNT UINT64_C(1000000000000)

enum {
    OPTION_SECONDS = 0x100,
    OPTION_OPS,
    OPTION_RATE,
    OPTION_CLIENTS,
    OPTION_DEPTH,
    OPTION_FILES,
    OPTION_NAMES,
    OPTION_PATH,
    OPTION_UNARY,
    OPTION_WATCH,
    OPTION_GUARDED,
    OPTION_READ_FROM,
    OPTION_WATCHERS,
    OPTION_CONNECTIONS,
    OPTION_TO,
    OPTION_HADOOP,
};

static const struct argp_option option_table[] = {
    {"seconds", OPTION_SECONDS, "N", 0, "Stop after this long (default 10, unless --ops is given)",
     0},
    {"ops", OPTION_OPS, "N", 0, "Stop after this many calls", 0},
    {"rate", OPTION_RATE, "N", 0,
     "Have so many calls a second fall due, and count latency from then", 0},
    {"clients", OPTION_CLIENTS, "N", 0, "Clients, each with its own connection (default 1)", 0},
    {"depth", OPTION_DEPTH, "N", 0,
     "Calls in flight per client; 1 makes blocking calls (default: enough to fill the pipeline)",
     0},
    {"files", OPTION_FILES, "N", 0,
     "Files to work on (default 1000000; 100000 from setacl to undelete)", 0},
    {"names", OPTION_NAMES, "KIND", 0, "sequential (the default) or random", 0},
    {"path", OPTION_PATH, "DIR", 0, "Where in the namespace to work (default /cairn-bench)", 0},
    {"unary", OPTION_UNARY, NULL, 0, "Make unary gRPC calls, not batches on a stream", 0},
    {"watch", OPTION_WATCH, NULL, 0, "With failover: cause none, so that you can", 0},
    {"guarded", OPTION_GUARDED, NULL, 0,
     "Run as an ordinary user, with a quota on every ancestor and 100 snapshots held", 0},
    {"read-from", OPTION_READ_FROM, "HOST:PORT", 0, "Read from this node while it is well", 0},
    {"watchers", OPTION_WATCHERS, "N", 0, "With feed-watchers: how many (default 1000)", 0},
    {"connections", OPTION_CONNECTIONS, "N", 0, "With connections: how many (default 5000)", 0},
    {"to", OPTION_TO, "CONFIG", 0, "With mirror: the other cluster", 0},
    {"hadoop", OPTION_HADOOP, "HOST:PORT,...", 0,
     "From create to deep: use Hadoop RPC, to Cairn or to a NameNode", 0},
    {0},
};

static const char help[] =
    "Measure a running cluster.\v"
    "Files to read are made once, untimed, and later runs reuse them. A run that writes does so in "
    "a new directory, which it leaves behind; `cairn fs rm -r /cairn-bench` removes everything. "
    "Quotas, snapshots, subtree, feed-history, mirror and --guarded need the superuser.\n"
    "\n"
    "Examples:\n"
    "  cairn bench create --seconds 30     throughput\n"
    "  cairn bench stat --depth 1          one client's latency\n"
    "  cairn bench create --rate 50000     latency under a steady load\n"
    "  cairn bench create --guarded        to compare with the plain rate\n"
    "  cairn bench failover --watch        now kill or freeze the active";

static char *add_benchmarks_to_help(int key, const char *text, void *input)
{
    char *longer = NULL;
    size_t size;
    FILE *out;

    (void)input;
    if (key != ARGP_KEY_HELP_POST_DOC || text == NULL ||
        (out = open_memstream(&longer, &size)) == NULL)
        return (char *)text;
    (void)fputs("OP is one of:\n", out);
    benchmarks_describe(out);
    (void)fprintf(out, "\n%s", text);
    (void)fclose(out);
    return longer;
}

/* How many files or directories each client has to take turns at; UNLIMITED if it takes none. */
static uint64_t turns_per_client(const struct arguments *arguments)
{
    enum turns turns = arguments->benchmark->turns;
    uint64_t directories = tree_directory_count(&(struct tree){0}, arguments->files);

    if (turns == TURNS_NONE)
        return UNLIMITED;
    return (turns == TURNS_FILES ? arguments->files : directories) / arguments->clients;
}

static unsigned usual_depth(const struct arguments *arguments)
{
    unsigned depth = arguments->benchmark->depth;

    if (!arguments->client.cairn.unary && arguments->hadoop == NULL)
        return depth;
    /* At a fixed rate the depth is only a limit, and one that is reached makes calls late. */
    return MIN(depth, arguments->rate != 0 ? MAX_HADOOP_DEPTH : UNBATCHED_DEPTH);
}

static void fill_in_defaults(struct arguments *arguments)
{
    const struct benchmark *benchmark = arguments->benchmark;
    bool counted = arguments->calls != UNLIMITED;
    uint64_t usual_files = benchmark->file_count != 0 ? benchmark->file_count : DEFAULT_FILES;

    if (arguments->duration_ms == UNLIMITED && !counted)
        arguments->duration_ms = DEFAULT_DURATION_MS;
    if (arguments->files == 0)
        arguments->files = benchmark->uses_up_files && counted ? arguments->calls : usual_files;
    arguments->random_names |= benchmark->scatters;
    if (benchmark->uses_up_files)
        arguments->calls = MIN(arguments->calls, arguments->files);
    if (benchmark->most_calls != 0)
        arguments->calls = MIN(arguments->calls, benchmark->most_calls);
    if (arguments->depth == 0)
        arguments->depth = usual_depth(arguments);
    /* Over Hadoop RPC a file's second rename could pass its first. */
    if (arguments->hadoop != NULL && benchmark->relies_on_order)
        arguments->calls = MIN(arguments->calls, arguments->files);
    /* Half, so that a call which is overtaken is still over before its next turn. */
    arguments->depth = (unsigned)MIN(arguments->depth, MAX(turns_per_client(arguments) / 2, 1));
}

static void check_combination(const struct argp_state *state, const struct arguments *arguments)
{
    const struct benchmark *benchmark = arguments->benchmark;
    uint64_t directories = tree_directory_count(&(struct tree){0}, arguments->files);
    bool on_directories = benchmark->needs_superuser || benchmark->turns == TURNS_DIRECTORIES;

    if (arguments->watch && !benchmark->fails_over)
        argp_error(state, "--watch goes only with failover");
    if (arguments->guarded && benchmark->needs_superuser)
        argp_error(state, "%s needs the superuser, so it cannot be --guarded", benchmark->name);
    if (arguments->guarded && (benchmark->script != NULL || benchmark->shape == TREE_DEEP))
        argp_error(state, "%s cannot be --guarded", benchmark->name);
    if (arguments->rate != 0 && benchmark->script != NULL)
        argp_error(state, "%s sets its own pace, so it takes no --rate", benchmark->name);
    if ((arguments->target != NULL) != benchmark->needs_target)
        argp_error(state, "mirror needs --to, and no other benchmark takes it");
    if (benchmark->scans && arguments->depth > 1)
        argp_error(state, "a scan blocks, so %s takes no --depth; add --clients", benchmark->name);
    if (benchmark->files != NULL && arguments->files < arguments->clients)
        argp_error(state, "there must be at least as many files as clients");
    if (on_directories && directories < arguments->clients)
        argp_error(state, "there must be a directory for each client; add --files");
}

static void check_hadoop(const struct argp_state *state, const struct arguments *arguments)
{
    const struct cairn_options *options = &arguments->client.cairn;

    if (!arguments->benchmark->suits_hadoop)
        argp_error(state, "--hadoop goes only with those from create to deep in --help");
    if (arguments->guarded || options->unary || options->read_from != NULL)
        argp_error(state, "--hadoop goes with none of --guarded, --unary and --read-from");
    if (arguments->depth > MAX_HADOOP_DEPTH)
        argp_error(state, "with --hadoop the depth is at most %d; add --clients", MAX_HADOOP_DEPTH);
}

static void finish_parsing(const struct argp_state *state, struct arguments *arguments)
{
    if (arguments->benchmark == NULL) {
        argp_error(state, "name a benchmark, such as create or stat");
        return;
    }
    fill_in_defaults(arguments);
    check_combination(state, arguments);
    if (arguments->hadoop != NULL)
        check_hadoop(state, arguments);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->client;
        break;
    case OPTION_SECONDS:
        arguments->duration_ms = options_duration_ms(state, "--seconds", text);
        break;
    case OPTION_OPS:
        arguments->calls = options_number(state, "--ops", text, 1, MAX_COUNT);
        break;
    case OPTION_RATE:
        arguments->rate = options_number(state, "--rate", text, 1, MAX_RATE);
        break;
    case OPTION_CLIENTS:
        arguments->clients = (unsigned)options_number(state, "--clients", text, 1, MAX_CLIENTS);
        break;
    case OPTION_DEPTH:
        arguments->depth =
            (unsigned)options_number(state, "--depth", text, 1, CAIRN_MAX_OUTSTANDING_CALLS);
        break;
    case OPTION_FILES:
        arguments->files = options_number(state, "--files", text, 1, MAX_COUNT);
        break;
    case OPTION_NAMES:
        arguments->random_names = strcmp(text, "random") == 0;
        if (!arguments->random_names && strcmp(text, "sequential") != 0)
            argp_error(state, "--names takes sequential or random, not %s", QUOTED_STRING(text));
        break;
    case OPTION_PATH:
        if (text[0] != '/' || strlen(text) > TREE_MAX_ROOT_BYTES)
            argp_error(state, "--path takes an absolute path of at most %d bytes, not %s",
                       TREE_MAX_ROOT_BYTES, QUOTED_STRING(text));
        arguments->root = text;
        break;
    case OPTION_UNARY:
        arguments->client.cairn.unary = true;
        break;
    case OPTION_WATCH:
        arguments->watch = true;
        break;
    case OPTION_GUARDED:
        arguments->guarded = true;
        break;
    case OPTION_READ_FROM:
        arguments->client.cairn.read_from = text;
        break;
    case OPTION_WATCHERS:
        arguments->watchers = (unsigned)options_number(state, "--watchers", text, 1, MAX_WATCHERS);
        break;
    case OPTION_CONNECTIONS:
        arguments->connections =
            (unsigned)options_number(state, "--connections", text, 1, MAX_CONNECTIONS);
        break;
    case OPTION_HADOOP:
        arguments->hadoop = text;
        break;
    case OPTION_TO:
        arguments->target = text;
        break;
    case ARGP_KEY_ARG:
        if (arguments->benchmark != NULL)
            argp_error(state, "name only one benchmark");
        arguments->benchmark = benchmark_named(text);
        if (arguments->benchmark == NULL)
            argp_error(state, "there is no benchmark %s", QUOTED_STRING(text));
        break;
    case ARGP_KEY_END:
        finish_parsing(state, arguments);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

void arguments_parse(struct arguments *arguments, int argc, char **argv)
{
    const struct argp_child children[] = {{.argp = &client_argp}, {0}};
    const struct argp argp = {.options = option_table,
                              .parser = parse_option,
                              .args_doc = "OP",
                              .doc = help,
                              .children = children,
                              .help_filter = add_benchmarks_to_help};

    *arguments = (struct arguments){.root = "/cairn-bench",
                                    .duration_ms = UNLIMITED,
                                    .calls = UNLIMITED,
                                    .clients = 1,
                                    .watchers = DEFAULT_WATCHERS,
                                    .connections = DEFAULT_CONNECTIONS};
    CHECK(argp_parse(&argp, argc, argv, 0, NULL, arguments) == 0);
}
