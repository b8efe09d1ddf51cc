#include "tools/bench/hadoop_steps.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "blocks.pb-c.h"
#include "files.pb-c.h"
#include "tools/bench/hadoop_client.h"
#include "tools/bench/schedule.h"

#define DEFAULT_TIMEOUT_MS 60000
#define FILE_ID_FIELD 13

struct flight {
    struct listener *listener; /* NULL while it is free. */
    enum step_kind kind;
    bool is_completing;
    uint32_t call_id; /* Its index, modulo MAX_HADOOP_DEPTH. */
    char path[TREE_PATH_SIZE];
};

struct hadoop_steps {
    struct hadoop_client client;
    char holder[UUID_STR_LEN];
    struct cairn_error failure; /* Of the connection. */
    struct flight *free[MAX_HADOOP_DEPTH];
    size_t free_count;
    struct flight flights[MAX_HADOOP_DEPTH];
};

/* Calls */

static void put(struct hadoop_steps *steps, struct flight *flight, const char *method,
                const void *request)
{
    flight->call_id = (flight->call_id + MAX_HADOOP_DEPTH) & INT32_MAX;
    if (steps->failure.code == CAIRN_OK)
        hadoop_client_put(&steps->client, (int32_t)flight->call_id, method, request);
}

static Hadoop__Permission permission_of(uint32_t mode)
{
    Hadoop__Permission permission = HADOOP__PERMISSION__INIT;

    permission.mode = mode;
    return permission;
}

static void put_create(struct hadoop_steps *steps, struct flight *flight, const struct step *step)
{
    Hadoop__CreateRequest request = HADOOP__CREATE_REQUEST__INIT;
    Hadoop__Permission permission = permission_of(0644);

    request.path = string_to_pb(flight->path);
    request.masked = &permission;
    request.client = string_to_pb(steps->holder);
    request.flags = HADOOP__CREATE_REQUEST__FLAG__CREATE |
                    (step->create.overwrite ? HADOOP__CREATE_REQUEST__FLAG__OVERWRITE : 0);
    request.parents = true;
    request.replication = 3;
    request.block_size = 128 * MIB;
    put(steps, flight, "create", &request);
}

static void put_complete(struct hadoop_steps *steps, struct flight *flight, uint64_t file_id)
{
    Hadoop__CompleteRequest request = HADOOP__COMPLETE_REQUEST__INIT;

    request.path = string_to_pb(flight->path);
    request.client = string_to_pb(steps->holder);
    request.has_file_id = true;
    request.file_id = file_id;
    flight->is_completing = true;
    put(steps, flight, "complete", &request);
}

static void put_mkdir(struct hadoop_steps *steps, struct flight *flight)
{
    Hadoop__MkdirsRequest request = HADOOP__MKDIRS_REQUEST__INIT;
    Hadoop__Permission permission = permission_of(0755);

    request.path = string_to_pb(flight->path);
    request.masked = &permission;
    request.parents = true;
    put(steps, flight, "mkdirs", &request);
}

static void put_mode(struct hadoop_steps *steps, struct flight *flight, uint32_t mode)
{
    Hadoop__SetPermissionRequest request = HADOOP__SET_PERMISSION_REQUEST__INIT;
    Hadoop__Permission permission = permission_of(mode);

    request.path = string_to_pb(flight->path);
    request.permission = &permission;
    put(steps, flight, "setPermission", &request);
}

static void put_step(struct hadoop_steps *steps, struct flight *flight, const struct step *step)
{
    Hadoop__PathRequest stat = HADOOP__PATH_REQUEST__INIT;
    Hadoop__GetListingRequest list = HADOOP__GET_LISTING_REQUEST__INIT;
    Hadoop__RenameRequest rename = HADOOP__RENAME_REQUEST__INIT;
    Hadoop__DeleteRequest delete = HADOOP__DELETE_REQUEST__INIT;

    stat.path = list.path = rename.source = delete.path = string_to_pb(flight->path);
    switch (step->kind) {
    case STEP_create:
        put_create(steps, flight, step);
        break;
    case STEP_mkdir:
        put_mkdir(steps, flight);
        break;
    case STEP_set_attributes:
        put_mode(steps, flight, step->set_attributes.attributes.mode);
        break;
    case STEP_stat:
        put(steps, flight, "getFileInfo", &stat);
        break;
    case STEP_list:
        put(steps, flight, "getListing", &list);
        break;
    case STEP_rename:
        rename.destination = string_to_pb(step->other);
        put(steps, flight, "rename", &rename);
        break;
    default:
        CHECK(step->kind == STEP_delete);
        delete.recursive = step->delete.recursive;
        put(steps, flight, "delete", &delete);
    }
}

void hadoop_steps_start(struct hadoop_steps *steps, const struct step *step,
                        struct listener *listener)
{
    CHECK(steps->free_count > 0);
    struct flight *flight = steps->free[--steps->free_count];

    flight->listener = listener;
    flight->kind = step->kind;
    flight->is_completing = false;
    (void)stpcpy(flight->path, step->path);
    put_step(steps, flight, step);
}

/* Replies */

static void land(struct hadoop_steps *steps, struct flight *flight, const struct cairn_error *err,
                 const struct answer *answer)
{
    struct listener *listener = flight->listener;

    flight->listener = NULL;
    steps->free[steps->free_count++] = flight;
    listener->on_answer(listener, err, answer);
}

static int describe_exception(const Hadoop__ReplyHeader *header, struct cairn_error *err)
{
    static const struct {
        const char *class;
        enum cairn_code code;
    } codes[] = {{"org.apache.hadoop.fs.FileAlreadyExistsException", CAIRN_EXISTS},
                 {"org.apache.hadoop.ipc.StandbyException", CAIRN_NOT_ACTIVE}};
    struct bytes message = from_pb(header->message);
    enum cairn_code code = CAIRN_WRONG_STATE;

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (bytes_equal(from_pb(header->exception), bytes_of_string(codes[i].class)))
            code = codes[i].code;
    /* A NameNode's stack follows the first line. */
    const uint8_t *line_end = message.size > 0 ? memchr(message.data, '\n', message.size) : NULL;
    if (line_end != NULL)
        message.size = (size_t)(line_end - message.data);
    return error_set(err, code, "%s: %s", QUOTED(from_pb(header->exception)), QUOTED(message));
}

/* A response has one field: true, a status or a listing. That of setPermission has none. */
static int read_reply(const struct flight *flight, const struct hadoop_reply *reply,
                      struct answer *answer, struct cairn_error *err)
{
    struct reader response = reader_of(reply->response);
    struct packed_field result;
    struct packed_field field;

    if (reply->header->status != HADOOP__STATUS__STATUS_OK)
        return describe_exception(reply->header, err);
    if (flight->kind == STEP_set_attributes)
        return 0;
    if (!take_packed_field(&response, &result) || result.value + result.bytes.size == 0)
        return error_set(err, CAIRN_NOT_FOUND, "the answer for %s is false, or nothing",
                         QUOTED_STRING(flight->path));
    for (struct reader fields = reader_of(result.bytes); take_packed_field(&fields, &field);) {
        answer->entries += flight->kind == STEP_list && field.number == 1;
        if (field.number == FILE_ID_FIELD)
            answer->inode_id = field.value;
    }
    return 0;
}

static int take_reply(struct hadoop_steps *steps)
{
    struct hadoop_reply reply;
    struct answer answer = {0};
    struct cairn_error err;

    TRY(hadoop_client_take(&steps->client, &reply, &steps->failure));
    struct flight *flight = &steps->flights[reply.header->call_id % MAX_HADOOP_DEPTH];
    if (reply.header->status == HADOOP__STATUS__STATUS_FATAL)
        return describe_exception(reply.header, &steps->failure);
    if (flight->listener == NULL || flight->call_id != reply.header->call_id)
        return error_set(&steps->failure, CAIRN_UNAVAILABLE, "a reply is to no call");
    int rc = read_reply(flight, &reply, &answer, &err);
    if (rc == 0 && flight->kind == STEP_create && !flight->is_completing)
        put_complete(steps, flight, answer.inode_id);
    else
        land(steps, flight, rc != 0 ? &err : NULL, &answer);
    return 0;
}

static bool is_idle(const struct hadoop_steps *steps)
{
    return steps->free_count == MAX_HADOOP_DEPTH;
}

void hadoop_steps_advance(struct hadoop_steps *steps)
{
    struct flight *flight = steps->flights;

    CHECK(!is_idle(steps));
    if (steps->failure.code == CAIRN_OK && take_reply(steps) == 0)
        return;
    while (flight->listener == NULL)
        flight++;
    land(steps, flight, &steps->failure, &(struct answer){0});
}

void hadoop_steps_serve_until(struct hadoop_steps *steps, uint64_t until_ns)
{
    for (uint64_t now_ns; !is_idle(steps) && (now_ns = clock_now_ns()) < until_ns;) {
        struct timespec rest = timespec_of_ns(until_ns - now_ns);

        if (steps->failure.code != CAIRN_OK ||
            hadoop_client_flush(&steps->client, &steps->failure) != 0 ||
            hadoop_client_await(&steps->client, &rest))
            hadoop_steps_advance(steps);
    }
    schedule_sleep_until(until_ns);
}

void hadoop_steps_drain(struct hadoop_steps *steps)
{
    while (!is_idle(steps))
        hadoop_steps_advance(steps);
}

struct waiter {
    struct listener listener;
    struct cairn_error *err;
};

static void note_error(struct listener *listener, const struct cairn_error *err,
                       const struct answer *answer)
{
    (void)answer;
    *CONTAINER_OF(listener, struct waiter, listener)->err =
        err != NULL ? *err : (struct cairn_error){0};
}

int hadoop_steps_run(struct hadoop_steps *steps, const struct step *step, struct cairn_error *err)
{
    struct waiter waiter = {{note_error}, err};

    hadoop_steps_start(steps, step, &waiter.listener);
    hadoop_steps_drain(steps);
    return (int)err->code;
}

static int open_at(const char *address, const char *user, uint64_t timeout_ms,
                   struct hadoop_steps **opened, struct cairn_error *err)
{
    struct hadoop_steps *steps = must_calloc(1, sizeof *steps);

    hadoop_client_init(&steps->client, user, NULL);
    uuid_unparse(steps->client.id, steps->holder);
    for (uint32_t i = 0; i < MAX_HADOOP_DEPTH; i++) {
        steps->flights[i].call_id = i;
        steps->free[steps->free_count++] = &steps->flights[i];
    }
    if (hadoop_client_connect(&steps->client, address, timeout_ms, err) != 0 ||
        hadoop_steps_run(steps, &(struct step){.kind = STEP_stat, .path = "/"}, err) != 0) {
        hadoop_steps_close(steps);
        return error_wrap(err, "%s", QUOTED_STRING(address));
    }
    *opened = steps;
    return 0;
}

static const char *user_of(const struct cairn_options *options)
{
    const struct passwd *account = getpwuid(geteuid());

    if (options->user != NULL)
        return options->user;
    return account != NULL ? account->pw_name : "";
}

int hadoop_steps_open(const char *addresses, const struct cairn_options *options,
                      struct hadoop_steps **opened, struct cairn_error *err)
{
    uint64_t timeout_ms = options->timeout_ms != 0 ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    char *list = must_strdup(addresses);
    char *rest = list;
    int rc;

    do
        rc = open_at(strsep(&rest, ","), user_of(options), timeout_ms, opened, err);
    while ((rc == CAIRN_NOT_ACTIVE || rc == CAIRN_UNAVAILABLE) && rest != NULL);
    free(list);
    return rc;
}

void hadoop_steps_close(struct hadoop_steps *steps)
{
    if (steps != NULL)
        hadoop_client_close(&steps->client);
    free(steps);
}
