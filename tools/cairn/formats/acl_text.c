#include "tools/cairn/formats/acl_text.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/cairn/formats/escapes.h"

static const char *type_name(enum cairn_acl_type type)
{
    static const char *const names[] = {[CAIRN_ACL_USER] = "user",
                                        [CAIRN_ACL_GROUP] = "group",
                                        [CAIRN_ACL_MASK] = "mask",
                                        [CAIRN_ACL_OTHER] = "other"};

    return type >= CAIRN_ACL_USER && type <= CAIRN_ACL_OTHER ? names[type] : "unknown";
}

const char *acl_text_permissions(uint32_t permissions)
{
    static const char *const texts[] = {"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"};

    return texts[permissions & 07];
}

void acl_text_print(FILE *out, const struct cairn_acl_entry *entry)
{
    fprintf(out, "%s:", type_name(entry->type));
    escapes_print(out, bytes_of_string(entry->name), ":,# ");
    fprintf(out, ":%s", acl_text_permissions(entry->permissions));
}

json_t *acl_entry_json(const struct cairn_acl_entry *entry)
{
    return json_pack("{sb ss ss ss}", "default", entry->is_default, "type", type_name(entry->type),
                     "name", entry->name, "permissions", acl_text_permissions(entry->permissions));
}

/* Consumes a field that is `word` or its first letter. */
static bool take_word(struct bytes *text, const char *word)
{
    struct bytes rest = *text;
    struct bytes field = text_take_field(&rest, ':');

    if (!bytes_equal(field, bytes_of_string(word)) && !bytes_equal(field, bytes_of(word, 1)))
        return false;
    *text = rest;
    return true;
}

static bool parse_permissions(struct bytes text, uint32_t *permissions)
{
    static const char letters[] = "xwrX-";
    static const uint32_t bits[] = {01, 02, 04, ACL_CONDITIONAL_X, 0};

    if (text.size == 1 && text.data[0] >= '0' && text.data[0] <= '7') {
        *permissions = text.data[0] & 07U;
        return true;
    }
    for (size_t i = 0; i < text.size; i++) {
        const char *letter = strchr(letters, text.data[i]);
        if (letter == NULL)
            return false;
        *permissions |= bits[letter - letters];
    }
    return text.size > 0;
}

/* NULL if it holds a NUL. */
static const char *keep_name(struct arena *arena, struct bytes text)
{
    struct buffer name = {0};

    escapes_undo(&name, text);
    struct bytes kept = arena_copy(arena, buffer_bytes(&name));
    buffer_free(&name);
    return text_is_valid(kept) ? (const char *)kept.data : NULL;
}

static bool parse_entry(struct bytes text, bool has_permissions, struct cairn_acl_entry *entry,
                        struct arena *arena)
{
    *entry = (struct cairn_acl_entry){.is_default = take_word(&text, "default")};
    for (enum cairn_acl_type type = CAIRN_ACL_USER; type <= CAIRN_ACL_OTHER; type++)
        if (entry->type == 0 && take_word(&text, type_name(type)))
            entry->type = type;
    if (entry->type == 0)
        entry->type = CAIRN_ACL_USER;

    bool is_nameless = entry->type == CAIRN_ACL_MASK || entry->type == CAIRN_ACL_OTHER;
    bool omits_name = is_nameless && memchr(text.data, ':', text.size) == NULL;
    entry->name = omits_name ? "" : keep_name(arena, text_take_field(&text, ':'));
    if (entry->name == NULL || (is_nameless && *entry->name != '\0'))
        return false;
    return has_permissions ? parse_permissions(text_trim(text), &entry->permissions)
                           : text.size == 0;
}

int acl_text_parse(const char *text, struct cairn_set_acl_request *request, struct arena *arena,
                   struct cairn_error *err)
{
    bool has_permissions = request->action != CAIRN_ACL_REMOVE;
    /* An entry takes at least a letter and a comma. */
    struct cairn_acl_entry *entries = arena_alloc(arena, (strlen(text) / 2 + 1) * sizeof *entries);

    request->entries = entries;
    request->count = 0;
    while (*(text += strspn(text, ",\n")) != '\0') {
        size_t size = strcspn(text, ",\n#");
        struct bytes entry = text_trim(bytes_of(text, size));
        if (entry.size > 0 &&
            !parse_entry(entry, has_permissions, &entries[request->count++], arena))
            return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not an ACL entry such as %s",
                             QUOTED(entry),
                             has_permissions ? "u:ada:rw, g::r-x or d:o::-"
                                             : "u:ada or d:g:staff, with no permissions");
        text = text[size] == '#' ? strchrnul(text, '\n') : text + size;
    }
    return request->count > 0 ? 0 : error_set(err, CAIRN_INVALID_ARGUMENT, "the ACL is empty");
}
