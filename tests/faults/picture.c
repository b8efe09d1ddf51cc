#include "tests/faults/picture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/check.h"
#include "base/text.h"
#include "tests/cluster/calls.h"

#define MAX_PRINTED 12

#define ABSENT "(absent)"
#define UNKNOWN "(unknown)" /* To this user. It matches anything. */

/* Its key is "id", "inode", "mtime", "acl", "quota", or the name of an extended attribute. */
struct fact {
    char *path, *key, *value;
};

/* Facts */

static struct fact *find_fact(const struct picture *picture, const char *path, const char *key)
{
    for (struct fact *fact = picture->facts; fact < picture->facts + picture->count; fact++)
        if (strcmp(fact->key, key) == 0 && strcmp(fact->path, path) == 0)
            return fact;
    return NULL;
}

/* The last fact takes its place. */
static void drop_fact(struct picture *picture, struct fact *fact)
{
    free(fact->path);
    free(fact->key);
    free(fact->value);
    *fact = picture->facts[--picture->count];
}

/* Takes `value` over. NULL removes the fact. */
static void set_fact(struct picture *picture, const char *path, const char *key, char *value)
{
    struct fact *old = find_fact(picture, path, key);

    if (old != NULL)
        drop_fact(picture, old);
    if (value == NULL)
        return;
    picture->facts = must_grow(picture->facts, picture->count, &picture->capacity, sizeof *old);
    picture->facts[picture->count] = (struct fact){must_strdup(path), must_strdup(key), NULL};
    picture->facts[picture->count++].value = value;
}

static uint64_t number_at(const struct picture *picture, const char *path, const char *key)
{
    const struct fact *fact = find_fact(picture, path, key);

    return fact != NULL ? strtoull(fact->value, NULL, 10) : 0;
}

static bool is_within(const char *path, const char *top)
{
    size_t size = strlen(top);

    return strncmp(path, top, size) == 0 && (path[size] == '\0' || path[size] == '/');
}

static void forget_tree(struct picture *picture, const char *top)
{
    for (size_t i = picture->count; i > 0; i--)
        if (is_within(picture->facts[i - 1].path, top))
            drop_fact(picture, &picture->facts[i - 1]);
}

static void move_tree(struct picture *picture, const char *from, const char *to)
{
    for (struct fact *fact = picture->facts; fact < picture->facts + picture->count; fact++) {
        if (!is_within(fact->path, from))
            continue;
        char *moved = must_format("%s%s", to, fact->path + strlen(from));
        free(fact->path);
        fact->path = moved;
    }
}

void picture_forget_ids(struct picture *picture)
{
    for (size_t i = picture->count; i > 0; i--)
        if (strcmp(picture->facts[i - 1].key, "id") == 0)
            drop_fact(picture, &picture->facts[i - 1]);
}

void picture_free(struct picture *picture)
{
    forget_tree(picture, "");
    free(picture->facts);
    *picture = (struct picture){0};
}

/* Describing */

static char *describe_inode(const struct cairn_inode *inode)
{
    return must_format("type %d mode %o%s %s:%s atime %" PRIu64 " length %" PRIu64 " <%s> <%s>",
                       inode->type, inode->mode, inode->has_acl ? "+" : "", inode->owner,
                       inode->group, inode->atime_ms, inode->length, inode->content, inode->target);
}

static void set_inode(struct picture *picture, const struct cairn_inode *inode)
{
    set_fact(picture, inode->name, "id", must_format("%" PRIu64, inode->id));
    set_fact(picture, inode->name, "inode", describe_inode(inode));
    set_fact(picture, inode->name, "mtime", must_format("%" PRIu64, inode->mtime_ms));
}

static void set_acl(struct picture *picture, const char *path, const struct cairn_acl_entry *acl,
                    size_t count)
{
    char *text = NULL;

    for (const struct cairn_acl_entry *entry = acl; count > 0; count--, entry++) {
        char *longer = must_format("%s %s%d:%s:%o", text != NULL ? text : "",
                                   entry->is_default ? "default:" : "", entry->type, entry->name,
                                   entry->permissions);
        free(text);
        text = longer;
    }
    set_fact(picture, path, "acl", text);
}

static void set_xattrs(struct picture *picture, const char *path, const struct cairn_xattr *xattrs,
                       size_t count)
{
    for (const struct cairn_xattr *xattr = xattrs; count > 0; count--, xattr++) {
        char *hex = must_calloc(2 * xattr->size + 1, 1);

        for (size_t i = 0; i < xattr->size; i++)
            (void)snprintf(hex + 2 * i, 3, "%02x", ((const uint8_t *)xattr->value)[i]);
        set_fact(picture, path, xattr->name, hex);
    }
}

static void set_quota(struct picture *picture, const char *path, const struct cairn_quota *quota)
{
    set_fact(picture, path, "quota",
             !quota->has_names && !quota->has_bytes
                 ? NULL
                 : must_format("names %d %" PRIu64 " bytes %d %" PRIu64, quota->has_names,
                               quota->names, quota->has_bytes, quota->bytes));
}

/* Taking one */

struct sitting {
    struct picture *picture;
    struct cairn *client;
};

static bool is_allowed(int rc, const struct cairn_error *err)
{
    if (rc != CAIRN_DENIED)
        assert_ok(rc, err);
    return rc == CAIRN_OK;
}

static void take_details(const struct sitting *sitting, const struct cairn_inode *inode)
{
    const char *path = inode->name;
    struct cairn_xattrs *xattrs;
    struct cairn_totals totals;
    struct cairn_error err;
    struct cairn_acl *acl;

    if (inode->has_acl) {
        must_call(sitting->client, get_acl, &acl, path);
        set_acl(sitting->picture, path, acl->entries, acl->count);
        cairn_free(acl);
    }
    if (is_allowed(CALL(sitting->client, &err, get_xattrs, &xattrs, .path = path), &err))
        set_xattrs(sitting->picture, path, xattrs->xattrs, xattrs->count);
    cairn_free(xattrs);
    if (inode->type != CAIRN_DIRECTORY)
        return;
    if (is_allowed(CALL(sitting->client, &err, usage, &totals, path), &err))
        set_quota(sitting->picture, path, &totals.quota);
    else /* It takes the right to read all that is below. */
        set_fact(sitting->picture, path, "quota", must_strdup(UNKNOWN));
}

static bool take_page(void *context, const struct cairn_found *page)
{
    const struct sitting *sitting = context;

    for (size_t i = 0; i < page->count; i++) {
        set_inode(sitting->picture, &page->inodes[i]);
        take_details(sitting, &page->inodes[i]);
    }
    /* The feed does not tell of the entries that move this. */
    for (size_t i = 0; i < page->denied_count; i++)
        set_fact(sitting->picture, page->denied[i], "mtime", must_strdup(UNKNOWN));
    return true;
}

void picture_take(struct picture *picture, struct cairn *client, const char *path)
{
    struct sitting sitting = {picture, client};
    struct cairn_error err;
    int rc =
        cairn_find(client, &(struct cairn_find_request){.path = path}, &sitting, take_page, &err);

    if (!is_out_of_sight(rc))
        assert_ok(rc, &err);
}

/* Drawing one */

static void touch_parent(struct picture *picture, const struct cairn_inode *side, uint64_t time_ms)
{
    if (side == NULL)
        return;
    char *parent = must_strdup(side->name);
    *strrchr(parent, '/') = '\0';
    if (find_fact(picture, parent, "mtime") != NULL &&
        number_at(picture, parent, "mtime") < time_ms)
        set_fact(picture, parent, "mtime", must_format("%" PRIu64, time_ms));
    free(parent);
}

static bool has_inode(const struct picture *picture, const struct cairn_inode *inode)
{
    const struct fact *fact = find_fact(picture, inode->name, "inode");
    char *description = describe_inode(inode);
    bool is_same = fact != NULL && strcmp(fact->value, description) == 0;

    free(description);
    return is_same && number_at(picture, inode->name, "id") == inode->id;
}

static void set_after(struct picture *picture, const struct cairn_event *event)
{
    set_inode(picture, event->after);
    set_acl(picture, event->path, event->acl, event->acl_count);
    set_xattrs(picture, event->path, event->xattrs, event->xattr_count);
    for (size_t i = 0; i < event->removed_xattr_count; i++)
        set_fact(picture, event->path, event->removed_xattrs[i], NULL);
    if (event->quota != NULL)
        set_quota(picture, event->path, event->quota);
}

const char *picture_apply(struct picture *picture, const struct cairn_event *event)
{
    const struct cairn_inode *before = event->before;
    const struct cairn_inode *after = event->after;
    bool stays = before != NULL && after != NULL && strcmp(before->name, after->name) == 0;

    if (before != NULL && !event->before_is_unlisted && !has_inode(picture, before))
        return "it starts from an inode that the reader does not have";
    if (after != NULL && !event->after_is_unlisted && !stays &&
        find_fact(picture, after->name, "id") != NULL)
        return "its place is taken";

    if (event->kind == CAIRN_EVENT_LISTING || (before != NULL && after == NULL))
        forget_tree(picture, event->path);
    if (before != NULL && after != NULL && !stays) {
        forget_tree(picture, after->name);
        move_tree(picture, before->name, after->name);
    }
    if (after != NULL)
        set_after(picture, event);
    if (!stays && !event->keeps_mtime && event->kind != CAIRN_EVENT_LISTED) {
        touch_parent(picture, before, event->time_ms);
        touch_parent(picture, after, event->time_ms);
    }
    return NULL;
}

/* Comparing */

static void count_difference(const struct fact *fact, const char *wanted, const char *found,
                             size_t *count)
{
    if (strcmp(wanted, UNKNOWN) != 0 && strcmp(wanted, found) != 0 && ++*count <= MAX_PRINTED)
        print_error("%s, %s:\n  source %s\n  copy   %s\n", QUOTED_STRING(fact->path), fact->key,
                    wanted, found);
}

void assert_same_picture(const struct picture *source, const struct picture *copy,
                         const char *copy_name)
{
    size_t count = 0;

    for (size_t i = 0; i < source->count; i++) {
        const struct fact *fact = &source->facts[i];
        const struct fact *copied = find_fact(copy, fact->path, fact->key);
        count_difference(fact, fact->value, copied != NULL ? copied->value : ABSENT, &count);
    }
    for (size_t i = 0; i < copy->count; i++) {
        const struct fact *fact = &copy->facts[i];
        if (find_fact(source, fact->path, fact->key) == NULL)
            count_difference(fact, ABSENT, fact->value, &count);
    }
    if (count > 0)
        fail_msg("%s differs from the source in %zu facts", copy_name, count);
}
