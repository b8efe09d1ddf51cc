#include "server/import/attributes.h"

#include <inttypes.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/import/fsimage_writer.h"
#include "server/namespace/acl.h"
#include "server/namespace/hash.h"
#include "server/namespace/tables.h"

#define GROUP_SHIFT 16
#define OWNER_SHIFT 40
#define ACL_TYPE_SHIFT 3
#define ACL_DEFAULT_BIT 32U
#define NAME_SHIFT 6
#define NAMESPACE_SHIFT 30
#define NAMESPACE_THIRD_BIT 32U

static const char *const namespaces[] = {"user.", "trusted.", "security.", "system.", "raw."};
#define OWN_NAMESPACES 2U /* The first of them are Cairn's too. */

/* HDFS keeps some of its features in attributes. */
static const struct {
    const char *name;
    enum obstacle_kind kind;
} features[] = {
    {"raw.hdfs.crypto.encryption.zone", OBSTACLE_ENCRYPTION},
    {"raw.hdfs.crypto.file.encryption.info", OBSTACLE_ENCRYPTION},
    {"system.hdfs.erasurecoding.policy", OBSTACLE_CODING_POLICY},
    {"system.hsm.block.storage.policy.id", OBSTACLE_STORAGE_POLICY},
};

static int find_string(const struct attribute_reader *reader, enum string_kind kind, uint64_t bits,
                       struct bytes *text, struct cairn_error *err)
{
    if (strings_find(reader->strings, kind, bits & STRING_NUMBER_MASK, text))
        return 0;
    return fsimage_damaged(reader->image, err, "its table of strings lacks number %" PRIu64,
                           bits & STRING_NUMBER_MASK);
}

/* Access */

struct known_access {
    struct bytes form; /* The image's permission and ACL. */
    struct bytes encoded;
    uint32_t id;
    const char *flaw; /* NULL if Cairn can hold it. */
    UT_hash_handle by_form, by_id;
};

static bool is_principal(struct bytes name)
{
    return name.size > 0 && name.size <= PRINCIPAL_MAX_SIZE && text_is_valid(name);
}

static const char *add_entry(struct acl *acl, struct acl_entry entry, uint32_t mode)
{
    bool is_named = entry.name.size > 0;

    if (is_named && (entry.type > ACL_GROUP || !is_principal(entry.name)))
        return "its ACL has a name of over 255 bytes, or a malformed one";
    if (!entry.is_default && !is_named && entry.type != ACL_GROUP)
        return "its ACL has an entry that belongs in its mode";
    acl_put(acl, entry);
    if (!entry.is_default)
        acl_put(acl, (struct acl_entry){.type = ACL_MASK, .permissions = mode >> 3 & 7});

    size_t in_scope = 0;
    for (size_t i = 0; i < acl->count; i++)
        in_scope += acl->entries[i].is_default == entry.is_default;
    return in_scope > ACL_MAX_ENTRIES ? "its ACL has over 32 entries" : NULL;
}

static int read_acl(struct attribute_reader *reader, const Fsimage__Acl *given,
                    struct access *access, const char **flaw, struct cairn_error *err)
{
    struct acl acl;

    acl_of(access, &acl);
    for (size_t i = 0; i < given->n_entries && *flaw == NULL; i++) {
        uint32_t bits = given->entries[i];
        struct acl_entry entry = {.is_default = (bits & ACL_DEFAULT_BIT) != 0,
                                  .type = bits >> ACL_TYPE_SHIFT & 3,
                                  .permissions = bits & 7};
        TRY(find_string(reader, entry.type == ACL_USER ? STRING_USER : STRING_GROUP,
                        bits >> NAME_SHIFT, &entry.name, err));
        *flaw = add_entry(&acl, entry, access->mode);
    }
    if (*flaw == NULL)
        acl_store(&acl, &reader->arena, access);
    return 0;
}

/* As access_intern, with no store to look in. */
static void intern(struct attribute_reader *reader, const struct access *access,
                   struct known_access *known)
{
    struct encoded_access space;
    struct known_access *other;
    struct key key;

    known->encoded = arena_copy(&reader->arena, access_encode(&space, access));
    for (known->id = access_first_id(known->encoded);; known->id++) {
        HASH_FIND(by_id, reader->by_id, &known->id, sizeof known->id, other);
        if (other == NULL)
            break;
        if (bytes_equal(other->encoded, known->encoded))
            return;
    }
    HASH_ADD(by_id, reader->by_id, id, sizeof known->id, known);
    pen_insert(reader->pen, TABLE_ACCESS, id_key(&key, known->id), known->encoded);
}

static int learn_access(struct attribute_reader *reader, const struct attributes *given,
                        struct known_access *known, struct cairn_error *err)
{
    struct access access = {.mode = given->permission & HDFS_MODE_BITS};

    TRY(find_string(reader, STRING_USER, given->permission >> OWNER_SHIFT, &access.owner, err));
    TRY(find_string(reader, STRING_GROUP, given->permission >> GROUP_SHIFT, &access.group, err));
    if (!is_principal(access.owner) || !is_principal(access.group))
        known->flaw = "its owner or group is missing, malformed, or has over 255 bytes";
    if (given->acl != NULL)
        TRY(read_acl(reader, given->acl, &access, &known->flaw, err));
    if (known->flaw == NULL)
        intern(reader, &access, known);
    return 0;
}

static int import_access(struct attribute_reader *reader, const struct attributes *given,
                         struct inode *inode, struct cairn_error *err)
{
    struct buffer *form = &reader->form;
    struct known_access *known;

    form->size = 0;
    buffer_append(form, bytes_of(&given->permission, sizeof given->permission));
    if (given->acl != NULL)
        buffer_append(form,
                      bytes_of(given->acl->entries, given->acl->n_entries * sizeof(uint32_t)));
    HASH_FIND(by_form, reader->by_form, form->data, form->size, known);
    if (known == NULL) {
        known = ARENA_NEW(&reader->arena, struct known_access);
        *known = (struct known_access){.form = arena_copy(&reader->arena, buffer_bytes(form))};
        TRY(learn_access(reader, given, known, err));
        HASH_ADD_KEYPTR(by_form, reader->by_form, known->form.data, known->form.size, known);
    }
    if (known->flaw != NULL)
        obstacles_add_inode(reader->obstacles, OBSTACLE_ACCESS, inode->id, "%s", known->flaw);
    inode->access_id = known->id;
    return 0;
}

/* Extended attributes */

/* Reports it, if not. `count` is how many the inode has so far. */
static bool can_keep(struct obstacles *obstacles, uint64_t id, struct xattr xattr,
                     unsigned namespace, size_t count)
{
    const char *flaw = NULL;

    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (bytes_equal(xattr.name, bytes_of_string(features[i].name))) {
            obstacles_add_inode(obstacles, features[i].kind, id, "%s", "");
            return false;
        }
    }
    if (namespace >= OWN_NAMESPACES)
        flaw = "is not user.NAME or trusted.NAME";
    else if (xattr.name.size > NAME_MAX_SIZE || !text_is_valid(xattr.name) ||
             xattr.name.size == strlen(namespaces[namespace]))
        flaw = "has a name of over 255 bytes, or a malformed one";
    else if (xattr.name.size - strlen(namespaces[namespace]) + xattr.value.size > XATTR_MAX_SIZE)
        flaw = "has over 16,384 bytes";
    else if (count == XATTRS_MAX_COUNT)
        flaw = "comes after 32 others";
    if (flaw != NULL)
        obstacles_add_inode(obstacles, OBSTACLE_XATTR, id, "%s %s", QUOTED(xattr.name), flaw);
    return flaw == NULL;
}

static int import_xattrs(struct attribute_reader *reader, const Fsimage__Xattrs *given,
                         uint64_t txid, struct inode *inode, struct cairn_error *err)
{
    struct buffer *name = &reader->form;

    for (size_t i = 0, count = 0; i < given->n_items; i++) {
        uint32_t bits = given->items[i]->name;
        unsigned namespace = bits >> NAMESPACE_SHIFT | (bits & NAMESPACE_THIRD_BIT ? 4 : 0);
        struct bytes text;

        if (namespace >= COUNT_OF(namespaces))
            return fsimage_damaged(reader->image, err,
                                   "an attribute of the inode %" PRIu64 " is in no namespace",
                                   inode->id);
        TRY(find_string(reader, STRING_XATTR, bits >> NAME_SHIFT, &text, err));
        name->size = 0;
        buffer_append_string(name, namespaces[namespace]);
        buffer_append(name, text);
        struct xattr xattr = {buffer_bytes(name), from_pb(given->items[i]->value)};
        if (can_keep(reader->obstacles, inode->id, xattr, namespace, count)) {
            xattr_put(reader->pen, inode->id, xattr);
            inode->xattrs_txid = txid;
            count++;
        }
    }
    return 0;
}

int attributes_import(struct attribute_reader *reader, const struct attributes *given,
                      uint64_t txid, struct inode *inode, struct cairn_error *err)
{
    TRY(import_access(reader, given, inode, err));
    return given->xattrs != NULL ? import_xattrs(reader, given->xattrs, txid, inode, err) : 0;
}

void attribute_reader_free(struct attribute_reader *reader)
{
    HASH_CLEAR(by_form, reader->by_form);
    HASH_CLEAR(by_id, reader->by_id);
    buffer_free(&reader->form);
    arena_free(&reader->arena);
}

/* Exporting */

static Fsimage__Acl *export_acl(const struct access *access, struct strings *strings,
                                struct arena *arena)
{
    Fsimage__Acl *out = ARENA_NEW(arena, Fsimage__Acl);
    struct acl acl;

    acl_of(access, &acl);
    bool has_mask = acl_find(&acl, (struct acl_entry){.type = ACL_MASK}) != NULL;
    fsimage__acl__init(out);
    out->entries = arena_alloc(arena, acl.count * sizeof *out->entries);
    for (const struct acl_entry *entry = acl.entries; entry < acl.entries + acl.count; entry++)
        if (entry->is_default || entry->name.size > 0 || (entry->type == ACL_GROUP && has_mask))
            out->entries[out->n_entries++] = strings_number(strings, entry->name) << NAME_SHIFT |
                                             (entry->is_default ? ACL_DEFAULT_BIT : 0) |
                                             (unsigned)entry->type << ACL_TYPE_SHIFT |
                                             entry->permissions;
    return out;
}

static Fsimage__Xattrs *export_xattrs(const struct xattrs *xattrs, struct strings *strings,
                                      struct arena *arena)
{
    Fsimage__Xattrs *out = ARENA_NEW(arena, Fsimage__Xattrs);

    fsimage__xattrs__init(out);
    out->items = arena_alloc(arena, xattrs->count * sizeof(void *));
    for (const struct xattr *xattr = xattrs->items; out->n_items < xattrs->count; xattr++) {
        Fsimage__Xattr *item = out->items[out->n_items++] = ARENA_NEW(arena, Fsimage__Xattr);
        uint32_t namespace = xattr_is_trusted(xattr->name);
        size_t prefix = MIN(strlen(namespaces[namespace]), xattr->name.size);

        fsimage__xattr__init(item);
        item->name = namespace << NAMESPACE_SHIFT |
                     strings_number(strings, bytes_after(xattr->name, prefix)) << NAME_SHIFT;
        SET(*item, value, to_pb(xattr->value));
    }
    return out;
}

struct attributes attributes_export(const struct access *access, const struct xattrs *xattrs,
                                    struct strings *strings, struct arena *arena)
{
    uint64_t owner = strings_number(strings, access->owner);
    uint64_t group = strings_number(strings, access->group);
    struct attributes out = {.permission = owner << OWNER_SHIFT | group << GROUP_SHIFT |
                                           (access->mode & HDFS_MODE_BITS)};

    if (access->acl.size > 0)
        out.acl = export_acl(access, strings, arena);
    if (xattrs->count > 0)
        out.xattrs = export_xattrs(xattrs, strings, arena);
    return out;
}
