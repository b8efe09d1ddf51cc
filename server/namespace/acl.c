#include "server/namespace/acl.h"

#define DEFAULT_BIT 32U
#define TYPE_SHIFT 3
#define RWX 7U

static int compare_entries(const struct acl_entry *a, const struct acl_entry *b)
{
    if (a->is_default != b->is_default)
        return a->is_default ? 1 : -1;
    if (a->type != b->type)
        return a->type > b->type ? 1 : -1;
    return bytes_compare(a->name, b->name);
}

/* Where such an entry is, or would be. */
static size_t place_of(const struct acl *acl, const struct acl_entry *entry)
{
    size_t i = acl->count;

    while (i > 0 && compare_entries(&acl->entries[i - 1], entry) >= 0)
        i--;
    return i;
}

struct acl_entry *acl_find(struct acl *acl, struct acl_entry like)
{
    size_t i = place_of(acl, &like);

    return i < acl->count && compare_entries(&acl->entries[i], &like) == 0 ? &acl->entries[i]
                                                                           : NULL;
}

void acl_put(struct acl *acl, struct acl_entry entry)
{
    size_t i = place_of(acl, &entry);

    if (acl_find(acl, entry) == NULL) {
        CHECK(acl->count < COUNT_OF(acl->entries));
        memmove(&acl->entries[i + 1], &acl->entries[i], (acl->count++ - i) * sizeof entry);
    }
    acl->entries[i] = entry;
}

void acl_remove(struct acl *acl, struct acl_entry like)
{
    struct acl_entry *entry = acl_find(acl, like);

    if (entry != NULL)
        memmove(entry, entry + 1, (size_t)(acl->entries + --acl->count - entry) * sizeof *entry);
}

/* The entry that the mode's group bits hold. */
static enum acl_type group_class(const struct acl *acl, enum acl_type sign_of_mask)
{
    for (size_t i = 0; i < acl->count; i++)
        if (!acl->entries[i].is_default && acl->entries[i].type == sign_of_mask)
            return ACL_MASK;
    return ACL_GROUP;
}

void acl_of(const struct access *access, struct acl *acl)
{
    struct reader reader = reader_of(access->acl);

    acl->count = 0;
    while (reader.rest.size > 0 && acl->count < 2 * ACL_MAX_ENTRIES) {
        unsigned bits = (unsigned)take_varint(&reader);
        acl->entries[acl->count++] = (struct acl_entry){
            (bits & DEFAULT_BIT) != 0, bits >> TYPE_SHIFT & 3, take_sized(&reader), bits & RWX};
    }
    /* The group's entry is stored here only when a mask has taken its place in the mode. */
    acl_put(acl, (struct acl_entry){.type = group_class(acl, ACL_GROUP),
                                    .permissions = access->mode >> 3 & RWX});
    acl_put(acl, (struct acl_entry){.type = ACL_USER, .permissions = access->mode >> 6 & RWX});
    acl_put(acl, (struct acl_entry){.type = ACL_OTHER, .permissions = access->mode & RWX});
}

/* How far up the mode holds this entry; -1 if it does not. */
static int shift_in_mode(const struct acl_entry *entry, enum acl_type in_group_bits)
{
    if (entry->is_default || entry->name.size > 0)
        return -1;
    if (entry->type == ACL_USER)
        return 6;
    if (entry->type == ACL_OTHER)
        return 0;
    return entry->type == in_group_bits ? 3 : -1;
}

void acl_store(const struct acl *acl, struct arena *arena, struct access *access)
{
    enum acl_type in_group_bits = group_class(acl, ACL_MASK);
    size_t room = 0;

    for (size_t i = 0; i < acl->count; i++)
        room += 3 + acl->entries[i].name.size;
    uint8_t *start = arena_alloc(arena, room);
    uint8_t *end = start;

    access->mode &= ~0777U;
    for (const struct acl_entry *entry = acl->entries; entry < acl->entries + acl->count; entry++) {
        int shift = shift_in_mode(entry, in_group_bits);
        if (shift >= 0) {
            access->mode |= entry->permissions << shift;
            continue;
        }
        *end++ = (uint8_t)((entry->is_default ? DEFAULT_BIT : 0) |
                           (unsigned)entry->type << TYPE_SHIFT | entry->permissions);
        end = put_sized(end, entry->name);
    }
    access->acl = bytes_of(start, (size_t)(end - start));
}

bool acl_inherit(const struct access *parent, bool is_directory, struct arena *arena,
                 struct access *access)
{
    struct acl given;
    struct acl inherited;
    uint32_t mode = access->mode;

    if (parent->acl.size == 0)
        return false;
    acl_of(parent, &given);
    inherited.count = 0;
    for (size_t i = 0; i < given.count; i++) {
        struct acl_entry entry = given.entries[i];
        if (!entry.is_default)
            continue;
        if (is_directory)
            acl_put(&inherited, entry);
        entry.is_default = false;
        acl_put(&inherited, entry);
    }
    if (inherited.count == 0)
        return false;
    acl_store(&inherited, arena, access);
    access->mode &= mode;
    return true;
}
