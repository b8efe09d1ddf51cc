/* `cairn fs getfacl` and `setfacl`. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/cairn/commands.h"
#include "tools/cairn/formats/acl_text.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/cairn/fs/changes.h"
#include "tools/cairn/fs/fs.h"
#include "tools/common/output.h"

enum {
    OPTION_SET = 1
};

static uint32_t effective_permissions(const struct cairn_acl *acl,
                                      const struct cairn_acl_entry *entry)
{
    if (entry->type != CAIRN_ACL_GROUP && *entry->name == '\0')
        return entry->permissions;
    for (const struct cairn_acl_entry *mask = acl->entries; mask < acl->entries + acl->count;
         mask++)
        if (mask->type == CAIRN_ACL_MASK && mask->is_default == entry->is_default)
            return entry->permissions & mask->permissions;
    return entry->permissions;
}

static bool is_shown(const struct invocation *invocation, const struct cairn_acl_entry *entry)
{
    return invocation_has(invocation, entry->is_default ? 'd' : 'a') ||
           !invocation_has(invocation, entry->is_default ? 'a' : 'd');
}

static void print_acl_json(const struct invocation *invocation, const char *path,
                           const struct cairn_acl *acl)
{
    json_t *entries = json_array();

    for (const struct cairn_acl_entry *entry = acl->entries; entry < acl->entries + acl->count;
         entry++) {
        if (!is_shown(invocation, entry))
            continue;
        json_t *object = acl_entry_json(entry);

        json_object_set_new(object, "effective",
                            json_string(acl_text_permissions(effective_permissions(acl, entry))));
        json_array_append_new(entries, object);
    }
    output_json(json_pack("{ss ss ss so so}", "path", path, "owner", acl->owner, "group",
                          acl->group, "mode", json_sprintf("%04o", acl->mode), "entries", entries));
}

static void print_header(const char *path, const struct cairn_acl *acl)
{
    escapes_print_comment(stdout, "file", path);
    escapes_print_comment(stdout, "owner", acl->owner);
    escapes_print_comment(stdout, "group", acl->group);
    if ((acl->mode & ~ACCESSPERMS) != 0)
        printf("# flags: %c%c%c\n", acl->mode & S_ISUID ? 's' : '-',
               acl->mode & S_ISGID ? 's' : '-', acl->mode & S_ISVTX ? 't' : '-');
}

static void print_acl(const struct invocation *invocation, const char *path,
                      const struct cairn_acl *acl)
{
    bool only_default = invocation_has(invocation, 'd') && !invocation_has(invocation, 'a');

    if (!invocation_has(invocation, 'c'))
        print_header(path, acl);
    for (const struct cairn_acl_entry *entry = acl->entries; entry < acl->entries + acl->count;
         entry++) {
        if (!is_shown(invocation, entry))
            continue;
        fputs(entry->is_default && !only_default ? "default:" : "", stdout);
        acl_text_print(stdout, entry);
        uint32_t effective = effective_permissions(acl, entry);
        if (effective != entry->permissions)
            printf("\t#effective:%s", acl_text_permissions(effective));
        putchar('\n');
    }
    putchar('\n');
}

static int show_acl(struct invocation *invocation, const char *path, const void *unused,
                    struct cairn_error *err)
{
    struct cairn_acl *acl = NULL;

    (void)unused;
    TRY(cairn_get_acl(invocation->client, &(struct cairn_get_acl_request){path}, &acl, err));
    if (invocation->options.json)
        print_acl_json(invocation, path, acl);
    else
        print_acl(invocation, path, acl);
    cairn_free(acl);
    return 0;
}

static int run_getfacl(struct invocation *invocation)
{
    return walk_operands(invocation, show_acl, NULL);
}

const struct command getfacl_command = {
    .name = "getfacl",
    .summary = "Show access control lists",
    .example = "cairn fs getfacl /data/reports",
    .options = OPTIONS({"access", 'a', NULL, 0, "Only the access ACL", 0},
                       {"default", 'd', NULL, 0, "Only the default ACL", 0},
                       {"omit-header", 'c', NULL, 0, "No comments with the path and owners", 0},
                       {"recursive", 'R', NULL, 0, "Show all that is below too", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_getfacl,
};

/* What the options ask for, in their order. The requests have no paths. */
struct acl_edits {
    struct cairn_set_acl_request *requests;
    size_t count;
    bool all_default;
    bool is_recursive;
};

/* Settles X and -d. With -R, default entries are not for the files. False if nothing is left. */
static bool fit_to_inode(struct cairn_set_acl_request *request, const struct acl_edits *edits,
                         const struct cairn_inode *inode, struct arena *arena)
{
    bool is_directory = inode->type == CAIRN_DIRECTORY;
    uint32_t search = is_directory || (inode->mode & 0111) != 0 ? 01 : 0;
    struct cairn_acl_entry *kept = arena_alloc(arena, request->count * sizeof *kept);
    size_t given = request->count;

    request->count = 0;
    for (size_t i = 0; i < given; i++) {
        struct cairn_acl_entry entry = request->entries[i];
        entry.is_default |= edits->all_default;
        if ((entry.permissions & ACL_CONDITIONAL_X) != 0)
            entry.permissions = (entry.permissions & ~ACL_CONDITIONAL_X) | search;
        if (!entry.is_default || is_directory || !edits->is_recursive)
            kept[request->count++] = entry;
    }
    request->entries = kept;
    return request->count > 0 || given == 0;
}

static void edit_acl(struct changes *changes, const struct visit *visit, const void *context)
{
    const struct acl_edits *edits = context;
    struct cairn *client = changes_client(changes);
    struct arena arena = {0};
    size_t count = 0;

    if (visit->depth > 0 && visit->inode->type == CAIRN_SYMLINK)
        return;
    struct cairn_step *steps = arena_alloc(&arena, edits->count * sizeof *steps);
    for (size_t i = 0; i < edits->count; i++) {
        steps[count] = (struct cairn_step){CAIRN_STEP_SET_ACL, .set_acl = edits->requests[i]};
        steps[count].set_acl.path = visit->path;
        count += fit_to_inode(&steps[count].set_acl, edits, visit->inode, &arena);
    }
    if (count == 1)
        cairn_set_acl_async(client, &steps[0].set_acl, changes_begin(changes, visit->path),
                            changes_end);
    else if (count > 1)
        cairn_transact_async(client, &(struct cairn_transact_request){steps, count},
                             changes_begin(changes, visit->path), changes_end);
    arena_free(&arena);
}

static int parse_edits(const struct invocation *invocation, struct acl_edits *edits,
                       struct arena *arena, struct cairn_error *err)
{
    static const enum cairn_acl_action actions[OPTION_KEY_LIMIT] = {
        [OPTION_SET] = CAIRN_ACL_REPLACE, ['m'] = CAIRN_ACL_MODIFY,     ['x'] = CAIRN_ACL_REMOVE,
        ['k'] = CAIRN_ACL_REMOVE_DEFAULT, ['b'] = CAIRN_ACL_REMOVE_ALL,
    };

    edits->requests = arena_alloc(arena, invocation->sequence_count * sizeof *edits->requests);
    for (size_t i = 0; i < invocation->sequence_count; i++) {
        const struct given_option *given = &invocation->sequence[i];
        struct cairn_set_acl_request request = {.action = actions[given->key]};
        if (request.action == 0)
            continue;
        if (given->key != 'k' && given->key != 'b')
            TRY(acl_text_parse(given->text, &request, arena, err));
        edits->requests[edits->count++] = request;
    }
    if (edits->count == 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "give one of -m, -x, -b, -k and --set");
    return 0;
}

static int run_setfacl(struct invocation *invocation)
{
    struct acl_edits edits = {.all_default = invocation_has(invocation, 'd'),
                              .is_recursive = invocation_has(invocation, 'R')};
    struct arena arena = {0};
    struct cairn_error err;
    int status = parse_edits(invocation, &edits, &arena, &err) == 0
                     ? changes_run(invocation, edit_acl, &edits)
                     : report(EXIT_USAGE, "%s", err.message);

    arena_free(&arena);
    return status;
}

const struct command setfacl_command = {
    .name = "setfacl",
    .summary = "Change access control lists",
    .details = "ACL is what getfacl prints, or entries with commas: u:NAME:rwx, g:NAME:r-x, m::rx, "
               "o::-. Without a NAME an entry is for the owner or the owning group, and after d: "
               "it is for the default ACL. X is x for a directory, or for what is executable "
               "already. Several options take effect together, in their order.",
    .example = "cairn fs setfacl -R -m u:ada:rX,d:u:ada:rX /data/reports",
    .options = OPTIONS({"modify", 'm', "ACL", 0, "Add these entries, or change them", 0},
                       {"remove", 'x', "ACL", 0, "Remove these, given without permissions", 0},
                       {"set", OPTION_SET, "ACL", 0, "Replace the ACL", 0},
                       {"remove-all", 'b', NULL, 0, "Leave only the mode", 0},
                       {"remove-default", 'k', NULL, 0, "Remove the default ACL", 0},
                       {"default", 'd', NULL, 0, "All entries are for the default ACL", 0},
                       {"recursive", 'R', NULL, 0, "Change all that is below too", 0}),
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .kinds = {.rest = OPERAND_PATHS},
    .run = run_setfacl,
};
