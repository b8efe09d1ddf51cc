#include "tools/cairn/acl_text.h"

#include <ctype.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/cairn/escapes.h"

const char *acl_text_type(enum cairn_acl_type type)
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
    fprintf(out, "%s:", acl_text_type(entry->type));
    escapes_print(out, bytes_of_string(entry->name), ":,# ");
    fprintf(out, ":%s", acl_text_permissions(entry->permissions));
}

static struct bytes trim(struct bytes text)
{
    while (text.size > 0 && isspace(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size > 0 && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Consumes up to and including the next colon. Past the end, the fields are empty. */
static struct bytes take_field(struct bytes *text)
{
    const uint8_t *colon = memchr(text->data, ':', text->size);
    struct bytes field = {text->data, colon != NULL ? (size_t)(colon - text->data) : text->size};

    *text = bytes_after(*text, field.size + (colon != NULL));
    return trim(field);
}

/* Consumes a field that is `word` or its first letter. */
static bool take_word(struct bytes *text, const char *word)
{
    struct bytes rest = *text;
    struct bytes field = take_field(&rest);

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
        if (entry->type == 0 && take_word(&text, acl_text_type(type)))
            entry->type = type;
    if (entry->type == 0)
        entry->type = CAIRN_ACL_USER;

    bool is_nameless = entry->type == CAIRN_ACL_MASK || entry->type == CAIRN_ACL_OTHER;
    bool omits_name = is_nameless && memchr(text.data, ':', text.size) == NULL;
    entry->name = omits_name ? "" : keep_name(arena, take_field(&text));
    if (entry->name == NULL || (is_nameless && *entry->name != '\0'))
        return false;
    return has_permissions ? parse_permissions(trim(text), &entry->permissions) : text.size == 0;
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
        struct bytes entry = trim(bytes_of(text, size));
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
