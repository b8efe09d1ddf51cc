#include "server/webhdfs/access.h"

#include <stdlib.h>

#include "access.pb-c.h"
#include "base/encoding.h"
#include "base/text.h"
#include "server/webhdfs/answers.h"

/* Each list is in the order of the schema's numbers. */
static const char *const rights[] = {"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx", NULL};
static const char *const entry_types[] = {"user", "group", "mask", "other", NULL};
static const char *const spaces[] = {"user", "trusted", "security", "system", "raw", NULL};

enum encoding {
    AS_TEXT,
    AS_HEX,
    AS_BASE64
};
static const char *const encodings[] = {"TEXT", "HEX", "BASE64", NULL};

/* ACLs */

const void *ask_access(struct exchange *exchange)
{
    Hadoop__CheckAccessRequest *request = NEW_MESSAGE(exchange, check_access_request);

    (void)query_required(&exchange->query, "fsaction");
    request->path = to_pb(exchange->query.path);
    request->rights = (uint32_t)query_choice(&exchange->query, "fsaction", rights, 0);
    return request;
}

/* [default:]TYPE:[NAME]:[RIGHTS] */
static bool parse_entry(struct bytes text, bool has_rights, Hadoop__AclEntry *entry)
{
    struct bytes first = text_take_item(&text, ':');

    entry->is_default = word_is(first, "default");
    int type = word_index(entry->is_default ? text_take_item(&text, ':') : first, entry_types);
    entry->name = to_pb(text_take_item(&text, ':'));
    int bits = word_index(text, rights);

    entry->has_name = entry->name.len > 0;
    entry->type = MAX(type, 0);
    entry->permissions = (uint32_t)MAX(bits, 0);
    return type >= 0 && (has_rights ? bits >= 0 : text.size == 0);
}

static const void *acl_request(struct exchange *exchange, bool has_rights)
{
    Hadoop__AclRequest *request = NEW_MESSAGE(exchange, acl_request);
    struct bytes rest = query_required(&exchange->query, "aclspec");

    request->path = to_pb(exchange->query.path);
    request->entries = (Hadoop__AclEntry **)arena_alloc(
        &exchange->arena, count_items(rest, ',') * sizeof(Hadoop__AclEntry *));
    while (rest.size > 0 && !exchange_has_failed(exchange)) {
        Hadoop__AclEntry *entry = NEW_MESSAGE(exchange, acl_entry);
        struct bytes text = text_take_item(&rest, ',');

        request->entries[request->n_entries++] = entry;
        if (!parse_entry(text, has_rights, entry))
            query_refuse(&exchange->query, "aclspec", text,
                         has_rights ? "a list of entries like default:user:ann:r-x"
                                    : "a list of entries like default:user:ann:");
    }
    return request;
}

const void *ask_acl(struct exchange *exchange)
{
    return acl_request(exchange, true);
}

const void *ask_acl_removal(struct exchange *exchange)
{
    return acl_request(exchange, false);
}

json_t *show_acl(struct exchange *exchange, const void *response)
{
    const Hadoop__AclResponse__Status *status = ((const Hadoop__AclResponse *)response)->status;
    json_t *entries = json_array();

    (void)exchange;
    for (size_t i = 0; i < status->n_entries; i++) {
        const Hadoop__AclEntry *entry = status->entries[i];
        json_array_append_new(entries,
                              format_json("%s%s:%.*s:%s", entry->is_default ? "default:" : "",
                                          entry_types[entry->type], PB_TEXT(entry->name),
                                          rights[entry->permissions]));
    }
    return json_pack("{s{so so so so* sb}}", "AclStatus", "entries", entries, "group",
                     pb_json(status->group), "owner", pb_json(status->owner), "permission",
                     status->permission != NULL ? mode_json(status->permission) : NULL, "stickyBit",
                     status->is_sticky);
}

/* Extended attributes */

static Hadoop__Xattr *xattr_named(struct exchange *exchange, struct bytes full_name)
{
    Hadoop__Xattr *xattr = NEW_MESSAGE(exchange, xattr);
    struct bytes name = full_name;
    int space = word_index(text_take_item(&name, '.'), spaces);

    if (space < 0 || name.size == 0)
        exchange_throw(exchange, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
                       "%s is no attribute's name: that is user, trusted, security, system or raw, "
                       "then a dot and more",
                       QUOTED(full_name));
    xattr->space = MAX(space, 0);
    xattr->name = to_pb(name);
    return xattr;
}

/* "text", 0xHEX, 0sBASE64, or text alone. It ends with a NUL. */
static struct bytes decode_value(struct exchange *exchange, struct bytes text)
{
    struct bytes prefix = bytes_of(text.data, MIN(text.size, 2));
    struct buffer decoded = {0};

    if (text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"')
        return bytes_of(text.data + 1, text.size - 2);
    if (!word_is(prefix, "0x") && !word_is(prefix, "0s"))
        return text;
    if (!text_is_valid(text) || !(word_is(prefix, "0x") ? hex_decode : base64_decode)(
                                    &decoded, (const char *)text.data + 2))
        exchange_throw(exchange, IO_EXCEPTION,
                       "xattr.value is %s, but 0x starts pairs of hex digits and 0s starts base64",
                       QUOTED(text));
    struct bytes value = arena_copy(&exchange->arena, buffer_bytes(&decoded));
    buffer_free(&decoded);
    return value;
}

static Hadoop__XattrRequest *xattr_request(struct exchange *exchange)
{
    Hadoop__XattrRequest *request = NEW_MESSAGE(exchange, xattr_request);

    request->path = to_pb(exchange->query.path);
    request->xattr = xattr_named(exchange, query_required(&exchange->query, "xattr.name"));
    return request;
}

const void *ask_xattr(struct exchange *exchange)
{
    static const char *const flags[] = {"CREATE", "REPLACE", NULL};
    Hadoop__XattrRequest *request = xattr_request(exchange);
    struct bytes value = query_text(&exchange->query, "xattr.value");

    (void)query_required(&exchange->query, "flag");
    request->has_flags = true;
    request->flags = query_choices(&exchange->query, "flag", flags);
    request->xattr->has_value = value.size > 0;
    request->xattr->value = to_pb(decode_value(exchange, value));
    return request;
}

const void *ask_xattr_removal(struct exchange *exchange)
{
    return xattr_request(exchange);
}

static enum encoding encoding_of(struct exchange *exchange)
{
    (void)query_required(&exchange->query, "encoding");
    return (enum encoding)query_choice(&exchange->query, "encoding", encodings, AS_TEXT);
}

const void *ask_xattrs(struct exchange *exchange)
{
    Hadoop__XattrsRequest *request = NEW_MESSAGE(exchange, xattrs_request);
    struct bytes name;

    (void)encoding_of(exchange);
    request->path = to_pb(exchange->query.path);
    request->xattrs = (Hadoop__Xattr **)arena_alloc(&exchange->arena, exchange->query.count *
                                                                          sizeof(Hadoop__Xattr *));
    for (size_t cursor = 0; (name = query_next(&exchange->query, "xattr.name", &cursor)).size > 0;)
        request->xattrs[request->n_xattrs++] = xattr_named(exchange, name);
    return request;
}

static json_t *name_json(const Hadoop__Xattr *xattr)
{
    return format_json("%s.%.*s", spaces[xattr->space], PB_TEXT(xattr->name));
}

static json_t *value_json(struct bytes value, enum encoding encoding)
{
    if (value.size == 0)
        return json_null();
    if (encoding == AS_TEXT) {
        json_t *bare = text_json(value);
        json_t *quoted = json_sprintf("\"%s\"", json_string_value(bare));
        json_decref(bare);
        return quoted;
    }
    char *digits = encoding == AS_HEX ? hex_encode(value) : base64_encode(value);
    json_t *json = json_sprintf("%s%s", encoding == AS_HEX ? "0x" : "0s", digits);
    free(digits);
    return json;
}

json_t *show_xattrs(struct exchange *exchange, const void *response)
{
    const Hadoop__XattrsResponse *list = response;
    enum encoding encoding = encoding_of(exchange);
    json_t *xattrs = json_array();

    for (size_t i = 0; i < list->n_xattrs; i++)
        json_array_append_new(xattrs,
                              json_pack("{so so}", "name", name_json(list->xattrs[i]), "value",
                                        value_json(from_pb(list->xattrs[i]->value), encoding)));
    return json_pack("{so}", "XAttrs", xattrs);
}

/* The list is JSON inside a string. */
json_t *show_xattr_names(struct exchange *exchange, const void *response)
{
    const Hadoop__XattrsResponse *list = response;
    json_t *names = json_array();

    (void)exchange;
    for (size_t i = 0; i < list->n_xattrs; i++)
        json_array_append_new(names, name_json(list->xattrs[i]));
    char *text = json_dumps(names, JSON_COMPACT);
    json_t *json = json_pack("{ss}", "XAttrNames", text);
    free(text);
    json_decref(names);
    return json;
}
