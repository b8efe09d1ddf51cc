#include "tools/cairn/fs/walk.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/arena.h"
#include "tools/cairn/fs/fs.h"

#define PAGE_ENTRIES 1000
#define MAX_LISTINGS_AT_ONCE 256
/* Once this many entries are held, only the page that is needed next is fetched. */
#define MAX_ENTRIES_AHEAD ((size_t)65536)

/* A directory being visited, or fetched ahead, with one page of its entries. */
struct directory {
    struct directory *next; /* Its parent on the stack, or its sibling in `ahead`. */
    char *path;
    struct directory *ahead; /* The next subdirectories, in order. */
    size_t reserved;         /* Its share of MAX_ENTRIES_AHEAD. */
    size_t depth;
    size_t visited;
    bool is_awaited;
    sem_t arrival; /* Not cairn_drain, which would wait for the visitor's writes too. */

    /* Written on the client's thread, and read after await_page. */
    struct arena arena;
    struct cairn_inode *entries;
    size_t count;
    bool more;
    struct cairn_error *failure;
};

struct walk {
    struct invocation *invocation;
    visit_fn *visit;
    void *context;
    struct directory *stack;
    size_t reserved;
    struct buffer path;
};

static void keep_entries(struct directory *directory, const struct cairn_listing *listing)
{
    struct arena *arena = &directory->arena;

    directory->entries = arena_alloc(arena, listing->count * sizeof *directory->entries);
    for (size_t i = 0; i < listing->count; i++)
        if (*listing->entries[i].name != '\0') /* Else a file has taken the directory's place. */
            directory->entries[directory->count++] = fs_keep_inode(arena, &listing->entries[i]);
}

static void keep_page(void *context, const struct cairn_error *err,
                      const struct cairn_listing *listing)
{
    struct directory *directory = context;

    arena_reset(&directory->arena);
    directory->count = 0;
    directory->more = err == NULL && listing->more;
    directory->failure = NULL;
    if (err == NULL) {
        keep_entries(directory, listing);
    } else {
        directory->failure = ARENA_NEW(&directory->arena, struct cairn_error);
        *directory->failure = *err;
    }
    CHECK(sem_post(&directory->arrival) == 0);
}

static void request_page(const struct walk *walk, struct directory *directory,
                         const char *start_after)
{
    const struct cairn_list_request request = {directory->path, start_after, PAGE_ENTRIES};

    directory->visited = 0;
    directory->is_awaited = true;
    cairn_list_async(walk->invocation->client, &request, directory, keep_page);
}

static void await_page(struct directory *directory)
{
    while (directory->is_awaited && sem_wait(&directory->arrival) != 0)
        CHECK(errno == EINTR);
    directory->is_awaited = false;
}

static struct directory *open_directory(struct walk *walk, const char *path,
                                        const struct cairn_inode *inode, size_t depth)
{
    struct directory *directory = must_calloc(1, sizeof *directory);

    CHECK(sem_init(&directory->arrival, 0, 0) == 0);
    directory->path = must_strdup(path);
    directory->depth = depth;
    directory->reserved = MIN(inode->children, PAGE_ENTRIES);
    walk->reserved += directory->reserved;
    request_page(walk, directory, NULL);
    return directory;
}

/* Pops the stack. What the directory had fetched ahead takes its place there. */
static void close_directory(struct walk *walk)
{
    struct directory *directory = walk->stack;

    await_page(directory);
    LL_CONCAT(directory->ahead, directory->next);
    walk->stack = directory->ahead;
    walk->reserved -= directory->reserved;
    sem_destroy(&directory->arrival);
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
        if (entry->type != CAIRN_DIRECTORY)
            continue;
        const char *path = fs_join(&walk->path, parent->path, bytes_of_string(entry->name));
        *tail = open_directory(walk, path, entry, parent->depth + 1);
        tail = &(*tail)->next;
        if (++listings == MAX_LISTINGS_AT_ONCE || walk->reserved >= limit)
            break;
    }
}

/* The first page was asked for before the visit, which may have opened the way: chmod -R u+rx. */
static void enter_directory(const struct walk *walk, struct directory *directory)
{
    await_page(directory);
    if (directory->failure != NULL && directory->failure->code == CAIRN_DENIED) {
        cairn_drain(walk->invocation->client);
        request_page(walk, directory, NULL);
        await_page(directory);
    }
}

static bool visit_next(struct walk *walk, struct directory *parent)
{
    size_t index = parent->visited++;
    const struct cairn_inode *entry = &parent->entries[index];
    const struct visit visit = {
        .path = fs_join(&walk->path, parent->path, bytes_of_string(entry->name)),
        .inode = entry,
        .depth = parent->depth + 1,
        .is_last = parent->visited == parent->count && !parent->more,
    };
    enum walk_turn turn = walk->visit(walk->context, &visit);

    if (entry->type != CAIRN_DIRECTORY)
        return turn != WALK_STOP;
    if (parent->ahead == NULL && turn == WALK_INTO)
        fetch_ahead(walk, parent, index);
    struct directory *child = parent->ahead;
    if (child != NULL) {
        parent->ahead = child->next;
        LL_PREPEND(walk->stack, child);
        if (turn == WALK_INTO)
            enter_directory(walk, child);
        else
            close_directory(walk);
    }
    return turn != WALK_STOP;
}

void walk_tree(struct invocation *invocation, const char *path, const struct cairn_inode *root,
               void *context, visit_fn *visit)
{
    struct walk walk = {.invocation = invocation, .visit = visit, .context = context};
    bool going = visit(context, &(struct visit){path, root, 0, true}) == WALK_INTO;

    if (going && root->type == CAIRN_DIRECTORY) {
        walk.stack = open_directory(&walk, path, root, 0);
        enter_directory(&walk, walk.stack);
    }
    while (walk.stack != NULL) {
        struct directory *top = walk.stack;
        if (going && top->visited < top->count) {
            going = visit_next(&walk, top);
        } else if (going && top->more) {
            request_page(&walk, top, top->entries[top->count - 1].name);
            await_page(top);
        } else {
            if (going && top->failure != NULL)
                going = invocation_fail(invocation, top->failure);
            close_directory(&walk);
        }
    }
    buffer_free(&walk.path);
}

struct recursion {
    struct invocation *invocation;
    operand_fn *each;
    const void *context;
};

static enum walk_turn visit_as_operand(void *context, const struct visit *visit)
{
    const struct recursion *recursion = context;
    struct cairn_error err;

    if (visit->depth > 0 && visit->inode->type == CAIRN_SYMLINK)
        return WALK_PAST;
    if (recursion->each(recursion->invocation, visit->path, recursion->context, &err) != 0 &&
        !invocation_fail(recursion->invocation, &err))
        return WALK_STOP;
    return ferror(stdout) ? WALK_STOP : WALK_INTO;
}

static int walk_operand(struct invocation *invocation, const char *path, const void *context,
                        struct cairn_error *err)
{
    struct recursion recursion = *(const struct recursion *)context;
    struct cairn_inode *root = NULL;

    TRY(fs_stat(invocation, path, &root, err));
    walk_tree(invocation, path, root, &recursion, visit_as_operand);
    cairn_free(root);
    return 0;
}

int walk_operands(struct invocation *invocation, operand_fn *each, const void *context)
{
    const struct recursion recursion = {invocation, each, context};

    if (!invocation_has(invocation, 'R'))
        return invocation_for_each(invocation, each, context);
    return invocation_for_each(invocation, walk_operand, &recursion);
}
