#include "server/operations/tour.h"

#include <stdlib.h>

#include "server/namespace/tables.h"

#define SEEK_COST 8

void tour_free(struct tour *tour)
{
    buffer_free(&tour->path);
    free(tour->levels);
    *tour = (struct tour){0};
}

void tour_begin(struct tour *tour, struct bytes path)
{
    tour->depth = tour->path.size = 0;
    buffer_append(&tour->path, path);
}

void tour_enter(struct tour *tour, const struct inode *directory)
{
    tour->levels = must_grow(tour->levels, tour->depth, &tour->capacity, sizeof *tour->levels);
    tour->levels[tour->depth++] =
        (struct level){.directory = *directory, .path_size = tour->path.size};
}

void tour_enter_changes(struct tour *tour, const struct inode *directory,
                        const struct directory *later, uint64_t from_txid)
{
    tour_enter(tour, directory);
    tour->levels[tour->depth - 1].only_changes = true;
    tour->levels[tour->depth - 1].is_crowded = later->crowded_txid >= from_txid;
}

void tour_enter_twin(struct tour *tour, const struct inode *directory, uint64_t twin_id)
{
    tour_enter(tour, directory);
    tour->levels[tour->depth - 1].twin_id = twin_id;
}

static int visit_row(struct tour *tour, const struct itinerary *itinerary,
                     const struct level *level, enum finding found, const struct row *row)
{
    struct inode inode;

    tour->path.size = level->path_size;
    uint8_t *end = buffer_reserve(&tour->path, 1 + row->key.size);
    *end++ = '/';
    struct bytes name = entry_key_name(row->key, end);
    buffer_end_at(&tour->path, end + name.size);

    if (found == FOUND_GAP)
        return 0;
    if (level->only_changes || level->twin_id != 0)
        return itinerary->visit(itinerary->context, name, NULL);
    if (!inode_decode(itinerary->sight.view, level->directory.id, row, &inode))
        return 0;
    return itinerary->visit(itinerary->context, name, &inode);
}

/* Goes on in the innermost directory, until it ends or a visit enters another. */
static int run_level(struct tour *tour, const struct itinerary *itinerary, size_t *budget)
{
    const struct level level = *tour_level(tour);
    struct bytes after =
        bytes_after(buffer_bytes(&tour->path), MIN(level.path_size + 1, tour->path.size));
    enum finding found = FOUND_GAP;
    size_t depth = tour->depth;
    struct name_scan scan;
    struct row row;
    int rc = 0;

    if (level.only_changes)
        name_scan_open_changes(&scan, itinerary->sight.view, level.directory.id, after,
                               itinerary->span, level.is_crowded);
    else if (level.twin_id != 0)
        name_scan_open(&scan, present(itinerary->sight.view), TABLE_ENTRIES, level.twin_id, after);
    else
        name_scan_open(&scan, itinerary->sight, TABLE_ENTRIES, level.directory.id, after);
    /* At least one step, however little budget there is. */
    do {
        found = name_scan_next(&scan, &row);
        if (found != FOUND_END)
            rc = visit_row(tour, itinerary, &level, found, &row);
        spend(budget, 1);
    } while (rc == 0 && found != FOUND_END && tour->depth == depth && *budget > 0);
    name_scan_close(&scan);
    spend(budget, SEEK_COST);
    if (found != FOUND_END)
        return rc;

    tour->path.size = level.path_size;
    tour->depth--;
    return itinerary->leave != NULL ? itinerary->leave(itinerary->context, &level) : 0;
}

int tour_run(struct tour *tour, const struct itinerary *itinerary, size_t *budget)
{
    while (!tour_is_over(tour) && *budget > 0)
        TRY(run_level(tour, itinerary, budget));
    return 0;
}
