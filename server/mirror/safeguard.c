#include "server/mirror/safeguard.h"

#include <inttypes.h>

#include "base/text.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

#define DIRECTORY_COST 4

struct descent {
    struct call *call;
    struct tour tour;
    size_t budget;
    size_t
        found_size; /* Of the tour's path, up to the last inode that has blocks at or below it. */
};

static int visit(void *context, struct bytes name, const struct inode *inode)
{
    struct descent *descent = context;
    bool is_directory = inode->type == INODE_DIRECTORY;

    (void)name;
    spend(&descent->budget, is_directory ? DIRECTORY_COST : 0);
    if (directories_weigh(&descent->call->namespace->directories, inode).block_files == 0)
        return 0;
    descent->found_size = descent->tour.path.size;
    if (is_directory)
        tour_enter(&descent->tour, inode);
    else
        descent->budget = 0;
    return 0;
}

/* The first file with blocks, or as far toward it as one slice gets. */
static struct bytes find_example(struct call *call, const struct walk *walk)
{
    struct descent descent = {.call = call, .budget = SLICE_BUDGET};
    struct itinerary itinerary = {.sight = walk->sight, .context = &descent, .visit = visit};

    tour_begin(&descent.tour, walk->path);
    (void)visit(&descent, walk_last(walk)->name, &walk_last(walk)->inode);
    (void)tour_run(&descent.tour, &itinerary, &descent.budget);
    struct bytes path =
        arena_copy(call->arena, bytes_of(descent.tour.path.data, descent.found_size));
    tour_free(&descent.tour);
    return path;
}

int safeguard_expect_no_blocks(struct call *call, const struct walk *walk)
{
    uint64_t count = plan_weigh_last(call, walk).block_files;

    if (count == 0)
        return 0;
    return error_set(
        call->err, CAIRN_INVALID_ARGUMENT,
        "a mirror carries no blocks, and would destroy the data of the files that have "
        "them (%" PRIu64 " in all), such as at %s; move those out of %s, or give the "
        "copy another path",
        count, QUOTED(path_shown(find_example(call, walk))), QUOTED(path_shown(walk->path)));
}
