/* `cairn fs find`: GNU find's predicates, as one scan on the server. */
#include "base/clock.h"
#include "base/text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/fs/fs.h"
#include "tools/cairn/fs/ranges.h"
#include "tools/common/output.h"

enum predicate {
    NAME = 1,
    INAME,
    TYPE,
    USER,
    GROUP,
    SIZE,
    MTIME,
    MMIN,
    ATIME,
    AMIN,
    NEWERMT,
    NEWERAT,
    MINDEPTH,
    MAXDEPTH,
    PRINT,
    PRINT0,
};

/* In the order of their keys. */
static const struct argp_option predicates[] = {
    {"name", NAME, "PATTERN", 0, "The last name matches this shell pattern", 0},
    {"iname", INAME, "PATTERN", 0, "The same, in either case", 0},
    {"type", TYPE, "TYPES", 0, "f, d or l, or several with commas", 0},
    {"user", USER, "NAME", 0, "The owner (--user is who is calling)", 0},
    {"group", GROUP, "NAME", 0, "The group", 0},
    {"size", SIZE, "N[UNIT]", 0, "Rounded up to c, w, b (the default, 512 bytes), k, M or G", 0},
    {"mtime", MTIME, "N", 0, "Modified N days ago, rounded down", 0},
    {"mmin", MMIN, "N", 0, "Modified N minutes ago, rounded up", 0},
    {"atime", ATIME, "N", 0, "Accessed N days ago, rounded down", 0},
    {"amin", AMIN, "N", 0, "Accessed N minutes ago, rounded up", 0},
    {"newermt", NEWERMT, "TIME", 0, "Modified after YYYY-MM-DD[ hh:mm[:ss][ ZONE]] or @SECONDS", 0},
    {"newerat", NEWERAT, "TIME", 0, "Accessed after that", 0},
    {"mindepth", MINDEPTH, "LEVELS", 0, "At least this far below PATH", 0},
    {"maxdepth", MAXDEPTH, "LEVELS", 0, "At most this far below PATH", 0},
    {"print", PRINT, NULL, 0, "End each path with a newline, as without it", 0},
    {"print0", PRINT0, NULL, 0, "End each path with a NUL", 0},
    {0},
};

#define TYPE_BIT(type) (1U << (type))
#define ANY_TYPE (TYPE_BIT(CAIRN_FILE) | TYPE_BIT(CAIRN_DIRECTORY) | TYPE_BIT(CAIRN_SYMLINK))

struct query {
    struct cairn_find_request request;
    unsigned types; /* A request can name only one, so several are told apart here. */
    uint64_t now_ms;
};

static bool narrow_types(struct query *query, const char *text)
{
    static const char letters[] = {
        [CAIRN_FILE] = 'f', [CAIRN_DIRECTORY] = 'd', [CAIRN_SYMLINK] = 'l'};
    unsigned types = 0;

    do {
        const char *letter = *text != '\0' ? memchr(letters, *text++, sizeof letters) : NULL;
        if (letter == NULL)
            return false;
        query->request.type = types == 0 ? (enum cairn_inode_type)(letter - letters) : 0;
        types |= TYPE_BIT(letter - letters);
    } while (*text++ == ',');
    query->types &= types;
    return text[-1] == '\0';
}

/* To the server, an empty string would be no filter. */
static int set_once(const char **filter, const char *name, const char *text)
{
    if (*filter != NULL)
        return report(EXIT_USAGE, "-%s: only one test of that kind is supported", name);
    if (*text == '\0')
        return report(EXIT_USAGE, "-%s is empty", name);
    *filter = text;
    return 0;
}

/* Returns the exit status. */
static int add_predicate(const struct invocation *invocation, struct query *query,
                         enum predicate key, const char *text)
{
    const struct argp_option *predicate = &predicates[key - NAME];
    struct cairn_find_request *request = &query->request;
    struct cairn_range *time =
        key == MTIME || key == MMIN || key == NEWERMT ? &request->mtime_ms : &request->atime_ms;
    bool understood = true;

    switch (key) {
    case NAME:
    case INAME:
        request->ignore_case = key == INAME;
        return set_once(&request->name, predicate->name, text);
    case USER:
        return set_once(&request->owner, predicate->name, text);
    case GROUP:
        return set_once(&request->group, predicate->name, text);
    case TYPE:
        understood = narrow_types(query, text);
        break;
    case SIZE:
        understood = range_narrow_by_size(&request->length, text);
        break;
    case MTIME:
    case ATIME:
        understood = range_narrow_by_days(time, text, query->now_ms);
        break;
    case MMIN:
    case AMIN:
        understood = range_narrow_by_minutes(time, text, query->now_ms);
        break;
    case NEWERMT:
    case NEWERAT:
        understood = range_narrow_by_date(time, text);
        break;
    case MINDEPTH:
        request->depth.min = options_number(invocation->parser, "-mindepth", text, 0, INT32_MAX);
        break;
    case MAXDEPTH:
        request->depth.has_max = true;
        request->depth.max = options_number(invocation->parser, "-maxdepth", text, 0, INT32_MAX);
        break;
    case PRINT:
    case PRINT0:
        break;
    }
    if (understood)
        return 0;
    return report(EXIT_USAGE, "%s is not understood; -%s %s: %s", QUOTED_STRING(text),
                  predicate->name, predicate->arg, predicate->doc);
}

struct search {
    struct invocation *invocation;
    const char *root;
    unsigned types;
};

static void print_match(const struct search *search, const struct cairn_inode *inode)
{
    const struct invocation *invocation = search->invocation;
    /* The root keeps the trailing slash that it was given with. */
    size_t size = strlen(inode->name);
    bool is_root =
        strncmp(search->root, inode->name, size) == 0 && strcmp(search->root + size, "/") == 0;
    const char *path = is_root ? search->root : inode->name;

    if (invocation->options.json) {
        fs_print_inode_json(path, inode);
        return;
    }
    output_name(path, invocation->to_terminal);
    putchar(invocation_has(invocation, PRINT0) ? '\0' : '\n');
}

static bool print_page(void *context, const struct cairn_found *page)
{
    const struct search *search = context;
    struct invocation *invocation = search->invocation;
    struct cairn_error err;

    if (page->count > 0 && invocation->to_terminal)
        progress_hide(&invocation->progress);
    for (size_t i = 0; i < page->count; i++)
        if ((search->types & TYPE_BIT(page->inodes[i].type)) != 0)
            print_match(search, &page->inodes[i]);
    for (size_t i = 0; i < page->denied_count; i++) {
        error_set(&err, CAIRN_DENIED, "cannot search %s: permission denied",
                  QUOTED_STRING(page->denied[i]));
        invocation_fail(invocation, &err);
    }
    if (output_is_lost())
        return false;
    progress_update(&invocation->progress, page->scanned);
    return true;
}

static int find(struct invocation *invocation, const char *path, const void *context,
                struct cairn_error *err)
{
    const struct query *query = context;
    struct cairn_find_request request = query->request;
    struct search search = {invocation, path, query->types};

    request.path = path;
    return cairn_find(invocation->client, &request, &search, print_page, err);
}

static int run_find(struct invocation *invocation)
{
    struct query query = {
        .request.paths_only = !invocation->options.json,
        .types = ANY_TYPE,
        .now_ms = clock_wall_ms(),
    };

    for (size_t i = 0; i < invocation->sequence_count; i++) {
        const struct given_option *given = &invocation->sequence[i];
        if (given->key != OPTION_LITERAL)
            TRY(add_predicate(invocation, &query, given->key, given->text));
    }
    progress_start(&invocation->progress, "searched");
    return invocation_for_each(invocation, find, &query);
}

const struct command find_command = {
    .name = "find",
    .summary = "Search a tree, on the server",
    .details = "Prints the paths that pass every test, as they all were at one moment. For N, +N "
               "means more and -N less. A directory or symlink has a size of 0. PATH is / by "
               "default.",
    .example = "cairn fs find /data -type f -size -64k -mtime +30",
    .predicates = predicates,
    .operands = "[PATH...] [PREDICATE...]",
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_find,
};
