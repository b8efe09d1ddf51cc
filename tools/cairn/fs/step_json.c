#include "tools/cairn/fs/step_json.h"

#include <jansson.h>

#include "base/encoding.h"
#include "base/text.h"
#include "tools/cairn/formats/acl_text.h"
#include "tools/cairn/formats/lease_text.h"
#include "tools/cairn/formats/mode.h"

#define REFUSE(err, ...) error_set(err, CAIRN_INVALID_ARGUMENT, __VA_ARGS__)

/* Those from FIELD_TEXT on are JSON strings. */
enum field_type {
    FIELD_FLAG,
    FIELD_NUMBER,
    FIELD_TEXT,
    FIELD_MODE,
    FIELD_LEASE,
    FIELD_ACL_ACTION,
    FIELD_ACL,
    FIELD_VALUE,
    FIELD_VALUE_BASE64,
};

struct field {
    const char *key;
    enum field_type type;
    bool is_required;
    size_t offset;          /* Into struct cairn_step, for the types that fill one member. */
    size_t presence_offset; /* Of a bool that says that it was given; 0 if there is none. */
};

struct operation {
    const char *name;
    struct cairn_step blank;
    const struct field *fields; /* In the order in which they are read. */
};

#define AT(member) .offset = offsetof(struct cairn_step, member)
#define NOTED_IN(member) .presence_offset = offsetof(struct cairn_step, member)
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members' names. */
#define REQUIRED(request, member, type) {#member, type, .is_required = true, AT(request.member)}
#define OPTIONAL(request, member, type) {#member, type, AT(request.member)}
#define PATH(request) REQUIRED(request, path, FIELD_TEXT)
#define FLAG(request, member) OPTIONAL(request, member, FIELD_FLAG)
#define ATTRIBUTES(of)                                                        \
    {"mode", FIELD_MODE, AT(of.mode), NOTED_IN(of.has_mode)},                 \
    OPTIONAL(of, owner, FIELD_TEXT), OPTIONAL(of, group, FIELD_TEXT),         \
    {"mtime_ms", FIELD_NUMBER, AT(of.mtime_ms), NOTED_IN(of.has_mtime)},      \
    {"atime_ms", FIELD_NUMBER, AT(of.atime_ms), NOTED_IN(of.has_atime)}
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct operation operations[] = {
    {"exists", {CAIRN_STEP_CONDITION, .condition.test = CAIRN_IF_EXISTS}, FIELDS(PATH(condition))},
    {"absent", {CAIRN_STEP_CONDITION, .condition.test = CAIRN_IF_ABSENT}, FIELDS(PATH(condition))},
    {"unchanged", {CAIRN_STEP_CONDITION, .condition.test = CAIRN_IF_UNCHANGED},
     FIELDS(PATH(condition), REQUIRED(condition, txid, FIELD_NUMBER))},
    {"mkdir", {.kind = CAIRN_STEP_MKDIR},
     FIELDS(PATH(mkdir), FLAG(mkdir, parents), FLAG(mkdir, exclusive),
            ATTRIBUTES(mkdir.attributes))},
    {"create", {.kind = CAIRN_STEP_CREATE},
     FIELDS(PATH(create), FLAG(create, parents), FLAG(create, overwrite),
            OPTIONAL(create, length, FIELD_NUMBER), OPTIONAL(create, content, FIELD_TEXT),
            ATTRIBUTES(create.attributes))},
    {"symlink", {CAIRN_STEP_SYMLINK, .symlink.attributes.has_umask = true},
     FIELDS(PATH(symlink), REQUIRED(symlink, target, FIELD_TEXT), FLAG(symlink, parents),
            FLAG(symlink, overwrite), ATTRIBUTES(symlink.attributes))},
    {"rename", {.kind = CAIRN_STEP_RENAME},
     FIELDS(REQUIRED(rename, source, FIELD_TEXT), REQUIRED(rename, destination, FIELD_TEXT),
            FLAG(rename, overwrite))},
    {"delete", {.kind = CAIRN_STEP_DELETE},
     FIELDS(PATH(remove), FLAG(remove, recursive), FLAG(remove, purge),
            FLAG(remove, only_directory), FLAG(remove, only_file))},
    {"undelete", {.kind = CAIRN_STEP_UNDELETE},
     FIELDS(PATH(undelete), OPTIONAL(undelete, destination, FIELD_TEXT),
            {"id", FIELD_NUMBER, AT(undelete.inode_id)})},
    {"set_attributes", {.kind = CAIRN_STEP_SET_ATTRIBUTES},
     FIELDS(PATH(set_attributes), ATTRIBUTES(set_attributes.attributes))},
    {"set_acl", {.kind = CAIRN_STEP_SET_ACL},
     FIELDS(PATH(set_acl), REQUIRED(set_acl, action, FIELD_ACL_ACTION),
            {"entries", .type = FIELD_ACL})},
    {"set_xattr", {.kind = CAIRN_STEP_SET_XATTR},
     FIELDS(PATH(set_xattr), REQUIRED(set_xattr, name, FIELD_TEXT), {"value", .type = FIELD_VALUE},
            {"value_base64", .type = FIELD_VALUE_BASE64}, FLAG(set_xattr, only_create),
            FLAG(set_xattr, only_replace))},
    {"remove_xattr", {.kind = CAIRN_STEP_REMOVE_XATTR},
     FIELDS(PATH(remove_xattr), REQUIRED(remove_xattr, name, FIELD_TEXT))},
    {"set_quota", {.kind = CAIRN_STEP_SET_QUOTA},
     FIELDS(PATH(set_quota),
            {"names", FIELD_NUMBER, AT(set_quota.quota.names), NOTED_IN(set_quota.quota.has_names)},
            {"bytes", FIELD_NUMBER, AT(set_quota.quota.bytes), NOTED_IN(set_quota.quota.has_bytes)},
            FLAG(set_quota, clear_names), FLAG(set_quota, clear_bytes))},
    {"close", {.kind = CAIRN_STEP_CLOSE_FILE},
     FIELDS({"lease", FIELD_LEASE, .is_required = true}, REQUIRED(close_file, length, FIELD_NUMBER),
            OPTIONAL(close_file, content, FIELD_TEXT))},
    {"truncate", {.kind = CAIRN_STEP_TRUNCATE},
     FIELDS(PATH(truncate), REQUIRED(truncate, length, FIELD_NUMBER),
            OPTIONAL(truncate, content, FIELD_TEXT))},
};
/* clang-format on */

/* Gathers the words that would have been right, for the refusal of one that is not. */
struct choices {
    const char *typed;
    char list[256];
};

static bool is_choice(struct choices *choices, const char *known)
{
    text_join(choices->list, sizeof choices->list, ", ", known);
    return strcmp(choices->typed, known) == 0;
}

static int refuse_choice(const struct choices *choices, const char *what, struct cairn_error *err)
{
    return REFUSE(err, "unknown %s %s; there are %s", what, QUOTED_STRING(choices->typed),
                  choices->list);
}

/* Values */

/* Tools that keep numbers as doubles write 5.0 or 1e3, which are exact below 2^53. */
static int read_number(const json_t *value, uint64_t *number, struct cairn_error *err)
{
    double real = json_number_value(value);

    if (json_is_integer(value) && real >= 0)
        *number = (uint64_t)json_integer_value(value);
    else if (json_is_real(value) && real >= 0 && real < 0x1p53 && real == (double)(uint64_t)real)
        *number = (uint64_t)real;
    else
        return REFUSE(err, "expected a whole number from 0 up, with no quotes");
    return 0;
}

static int read_acl_action(const char *text, enum cairn_acl_action *action, struct cairn_error *err)
{
    static const char *const names[] = {
        [CAIRN_ACL_REPLACE] = "replace",       [CAIRN_ACL_MODIFY] = "modify",
        [CAIRN_ACL_REMOVE] = "remove",         [CAIRN_ACL_REMOVE_DEFAULT] = "remove_default",
        [CAIRN_ACL_REMOVE_ALL] = "remove_all",
    };
    struct choices choices = {.typed = text};

    for (*action = CAIRN_ACL_REPLACE; *action < COUNT_OF(names); ++*action)
        if (is_choice(&choices, names[*action]))
            return 0;
    return refuse_choice(&choices, "action", err);
}

static int read_acl(const char *text, struct cairn_set_acl_request *request, struct arena *arena,
                    struct cairn_error *err)
{
    TRY(acl_text_parse(text, request, arena, err));
    for (size_t i = 0; i < request->count; i++)
        if ((request->entries[i].permissions & ACL_CONDITIONAL_X) != 0)
            return REFUSE(err, "X is only for setfacl; write x, or leave it out");
    return 0;
}

static int read_lease(const char *text, struct cairn_close_file_request *request,
                      struct cairn_error *err)
{
    struct lease lease;

    TRY(lease_parse(text, &lease, err));
    request->inode_id = lease.inode_id;
    request->lease_txid = lease.txid;
    return 0;
}

static int read_base64(const char *text, struct cairn_set_xattr_request *request,
                       struct arena *arena, struct cairn_error *err)
{
    struct buffer value = {0};

    if (request->value != NULL)
        return REFUSE(err, "give it or \"value\", not both");
    bool is_base64 = base64_decode(&value, text);
    request->value = arena_copy(arena, buffer_bytes(&value)).data;
    request->size = value.size;
    buffer_free(&value);
    return is_base64 ? 0 : REFUSE(err, "%s is not base64", QUOTED_STRING(text));
}

static int read_field(const struct field *field, const json_t *value, struct cairn_step *step,
                      struct arena *arena, struct cairn_error *err)
{
    void *member = (char *)step + field->offset;
    const char *text = "";

    if (json_is_string(value))
        text = (const char *)arena_copy(arena, bytes_of_string(json_string_value(value))).data;
    else if (field->type >= FIELD_TEXT && field->type != FIELD_MODE)
        return REFUSE(err, "expected a string");
    if (field->presence_offset != 0)
        *(bool *)((char *)step + field->presence_offset) = true;

    switch (field->type) {
    case FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) ? 0 : REFUSE(err, "expected true or false");
    case FIELD_NUMBER:
        return read_number(value, member, err);
    case FIELD_TEXT:
        *(const char **)member = text;
        return 0;
    case FIELD_MODE:
        if (!mode_is_octal(text) || !mode_apply(text, false, 0, member))
            return REFUSE(err, "expected octal digits in a string, such as \"0644\"");
        return 0;
    case FIELD_LEASE:
        return read_lease(text, &step->close_file, err);
    case FIELD_ACL_ACTION:
        return read_acl_action(text, member, err);
    case FIELD_ACL:
        return read_acl(text, &step->set_acl, arena, err);
    case FIELD_VALUE:
        step->set_xattr.value = text;
        step->set_xattr.size = strlen(text);
        return 0;
    case FIELD_VALUE_BASE64:
        break;
    }
    return read_base64(text, &step->set_xattr, arena, err);
}

/* Objects */

static int check_key(const struct operation *operation, const char *key, struct cairn_error *err)
{
    struct choices choices = {.typed = key};

    if (strcmp(key, "op") == 0)
        return 0;
    for (const struct field *field = operation->fields; field->key != NULL; field++)
        if (is_choice(&choices, field->key))
            return 0;
    return refuse_choice(&choices, "key", err);
}

static int read_fields(const struct operation *operation, json_t *object, struct cairn_step *step,
                       struct arena *arena, struct cairn_error *err)
{
    *step = operation->blank;
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at))
        TRY(check_key(operation, json_object_iter_key(at), err));
    for (const struct field *field = operation->fields; field->key != NULL; field++) {
        const json_t *value = json_object_get(object, field->key);
        if (value == NULL && field->is_required)
            return REFUSE(err, "\"%s\" is missing", field->key);
        if (value != NULL && read_field(field, value, step, arena, err) != 0)
            return error_wrap(err, "\"%s\"", field->key);
    }
    return 0;
}

static int read_step(json_t *object, struct cairn_step *step, struct arena *arena,
                     struct cairn_error *err)
{
    const char *name = json_string_value(json_object_get(object, "op"));
    struct choices choices = {.typed = name};

    if (name == NULL)
        return REFUSE(err, "expected an object with an \"op\", such as "
                           "{\"op\": \"mkdir\", \"path\": \"/a\"}");
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (is_choice(&choices, operations[i].name))
            return read_fields(&operations[i], object, step, arena, err) == 0
                       ? 0
                       : error_wrap(err, "%s", name);
    return refuse_choice(&choices, "op", err);
}

static void set_umask(struct cairn_attributes *attributes, uint32_t mask)
{
    attributes->has_umask = !attributes->has_mode;
    attributes->umask = mask;
}

int step_parse(struct bytes text, uint32_t mask, struct cairn_step *step, struct arena *arena,
               struct cairn_error *err)
{
    json_error_t fault;

    if (!text_is_valid(text))
        return REFUSE(err, "the line is not UTF-8 text; save the file as UTF-8");
    json_t *object = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &fault);
    if (object == NULL)
        return REFUSE(err, "expected one whole JSON object on the line; at column %d: %s",
                      fault.column, QUOTED_STRING(fault.text));
    int rc = read_step(object, step, arena, err);
    json_decref(object);
    if (rc == 0 && step->kind == CAIRN_STEP_MKDIR)
        set_umask(&step->mkdir.attributes, mask);
    if (rc == 0 && step->kind == CAIRN_STEP_CREATE)
        set_umask(&step->create.attributes, mask);
    return rc;
}
