#include "tools/cairn/walk.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/arena.h"
#include "tools/cairn/fs.h"

#define PAGE_ENTRIES 1000
#define MAX_LISTINGS_AT_ONCE 256
/* Once this many entries are held, only the page that is needed next is fetched. */
#define MAX_ENTRIES_AHEAD ((size_t)65536)

/* A directory being visited, or fetched ahead, with one page of its entries. */
struct directory {
    struct directory *next; /* Its parent on the stack, or its sibling in `ahead`. */
    char *path;
    struct directory *ahead; /* The next subdirectories with entries, in order. */
    size_t reserved;         /* Its share of MAX_ENTRIES_AHEAD. */
    size_t visited;

    /* Written on the client's thread, and read after cairn_drain. */
    struct arena arena;
    struct cairn_inode *entries;
    size_t count;
    bool more;
    struct cairn_error *failure;
};

struct walk {
    struct invocation *invocation;
    struct directory *stack;
    size_t reserved;
    struct buffer path;
};

static const char *keep_string(struct arena *arena, const char *text)
{
    return *text == '\0' ? "" : (const char *)arena_copy(arena, bytes_of_string(text)).data;
}

static void keep_page(void *context, const struct cairn_error *err,
                      const struct cairn_listing *listing)
{
    struct directory *directory = context;
    struct arena *arena = &directory->arena;

    arena_reset(arena);
    directory->count = 0;
    directory->more = err == NULL && listing->more;
    if (err != NULL) {
        directory->failure = ARENA_NEW(arena, struct cairn_error);
        *directory->failure = *err;
        return;
    }
    directory->entries = arena_alloc(arena, listing->count * sizeof *directory->entries);
    for (size_t i = 0; i < listing->count; i++) {
        struct cairn_inode entry = listing->entries[i];
        if (*entry.name == '\0')
            continue; /* A file has taken the directory's place. */
        entry.name = keep_string(arena, entry.name);
        entry.owner = keep_string(arena, entry.owner);
        entry.group = keep_string(arena, entry.group);
        entry.content = keep_string(arena, entry.content);
        entry.target = keep_string(arena, entry.target);
        directory->entries[directory->count++] = entry;
    }
}

static void request_page(const struct walk *walk, struct directory *directory,
                         const char *start_after)
{
    const struct cairn_list_request request = {directory->path, start_after, PAGE_ENTRIES};

    directory->visited = 0;
    cairn_list_async(walk->invocation->client, &request, directory, keep_page);
}

static bool has_entries(const struct cairn_inode *inode)
{
    return inode->type == CAIRN_DIRECTORY && inode->children > 0;
}

static struct directory *open_directory(struct walk *walk, const char *path,
                                        const struct cairn_inode *inode)
{
    struct directory *directory = must_calloc(1, sizeof *directory);

    directory->path = must_strdup(path);
    directory->reserved = MIN(inode->children, PAGE_ENTRIES);
    walk->reserved += directory->reserved;
    request_page(walk, directory, NULL);
    return directory;
}

/* Pops the stack. What the directory had fetched ahead takes its place there. */
static void close_directory(struct walk *walk)
{
    struct directory *directory = walk->stack;

    LL_CONCAT(directory->ahead, directory->next);
    walk->stack = directory->ahead;
    walk->reserved -= directory->reserved;
    arena_free(&directory->arena);
    free(directory->path);
    free(directory);
}

/* Lists the subdirectories from `first` on. Half of the room is left for the levels below. */
static void fetch_ahead(struct walk *walk, struct directory *parent, size_t first)
{
    size_t limit = (walk->reserved + MAX_ENTRIES_AHEAD) / 2;
    struct directory **tail = &parent->ahead;
    size_t listings = 0;

    for (size_t i = first; i < parent->count; i++) {
        const struct cairn_inode *entry = &parent->entries[i];
        if (!has_entries(entry))
            continue;
        const char *path = fs_join(&walk->path, parent->path, bytes_of_string(entry->name));
        *tail = open_directory(walk, path, entry);
        tail = &(*tail)->next;
        if (++listings == MAX_LISTINGS_AT_ONCE || walk->reserved >= limit)
            break;
    }
    cairn_drain(walk->invocation->client);
}

static bool visit_next(struct walk *walk, struct directory *parent, visit_fn *visit)
{
    size_t index = parent->visited++;
    const struct cairn_inode *entry = &parent->entries[index];

    if (!visit(walk->invocation, fs_join(&walk->path, parent->path, bytes_of_string(entry->name)),
               entry))
        return false;
    if (has_entries(entry)) {
        if (parent->ahead == NULL)
            fetch_ahead(walk, parent, index);
        struct directory *child = parent->ahead;
        CHECK(child != NULL);
        parent->ahead = child->next;
        LL_PREPEND(walk->stack, child);
    }
    return true;
}

void walk_tree(struct invocation *invocation, const char *path, const struct cairn_inode *root,
               visit_fn *visit)
{
    struct walk walk = {.invocation = invocation};
    bool going = visit(invocation, path, root);

    if (going && has_entries(root)) {
        walk.stack = open_directory(&walk, path, root);
        cairn_drain(invocation->client);
    }
    while (walk.stack != NULL) {
        struct directory *top = walk.stack;
        if (going && top->visited < top->count) {
            going = visit_next(&walk, top, visit);
        } else if (going && top->more) {
            request_page(&walk, top, top->entries[top->count - 1].name);
            cairn_drain(invocation->client);
        } else {
            if (going && top->failure != NULL)
                going = invocation_fail(invocation, top->failure);
            close_directory(&walk);
        }
    }
    buffer_free(&walk.path);
}
