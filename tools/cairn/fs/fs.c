#include "tools/cairn/fs/fs.h"

#include <sys/stat.h>

#include "base/text.h"
#include "tools/cairn/formats/inode_json.h"
#include "tools/cairn/formats/mode.h"
#include "tools/common/output.h"

#define PAGE_ENTRIES 10000

bool fs_ends_in_slash(const char *path)
{
    return *path != '\0' && path[strlen(path) - 1] == '/';
}

const char *fs_join(struct buffer *path, const char *directory, struct bytes name)
{
    path->size = 0;
    buffer_append_string(path, directory);
    if (!fs_ends_in_slash(directory))
        buffer_append_string(path, "/");
    buffer_append(path, name);
    return buffer_string(path);
}

int fs_stat(const struct invocation *invocation, const char *path, struct cairn_inode **inode,
            struct cairn_error *err)
{
    return cairn_stat(invocation->client, &(struct cairn_stat_request){.path = path}, inode, err);
}

int fs_type(const struct invocation *invocation, const char *path, enum cairn_inode_type *type,
            struct cairn_error *err)
{
    struct cairn_inode *inode = NULL;

    TRY(fs_stat(invocation, path, &inode, err));
    *type = inode->type;
    cairn_free(inode);
    return 0;
}

static const char *keep_string(struct arena *arena, const char *text)
{
    return *text == '\0' ? "" : (const char *)arena_copy(arena, bytes_of_string(text)).data;
}

struct cairn_inode fs_keep_inode(struct arena *arena, const struct cairn_inode *inode)
{
    struct cairn_inode kept = *inode;

    kept.name = keep_string(arena, inode->name);
    kept.owner = keep_string(arena, inode->owner);
    kept.group = keep_string(arena, inode->group);
    kept.content = keep_string(arena, inode->content);
    kept.target = keep_string(arena, inode->target);
    return kept;
}

int fs_list(struct cairn *client, const char *directory, void *context, page_fn *on_page,
            struct cairn_error *err)
{
    struct cairn_list_request request = {.path = directory, .limit = PAGE_ENTRIES};
    struct cairn_listing *page = NULL;

    for (;;) {
        struct cairn_listing *last_page = page; /* It holds request.start_after. */
        int rc = cairn_list(client, &request, &page, err);
        cairn_free(last_page);
        TRY(rc);
        if (!on_page(context, directory, page) || !page->more)
            break;
        request.start_after = page->entries[page->count - 1].name;
    }
    cairn_free(page);
    return 0;
}

int fs_for_each_source(struct invocation *invocation, struct pipeline pipeline)
{
    struct destination destination = {.path = invocation_take_last(invocation)};
    enum cairn_inode_type type = CAIRN_FILE;
    struct cairn_error err;

    if (invocation_has(invocation, 'T')) {
        if (invocation->operand_count > 1)
            return report(EXIT_USAGE, "-T takes exactly two paths");
    } else if (fs_type(invocation, destination.path, &type, &err) != 0 &&
               err.code != CAIRN_NOT_FOUND) {
        return report_error(&err);
    }
    destination.is_directory = type == CAIRN_DIRECTORY;
    if (invocation->operand_count > 1 && !destination.is_directory)
        return report(EXIT_REFUSED, "%s is not a directory, so it cannot take several entries",
                      QUOTED_STRING(destination.path));
    return pipeline_run(invocation, pipeline, &destination);
}

static struct bytes last_name(const char *path)
{
    const char *end = strchr(path, '\0');

    while (end > path && end[-1] == '/')
        end--;
    const char *start = end;
    while (start > path && start[-1] != '/')
        start--;
    return bytes_of(start, (size_t)(end - start));
}

const char *fs_destination_of(const struct destination *destination, const char *source,
                              struct buffer *storage)
{
    return destination->is_directory ? fs_join(storage, destination->path, last_name(source))
                                     : destination->path;
}

mode_t fs_umask(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return mask;
}

int fs_change_mode(const char *change, bool is_directory, uint32_t *mode, struct cairn_error *err)
{
    if (mode_apply(change, is_directory, fs_umask(), mode))
        return 0;
    return error_set(err, CAIRN_INVALID_ARGUMENT,
                     "%s is not a mode; write one such as 750 or u+x,go=r", QUOTED_STRING(change));
}

void fs_print_written(const struct invocation *invocation, const char *path,
                      const struct cairn_written *written)
{
    if (invocation->options.json)
        output_json(json_pack("{ss so so so*}", "path", path, "id", output_count(written->inode_id),
                              "txid", output_count(written->txid), "is_pending",
                              written->is_pending ? json_true() : NULL));
    else if (written->is_pending)
        (void)report(EXIT_REFUSED,
                     "%s stays open until its DataNodes have finished with its last block",
                     QUOTED_STRING(path));
}

int fs_finish_write(const struct invocation *invocation, const char *path, int rc,
                    const struct cairn_written *written)
{
    if (rc == 0)
        fs_print_written(invocation, path, written);
    return rc;
}

void fs_print_name(const struct invocation *invocation, const char *path,
                   const struct cairn_inode *inode, bool with_target)
{
    output_name(*inode->name != '\0' ? inode->name : path, invocation->to_terminal);
    if (with_target && inode->type == CAIRN_SYMLINK) {
        fputs(" -> ", stdout);
        output_name(inode->target, invocation->to_terminal);
    }
    putchar('\n');
}

void fs_print_inode_json(const char *path, const struct cairn_inode *inode)
{
    struct buffer line = {0};

    inode_json(&line, path, inode, true);
    buffer_append_string(&line, "\n");
    fwrite(line.data, 1, line.size, stdout);
    buffer_free(&line);
}
