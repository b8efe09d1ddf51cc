#include "server/webhdfs/homes.h"

#include "files.pb-c.h"
#include "server/webhdfs/answers.h"
#include "server/webhdfs/requests.h"

#define HOMES "/user"
#define TRASH "/.Trash"
#define MAX_HOMES 10000

static json_t *path_json(struct bytes user, const char *rest)
{
    return format_json(HOMES "/%.*s%s", PB_TEXT(to_pb(user)), rest);
}

json_t *show_home(struct exchange *exchange, const void *unused)
{
    (void)unused;
    return json_pack("{so}", "Path", path_json(exchange->origin.user, ""));
}

json_t *show_trash_root(struct exchange *exchange, const void *unused)
{
    (void)unused;
    return json_pack("{so}", "Path", path_json(exchange->origin.user, TRASH));
}

static void add_trash(struct exchange *exchange, struct bytes user, json_t *roots)
{
    json_t *path = path_json(user, TRASH);
    const Hadoop__StatusResponse *found = exchange_call(
        exchange, "getFileInfo", ask_for_path(exchange, bytes_of_string(json_string_value(path))));
    const Hadoop__FileStatus *status = found != NULL ? found->status : NULL;

    /* clang-format off */
    if (status != NULL)
        json_array_append_new(roots, json_pack("{sI si sI so sb sI sI so sO so}",
            "access_time", (json_int_t)status->atime_ms,
            "block_replication", (int)status->replication,
            "blocksize", (json_int_t)status->block_size,
            "group", pb_json(status->group),
            "isdir", status->type == HADOOP__FILE_STATUS__TYPE__DIRECTORY,
            "length", (json_int_t)status->length,
            "modification_time", (json_int_t)status->mtime_ms,
            "owner", pb_json(status->owner),
            "path", path,
            "permission", mode_json(status->permission)));
    /* clang-format on */
    json_decref(path);
}

static void add_every_trash(struct exchange *exchange, json_t *roots)
{
    struct bytes last = {0};
    size_t count = 0;

    for (bool has_more = true; has_more;) {
        const Hadoop__GetListingResponse *found = exchange_call(
            exchange, "getListing", ask_for_page(exchange, bytes_of_string(HOMES), last));
        const Hadoop__Listing *page = found != NULL ? found->listing : NULL;

        if (page == NULL)
            return;
        count += page->n_entries;
        if (count + page->remaining > MAX_HOMES)
            exchange_throw(exchange, IO_EXCEPTION, HOMES " has over %d entries", MAX_HOMES);
        for (size_t i = 0; i < page->n_entries; i++) {
            last = from_pb(page->entries[i]->name);
            if (page->entries[i]->type == HADOOP__FILE_STATUS__TYPE__DIRECTORY)
                add_trash(exchange, last, roots);
        }
        has_more = page->n_entries > 0 && page->remaining > 0;
    }
}

json_t *show_trash_roots(struct exchange *exchange, const void *unused)
{
    json_t *roots = json_array();

    (void)unused;
    if (query_boolean(&exchange->query, "allusers", false))
        add_every_trash(exchange, roots);
    else
        add_trash(exchange, exchange->origin.user, roots);
    json_t *json = json_pack("{sO}", "Paths", json_array_size(roots) > 0 ? roots : json_null());
    json_decref(roots);
    return json;
}
