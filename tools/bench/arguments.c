#include "tools/bench/arguments.h"

#include "base/check.h"
#include "base/text.h"

#define DEFAULT_DURATION_MS 10000
#define DEFAULT_FILES 1000000
#define PIPELINED 4096
#define UNARY_DEPTH 64
#define MAX_CLIENTS 256
#define MAX_COUNT UINT64_C(1000000000000)

static const struct benchmark benchmarks[] = {
    {"create", &create_workload, PIPELINED, .writes = true},
    {"mkdir", &mkdir_workload, PIPELINED, .writes = true},
    {"stat", &stat_workload, PIPELINED, .reads = true},
    {"list", &list_workload, 8, .reads = true},
    {"rename", &rename_workload, PIPELINED, .writes = true, .needs_files = true},
    {"delete", &delete_workload, PIPELINED, .writes = true, .needs_files = true,
     .uses_up_files = true},
    {"mixed", &mixed_workload, PIPELINED, .reads = true, .writes = true},
    {"failover", &ledger_workload, 16, .writes = true, .fails_over = true},
};

enum {
    OPTION_SECONDS = 0x100,
    OPTION_OPS,
    OPTION_CLIENTS,
    OPTION_DEPTH,
    OPTION_FILES,
    OPTION_NAMES,
    OPTION_PATH,
    OPTION_UNARY,
    OPTION_WATCH,
};

static const struct argp_option option_table[] = {
    {"seconds", OPTION_SECONDS, "N", 0, "Stop after this long (default 10, unless --ops is given)",
     0},
    {"ops", OPTION_OPS, "N", 0, "Stop after this many calls", 0},
    {"clients", OPTION_CLIENTS, "N", 0, "Clients, each with its own connection (default 1)", 0},
    {"depth", OPTION_DEPTH, "N", 0,
     "Calls in flight per client; 1 makes blocking calls (default: enough to fill the pipeline)",
     0},
    {"files", OPTION_FILES, "N", 0, "Files to read, rename or delete (default 1000000)", 0},
    {"names", OPTION_NAMES, "KIND", 0, "sequential (the default) or random", 0},
    {"path", OPTION_PATH, "DIR", 0, "Where in the namespace to work (default /cairn-bench)", 0},
    {"unary", OPTION_UNARY, NULL, 0, "Make unary gRPC calls, not batches on a stream", 0},
    {"watch", OPTION_WATCH, NULL, 0, "With failover: cause none, so that you can", 0},
    {0},
};

static const char help[] =
    "Measure a running cluster.\v"
    "OP is one of:\n"
    "  create    make files, 1,000 to a directory and 16 directories at once\n"
    "  mkdir     make directories in the same way\n"
    "  stat      look up files at random\n"
    "  list      list directories of 1,000 files at random\n"
    "  rename    rename files within their directories\n"
    "  delete    delete files, until none is left\n"
    "  mixed     79.9% stat, 0.1% list, 10% create, 5% rename and 5% delete\n"
    "  failover  make files while the active hands over every second, then check\n"
    "            that every acknowledged one is there\n"
    "\n"
    "Files to read are made once, untimed, and later runs reuse them. A run that writes does so in "
    "a new directory, which it leaves behind; `cairn fs rm -r /cairn-bench` removes everything.\n"
    "\n"
    "Examples:\n"
    "  cairn bench create --seconds 30     throughput\n"
    "  cairn bench stat --depth 1          one client's latency\n"
    "  cairn bench failover --watch        now kill or freeze the active";

static const struct benchmark *find_benchmark(const struct argp_state *state, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        if (strcmp(benchmarks[i].name, name) == 0)
            return &benchmarks[i];
    argp_error(state, "there is no benchmark %s", QUOTED_STRING(name));
    return NULL;
}

static void fill_in_defaults(struct arguments *arguments)
{
    const struct benchmark *benchmark = arguments->benchmark;
    bool counted = arguments->calls != UNLIMITED;

    if (arguments->duration_ms == UNLIMITED && !counted)
        arguments->duration_ms = DEFAULT_DURATION_MS;
    if (arguments->files == 0)
        arguments->files = benchmark->uses_up_files && counted ? arguments->calls : DEFAULT_FILES;
    if (benchmark->uses_up_files)
        arguments->calls = MIN(arguments->calls, arguments->files);
    if (arguments->depth == 0)
        arguments->depth =
            arguments->client.cairn.unary ? MIN(benchmark->depth, UNARY_DEPTH) : benchmark->depth;
}

static void finish_parsing(const struct argp_state *state, struct arguments *arguments)
{
    if (arguments->benchmark == NULL) {
        argp_error(state, "name a benchmark, such as create or stat");
        return;
    }
    fill_in_defaults(arguments);
    if (arguments->watch && !arguments->benchmark->fails_over)
        argp_error(state, "--watch goes only with failover");
    if (arguments->benchmark->needs_files && arguments->files < arguments->clients)
        argp_error(state, "there must be at least as many files as clients");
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
    case ARGP_KEY_ARG:
        if (arguments->benchmark != NULL)
            argp_error(state, "name only one benchmark");
        arguments->benchmark = find_benchmark(state, text);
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
                              .children = children};

    *arguments = (struct arguments){
        .root = "/cairn-bench", .duration_ms = UNLIMITED, .calls = UNLIMITED, .clients = 1};
    CHECK(argp_parse(&argp, argc, argv, 0, NULL, arguments) == 0);
}
