#include "server/feed/paths.h"

#include <stdlib.h>
#include <utlist.h>

#include "server/namespace/edit_reader.h"
#include "server/namespace/hash.h"
#include "server/operations/path.h"

/* Of edit.proto's Change, and of its Entry. */
#define KIND_FIELD 1
#define BEFORE_FIELD 5
#define AFTER_FIELD 6
#define DIRECTORY_FIELD 1
#define NAME_FIELD 2

/* A name on the way to some entry's path. */
struct branch {
    struct branch *parent, *children;
    struct path_entry *entries;
    uint64_t matched_in, all_matched_in; /* The last match that took its entries, and all below. */
    UT_hash_handle hh;
    uint8_t name[];
};

static struct branch *child_of(const struct branch *branch, struct bytes name)
{
    struct branch *child = NULL;

    if (branch != NULL && name.size > 0)
        HASH_FIND(hh, branch->children, name.data, name.size, child);
    return child;
}

void path_index_add(struct path_index *index, struct path_entry *entry, struct bytes path)
{
    if (index->root == NULL)
        index->root = must_calloc(1, sizeof *index->root);
    entry->branch = index->root;
    while (path.size > 0) {
        struct bytes name = path_take_name(&path);
        struct branch *child = child_of(entry->branch, name);
        if (child == NULL) {
            child = must_calloc(1, sizeof *child + name.size);
            child->parent = entry->branch;
            bytes_copy(child->name, name);
            HASH_ADD(hh, entry->branch->children, name, name.size, child);
        }
        entry->branch = child;
    }
    DL_APPEND(entry->branch->entries, entry);
}

void path_index_remove(struct path_index *index, struct path_entry *entry)
{
    struct branch *branch = entry->branch;

    if (branch == NULL)
        return;
    DL_DELETE(branch->entries, entry);
    entry->branch = NULL;
    while (branch != NULL && branch->entries == NULL && branch->children == NULL) {
        struct branch *parent = branch->parent;
        if (parent != NULL)
            HASH_DELETE(hh, parent->children, branch);
        else
            index->root = NULL;
        free(branch);
        branch = parent;
    }
}

struct match {
    const struct path_index *index;
    struct branch **branches; /* By the batch's numbers for its directories; NULL for none. */
    size_t directory_count;
    struct path_entry *found;
};

static void take_entries(struct match *match, struct branch *branch)
{
    struct path_entry *entry;

    if (branch == NULL || branch->matched_in == match->index->match_count)
        return;
    branch->matched_in = match->index->match_count;
    DL_FOREACH (branch->entries, entry)
        LL_PREPEND2(match->found, entry, next_matched);
}

/* Depth first, without recursion: a path may have thousands of levels. */
static void take_all(struct match *match, struct branch *top)
{
    if (top == NULL || top->all_matched_in == match->index->match_count)
        return;
    top->all_matched_in = match->index->match_count;
    for (struct branch *branch = top; branch != NULL;) {
        take_entries(match, branch);
        if (branch->children != NULL) {
            branch = branch->children;
            continue;
        }
        while (branch != top && branch->hh.next == NULL)
            branch = branch->parent;
        branch = branch != top ? branch->hh.next : NULL;
    }
}

static struct branch *branch_at(const struct match *match, uint64_t directory, struct bytes name)
{
    if (directory == 0)
        return match->index->root;
    return directory <= match->directory_count ? child_of(match->branches[directory], name) : NULL;
}

/* Every write pays for this, so it reads the two fields that it needs where they lie. */
static void match_side(struct match *match, struct bytes packed_entry)
{
    struct reader reader = reader_of(packed_entry);
    struct bytes name = {0};
    uint64_t directory = 0;

    for (struct packed_field field;
         take_packed_field(&reader, &field) && field.number <= NAME_FIELD;) {
        if (field.number == DIRECTORY_FIELD)
            directory = field.value;
        else
            name = field.bytes;
    }
    take_all(match, branch_at(match, directory, name));
}

struct path_entry *path_index_match(struct path_index *index, struct bytes payload,
                                    struct arena *arena)
{
    struct match match = {.index = index};
    struct edit_reader edits;
    struct cairn_error ignored; /* Each reader will meet it. */

    index->match_count++;
    if (edit_reader_open(&edits, payload, arena, &ignored) != 0) {
        take_all(&match, index->root);
        return match.found;
    }
    /* A batch lists just the directories that it changes something below. */
    match.branches = (struct branch **)arena_alloc(arena, (1 + edits.shared->n_directories) *
                                                              sizeof(struct branch *));
    while (match.directory_count < edits.shared->n_directories) {
        const Edit__Directory *directory = edits.shared->directories[match.directory_count];
        struct branch *branch = branch_at(&match, directory->parent, from_pb(directory->name));
        match.branches[++match.directory_count] = branch;
        take_entries(&match, branch);
    }
    for (struct packed_field change; take_packed_field(&edits.changes, &change);) {
        struct reader fields = reader_of(change.bytes);
        for (struct packed_field field; take_packed_field(&fields, &field);) {
            if (field.number == BEFORE_FIELD || field.number == AFTER_FIELD)
                match_side(&match, field.bytes);
            else if (field.number == KIND_FIELD && field.value == EDIT__KIND__DROP_MIRROR)
                take_all(&match, index->root);
        }
    }
    return match.found;
}
