/* The page's data, as server/web/api.js describes it. Every name in it has come from the service,
 * for the visit's user. */
#include "proto/message.h"
#include "server/http/figures.h"
#include "server/http/inquiry.h"
#include "server/json/message_json.h"

#define DIRECTORY_PAGE_ENTRIES 500
#define MAX_USAGE_PATH_BYTES MIB /* Of a page's subdirectories together. */

#define OPERATION(name) PB__REQUEST__OPERATION_##name

/* Releases `value`. */
static int write_json(struct visit *visit, json_t *value)
{
    CHECK(value != NULL);
    visit->type = "application/json";
    json_dumpf(value, visit->body, JSON_COMPACT | JSON_REAL_PRECISION(7));
    json_decref(value);
    return 0;
}

void api_write_error(struct visit *visit, const struct cairn_error *err)
{
    write_json(visit, json_pack("{s{ss so}}", "error", "code", code_name(err->code), "message",
                                text_json(bytes_of_string(err->message))));
}

/* The overview */

static json_t *trend_json(const struct trend *trend)
{
    json_t *samples = json_array();

    for (const struct sample *at = trend->samples; at < trend->samples + trend->count; at++)
        json_array_append_new(samples, json_pack("{so sf sf sf so so so so}", "time_ms",
                                                 number_json(at->time_ms), "reads", at->read_rate,
                                                 "writes", at->write_rate, "edits", at->edit_rate,
                                                 "read_mean_us", number_json(at->reads.mean_us),
                                                 "read_p99_us", number_json(at->reads.p99_us),
                                                 "write_mean_us", number_json(at->writes.mean_us),
                                                 "write_p99_us", number_json(at->writes.p99_us)));
    return samples;
}

static json_t *checkpoints_json(const struct figures *figures)
{
    json_t *images = json_array();

    for (size_t i = 0; i < COUNT_OF(figures->images); i++) {
        const struct image_header *image = &figures->images[i];
        if (image->mark.position.txid != 0)
            json_array_append_new(images, json_pack("{so so so}", "txid",
                                                    number_json(image->mark.position.txid),
                                                    "time_ms", number_json(image->time_ms), "bytes",
                                                    number_json(image->file_bytes)));
    }
    return json_pack("{so so sb sb}", "images", images, "unimaged_bytes",
                     number_json(figures->vitals.unimaged_bytes), "is_running",
                     figures->is_checkpointing, "is_overdue",
                     figures->vitals.checkpoint_is_overdue);
}

static json_t *operations_json(const struct meter *meter)
{
    json_t *operations = json_array();

    for (size_t i = 0; i < method_count; i++) {
        const struct operation_meter *operation = &meter->operations[i];
        struct pace pace = pace_of(&operation->latencies);
        uint64_t count = 0;

        for (size_t code = 0; code < METER_CODES; code++)
            count += operation->results[code];
        if (count > 0)
            json_array_append_new(operations,
                                  json_pack("{ss so so so so}", "name", operation_label(i), "count",
                                            number_json(count), "errors",
                                            number_json(count - operation->results[CAIRN_OK]),
                                            "mean_us", number_json(pace.mean_us), "p99_us",
                                            number_json(pace.p99_us)));
    }
    return operations;
}

static json_t *users_json(const struct figures *figures)
{
    json_t *users = figures->is_superuser ? json_array() : json_null();

    for (size_t i = 0; i < figures->user_count; i++) {
        const struct user_rate *user = &figures->users[i];
        json_array_append_new(users,
                              json_pack("{so sf}", "name", text_json(bytes_of_string(user->name)),
                                        "rate", user->reads + user->writes));
    }
    return users;
}

static json_t *figures_json(const struct figures *figures)
{
    const struct totals *totals = &figures->totals;
    const struct disk_space *disk = &figures->vitals.disk;
    const Pb__Failovers *history = &figures->failovers;
    json_t *object = json_object();

    json_object_set_new(object, "now_ms", number_json(figures->now_ms));
    json_object_set_new(object, "totals",
                        json_pack("{so so so}", "files", number_json(totals->files), "directories",
                                  number_json(totals->directories), "bytes",
                                  number_json(totals->bytes)));
    json_object_set_new(object, "disk",
                        disk->total_bytes == UINT64_MAX
                            ? json_null()
                            : json_pack("{so so}", "free_bytes", number_json(disk->free_bytes),
                                        "total_bytes", number_json(disk->total_bytes)));
    json_object_set_new(object, "last_failover_ms",
                        number_json(history->n_failovers > 0
                                        ? history->failovers[history->n_failovers - 1]->time_ms
                                        : 0));
    json_object_set_new(object, "datanodes", message_json(&figures->datanodes->base));
    json_object_set_new(object, "trend", trend_json(&figures->trend));
    json_object_set_new(object, "checkpoints", checkpoints_json(figures));
    json_object_set_new(object, "operations", operations_json(&figures->meter));
    json_object_set_new(object, "users", users_json(figures));
    return object;
}

int api_overview(struct visit *visit, struct cairn_error *err)
{
    Pb__StatusRequest request = PB__STATUS_REQUEST__INIT;
    const struct figures *figures;
    Pb__Reply *reply;

    TRY(figures_take(visit, &figures, err));
    TRY(inquire(visit, OPERATION(STATUS), &request.base, &reply, err));

    json_t *overview = figures_json(figures);
    json_object_set_new(overview, "cluster", json_string(visit->config->name));
    json_object_set_new(overview, "user", text_json(bytes_of_string(visit->user)));
    json_object_set_new(overview, "status", message_json(&reply->status->base));
    json_object_set_new(overview, "unready", json_pack("s?", probe_objection(reply->status)));
    return write_json(visit, overview);
}

/* Lists */

int api_failovers(struct visit *visit, struct cairn_error *err)
{
    Pb__HistoryRequest request = PB__HISTORY_REQUEST__INIT;
    Pb__Reply *reply;

    TRY(inquire(visit, OPERATION(HISTORY), &request.base, &reply, err));

    json_t *history = message_json(&reply->failovers->base);
    for (size_t i = 0; i < reply->failovers->n_failovers; i++)
        json_object_set_new(json_array_get(json_object_get(history, "failovers"), i), "reason",
                            json_string(cause_text(reply->failovers->failovers[i]->cause).words));
    return write_json(visit, history);
}

int api_subscriptions(struct visit *visit, struct cairn_error *err)
{
    Pb__ListSubscriptionsRequest request = PB__LIST_SUBSCRIPTIONS_REQUEST__INIT;
    Pb__Reply *reply;

    TRY(inquire(visit, OPERATION(LIST_SUBSCRIPTIONS), &request.base, &reply, err));
    return write_json(visit, message_json(&reply->subscriptions->base));
}

int api_datanodes(struct visit *visit, struct cairn_error *err)
{
    Pb__ListDatanodesRequest request = PB__LIST_DATANODES_REQUEST__INIT;
    Pb__Reply *reply;

    TRY(inquire(visit, OPERATION(LIST_DATANODES), &request.base, &reply, err));
    return write_json(visit, message_json(&reply->datanodes->base));
}

/* A directory */

/* Requests for totals, and the objects that they are for. */
struct weighing {
    Pb__Request requests[DIRECTORY_PAGE_ENTRIES + 1];
    Pb__Reply *replies[DIRECTORY_PAGE_ENTRIES + 1];
    json_t *objects[DIRECTORY_PAGE_ENTRIES + 1];
    size_t count;
};

static void add_to_weighing(struct weighing *weighing, json_t *object, struct bytes directory,
                            struct bytes name, struct arena *arena)
{
    Pb__UsageRequest *usage = ARENA_NEW(arena, Pb__UsageRequest);
    uint8_t *path = arena_alloc(arena, directory.size + 1 + name.size);
    uint8_t *end = bytes_copy(path, directory);

    if (name.size > 0 && end[-1] != '/')
        *end++ = '/';
    end = bytes_copy(end, name);
    pb__usage_request__init(usage);
    usage->path = to_pb(bytes_of(path, (size_t)(end - path)));
    weighing->objects[weighing->count] = object;
    weighing->requests[weighing->count++] = request_of(OPERATION(USAGE), &usage->base);
}

/* Gives totals to the subdirectories and, last as it may take longest, to the directory. One that
 * the user may not measure, or for which there is no time, goes without. */
static int add_totals(struct visit *visit, struct bytes path, const Pb__Listing *listing,
                      json_t *directory, struct cairn_error *err)
{
    struct weighing *weighing = ARENA_NEW(&visit->arena, struct weighing);
    json_t *entries = json_object_get(directory, "entries");

    weighing->count = 0;
    for (size_t i = 0; i < listing->n_entries; i++)
        if (listing->entries[i]->type == PB__INODE_TYPE__DIRECTORY)
            add_to_weighing(weighing, json_array_get(entries, i), path,
                            from_pb(listing->entries[i]->name), &visit->arena);
    add_to_weighing(weighing, directory, path, bytes_of(NULL, 0), &visit->arena);
    TRY(inquire_all(visit, weighing->requests, weighing->count, weighing->replies, err));
    for (size_t i = 0; i < weighing->count; i++) {
        const Pb__Reply *reply = weighing->replies[i];
        if (reply != NULL && reply->result_case == PB__REPLY__RESULT_TOTALS)
            json_object_set_new(weighing->objects[i], "totals", message_json(&reply->totals->base));
    }
    return 0;
}

int api_directory(struct visit *visit, struct cairn_error *err)
{
    Pb__ListRequest request = PB__LIST_REQUEST__INIT;
    struct bytes path = visit_argument(visit, "path");
    Pb__Reply *reply;

    request.path = to_pb(path);
    request.start_after = to_pb(visit_argument(visit, "after"));
    request.limit =
        (uint32_t)MIN(DIRECTORY_PAGE_ENTRIES, 1 + MAX_USAGE_PATH_BYTES / (1 + path.size));
    TRY(inquire(visit, OPERATION(LIST), &request.base, &reply, err));

    json_t *directory = message_json(&reply->listing->base);
    if (add_totals(visit, path, reply->listing, directory, err) == 0)
        return write_json(visit, directory);
    json_decref(directory);
    return (int)err->code;
}
