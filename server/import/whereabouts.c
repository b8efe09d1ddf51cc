#include "server/import/whereabouts.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/message.h"
#include "server/import/section.h"
#include "server/namespace/hash.h"

#define SHOWN_NAME_SIZE (4 * NAME_MAX_SIZE)
#define SHOWN_PATH_SIZE ((size_t)8192) /* A longer one loses its start. */

struct sought {
    uint64_t id;
    struct sought *parent;
    struct bytes name;
    UT_hash_handle hh;
};

struct search {
    const struct lineage *lineage;
    struct sought *table;
    struct arena arena;
};

static struct sought *find(const struct search *search, uint64_t id)
{
    struct sought *sought;

    HASH_FIND(hh, search->table, &id, sizeof id, sought);
    return sought;
}

static void seek(struct search *search, struct obstacle *obstacle)
{
    struct sought *child = NULL;
    uint64_t id = obstacle->inode_id;

    for (uint64_t parent_id; id != ROOT_ID && lineage_find(search->lineage, id, &parent_id);
         id = parent_id) {
        struct sought *known = find(search, id);
        struct sought *sought = known != NULL ? known : ARENA_NEW(&search->arena, struct sought);
        if (child != NULL)
            child->parent = sought;
        if (known != NULL)
            return;
        *sought = (struct sought){.id = id};
        HASH_ADD(hh, search->table, id, sizeof id, sought);
        child = sought;
    }
}

static int read_names(void *context, struct section *section, struct cairn_error *err)
{
    struct search *search = context;
    const Fsimage__InodesHeader *header;

    TRY(section_expect(section, &fsimage__inodes_header__descriptor, &header, err));
    for (const Fsimage__Inode *inode;;) {
        TRY(section_next(section, &fsimage__inode__descriptor, &inode, err));
        if (inode == NULL)
            return 0;
        struct sought *sought = find(search, inode->id);
        if (sought != NULL)
            sought->name = arena_copy(
                &search->arena, bytes_of(inode->name.data, MIN(inode->name.len, SHOWN_NAME_SIZE)));
    }
}

static uint8_t *put_before(uint8_t *start, struct bytes bytes)
{
    bytes_copy(start - bytes.size, bytes);
    return start - bytes.size;
}

static void locate(struct search *search, struct obstacle *obstacle)
{
    const struct sought *sought = find(search, obstacle->inode_id);
    uint8_t path[SHOWN_PATH_SIZE + SHOWN_NAME_SIZE + sizeof "/..."];
    uint8_t *end = path + sizeof path;
    uint8_t *start = end;

    if (sought == NULL) {
        char text[32] = "/";
        if (obstacle->inode_id != ROOT_ID)
            (void)snprintf(text, sizeof text, "inode %" PRIu64, obstacle->inode_id);
        obstacle_set_where(obstacle, bytes_of_string(text));
        return;
    }
    for (; sought != NULL && (size_t)(end - start) < SHOWN_PATH_SIZE; sought = sought->parent)
        start = put_before(put_before(start, sought->name), bytes_of_string("/"));
    if (sought != NULL)
        start = put_before(start, bytes_of_string("..."));
    obstacle_set_where(obstacle, bytes_of(start, (size_t)(end - start)));
}

static void visit_unplaced(struct search *search,
                           void (*visit)(struct search *search, struct obstacle *obstacle))
{
    for (size_t kind = 0; kind < OBSTACLE_KINDS; kind++) {
        struct obstacle_list *list = &search->lineage->obstacles->kinds[kind];
        for (size_t i = 0; i < list->count; i++)
            if (list->items[i].where == NULL)
                visit(search, &list->items[i]);
    }
}

int whereabouts_find(const struct lineage *lineage, struct cairn_error *err)
{
    struct search search = {.lineage = lineage};
    int rc = 0;

    visit_unplaced(&search, seek);
    if (search.table != NULL)
        rc = section_read(lineage->image, SECTION_INODES, &search, read_names, err);
    visit_unplaced(&search, locate);
    HASH_CLEAR(hh, search.table);
    arena_free(&search.arena);
    return rc;
}
