#include "tests/server/tree_copy.h"

#include <stdlib.h>
#include <utlist.h>

#include "server/operations/path.h"

struct copied {
    struct bytes path; /* Empty for the root. */
    Pb__Event facts;   /* As a LISTED would have them. */
    struct copied *prev, *next;
};

static struct bytes checked(struct bytes path)
{
    return path.size == 1 ? bytes_of(path.data, 0) : path;
}

static struct bytes path_of(const Pb__Inode *side)
{
    return checked(from_pb(side->name));
}

static struct bytes join(struct trial *trial, struct bytes top, struct bytes rest)
{
    uint8_t *path = arena_alloc(&trial->arena, top.size + rest.size + 1);

    *bytes_copy(bytes_copy(path, top), rest) = '\0';
    return bytes_of(path, top.size + rest.size);
}

static struct copied *find(const struct tree_copy *copy, struct bytes path)
{
    struct copied *entry;

    DL_FOREACH (copy->entries, entry)
        if (bytes_equal(entry->path, path))
            break;
    return entry;
}

static void forget(struct tree_copy *copy, struct bytes path)
{
    struct copied *entry;
    struct copied *next;

    DL_FOREACH_SAFE (copy->entries, entry, next)
        if (path_is_within(entry->path, path))
            DL_DELETE(copy->entries, entry);
}

static void move(struct tree_copy *copy, struct bytes from, struct bytes to)
{
    struct copied *entry;

    DL_FOREACH (copy->entries, entry)
        if (path_is_within(entry->path, from))
            entry->path = join(copy->trial, to, bytes_after(entry->path, from.size));
}

static void drop_xattr(Pb__Event *facts, ProtobufCBinaryData name)
{
    for (size_t i = 0; i < facts->n_xattrs; i++)
        if (bytes_equal(from_pb(facts->xattrs[i]->name), from_pb(name)))
            facts->xattrs[i] = facts->xattrs[--facts->n_xattrs];
}

void tree_copy_set(struct tree_copy *copy, const Pb__Event *event)
{
    struct copied *entry = find(copy, path_of(event->after));

    if (entry == NULL) {
        entry = ARENA_NEW(&copy->trial->arena, struct copied);
        *entry = (struct copied){.path = path_of(event->after), .facts = PB__EVENT__INIT};
        DL_APPEND(copy->entries, entry);
    }
    Pb__Event *facts = &entry->facts;
    facts->after = ARENA_NEW(&copy->trial->arena, Pb__Inode);
    *facts->after = *event->after;
    facts->acl = event->acl;
    facts->n_acl = event->n_acl;
    facts->quota = event->quota != NULL ? event->quota : facts->quota;
    for (size_t i = 0; i < event->n_removed_xattrs; i++)
        drop_xattr(facts, event->removed_xattrs[i]);
    for (size_t i = 0; i < event->n_xattrs; i++) {
        drop_xattr(facts, event->xattrs[i]->name);
        *PUSH(copy->trial, facts, xattrs) = event->xattrs[i];
    }
}

static void touch_directory(struct tree_copy *copy, const Pb__Event *event, const Pb__Inode *side)
{
    if (side == NULL || side->name.len == 1 || event->keeps_mtime)
        return;
    const uint8_t *slash = memrchr(side->name.data, '/', side->name.len);
    struct copied *directory =
        find(copy, bytes_of(side->name.data, (size_t)(slash - side->name.data)));
    if (directory != NULL)
        directory->facts.after->mtime_ms = MAX(directory->facts.after->mtime_ms, event->time_ms);
}

static void take_change(struct tree_copy *copy, const Pb__Event *event)
{
    assert_true(event->txid >= copy->last_txid &&
                (copy->position == NULL || event->txid > copy->position->txid));
    copy->last_txid = event->txid;
    copy->unlisted_events += event->before_is_unlisted || event->after_is_unlisted;
    if (event->before != NULL && !event->before_is_unlisted)
        assert_non_null(find(copy, path_of(event->before)));

    if (event->before != NULL && event->after != NULL)
        move(copy, path_of(event->before), path_of(event->after));
    else if (event->before != NULL)
        forget(copy, path_of(event->before));
    if (event->after != NULL)
        tree_copy_set(copy, event);
    if (event->kind != PB__EVENT__KIND__UPDATE && event->kind != PB__EVENT__KIND__CLOSE) {
        touch_directory(copy, event, event->before);
        touch_directory(copy, event, event->after);
    }
}

void tree_copy_take(struct tree_copy *copy, const Pb__Changes *page)
{
    for (size_t i = 0; i < page->n_events; i++) {
        const Pb__Event *event = page->events[i];

        copy->listings += event->kind == PB__EVENT__KIND__LISTING;
        if (event->kind == PB__EVENT__KIND__LISTING)
            forget(copy, checked(from_pb(event->path)));
        else if (event->kind == PB__EVENT__KIND__LISTED)
            tree_copy_set(copy, event);
        else if (event->kind != PB__EVENT__KIND__LISTING_END)
            take_change(copy, event);
    }
    assert_true(copy->position == NULL || page->position->txid >= copy->position->txid);
    copy->position = page->position;
}

size_t tree_copy_count_below(const struct tree_copy *copy, const char *path)
{
    struct bytes top = checked(bytes_of_string(path));
    const struct copied *entry;
    size_t count = 0;

    DL_FOREACH (copy->entries, entry)
        count += entry->path.size > top.size && path_is_within(entry->path, top);
    return count;
}

static int compare_xattrs(const void *a, const void *b)
{
    return bytes_compare(from_pb((*(Pb__Xattr *const *)a)->name),
                         from_pb((*(Pb__Xattr *const *)b)->name));
}

static const char *describe_entry(struct trial *trial, const struct copied *entry, unsigned ignored)
{
    Pb__Event facts = entry->facts;
    Pb__Inode inode = *facts.after;

    inode.name.len = inode.children = inode.is_open = 0;
    inode.id = (ignored & IGNORE_IDS) != 0 ? 0 : inode.id;
    if ((ignored & IGNORE_DIRECTORY_TIMES) != 0 && inode.type == PB__INODE_TYPE__DIRECTORY)
        inode.mtime_ms = 0;
    facts.after = &inode;
    if (facts.quota != NULL && protobuf_c_message_get_packed_size(&facts.quota->base) == 0)
        facts.quota = NULL;
    if (facts.n_xattrs > 0)
        qsort((void *)facts.xattrs, facts.n_xattrs, sizeof(Pb__Xattr *), compare_xattrs);
    return message_text(trial, &facts.base);
}

struct rooted {
    const struct tree_copy *copy;
    const char *top;
};

static void assert_holds_all(struct rooted whole, struct rooted part, unsigned ignored,
                             const char *complaint)
{
    struct trial *trial = whole.copy->trial;
    const struct copied *wanted;

    DL_FOREACH (part.copy->entries, wanted) {
        struct bytes path =
            join(trial, checked(bytes_of_string(whole.top)),
                 bytes_after(wanted->path, checked(bytes_of_string(part.top)).size));
        const struct copied *entry = find(whole.copy, path);
        const char *expected = describe_entry(trial, wanted, ignored);
        const char *actual = entry != NULL ? describe_entry(trial, entry, ignored) : "nothing";

        if (strcmp(actual, expected) != 0)
            fail_msg("at %s, %s:\n%s\nbut\n%s", path.data, complaint, actual, expected);
    }
}

void assert_copies_equal(const struct tree_copy *copy, const char *top,
                         const struct tree_copy *truth, const char *true_top, unsigned ignored)
{
    struct rooted tested = {copy, top};
    struct rooted actual = {truth, true_top};

    assert_holds_all(tested, actual, ignored, "the copy has the first, not the second");
    assert_holds_all(actual, tested, ignored, "the truth is the first, not the second");
}
