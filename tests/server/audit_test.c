/* The audit log, as jansson reads it back once the node has stopped. */
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/audit/audit.h"
#include "server/audit/files.h"
#include "tests/server/solo.h"

#define PATIENCE_MS 60000
#define LOG_NAME "n1/audit/n1.jsonl"

/* Its thread is real, so this waits in real time. The node's clock goes on too. */
#define await(solo, condition)                                              \
    for (uint64_t deadline_ms = clock_now_ms() + PATIENCE_MS; !(condition); \
         solo_idle(solo, 1), (void)usleep(1000))                            \
        if (clock_now_ms() > deadline_ms)                                   \
    fail_msg("this never came true: %s", #condition)

static atomic_bool disk_hangs;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(audit_files_append) __real_audit_files_append, __wrap_audit_files_append;

int __wrap_audit_files_append(struct audit_files *files, struct bytes lines, size_t *written,
                              struct cairn_error *err)
{
    while (disk_hangs)
        (void)usleep(1000);
    return __real_audit_files_append(files, lines, written, err);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct solo *open_unaudited(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    disk_hangs = false;
    solo_do(solo, chmod_request(trial, "/", 0777));
    return solo;
}

static struct solo *begin_audit(struct solo *solo, enum audit_scope scope)
{
    solo->config->audit_scope = scope;
    assert_ok(service_open_audit(solo->node.service, &solo->trial->err), &solo->trial->err);
    return solo;
}

static struct solo *open_audited(struct trial *trial, enum audit_scope scope)
{
    return begin_audit(open_unaudited(trial), scope);
}

static const struct meter *meter_of_solo(const struct solo *solo)
{
    return service_meter(solo->node.service);
}

static void await_written(struct solo *solo)
{
    solo_idle(solo, 1);
    await(solo, meter_of_solo(solo)->audit_backlog_bytes == 0);
}

/* The file's lines, with a NULL after the last. */
static char **lines_of(struct trial *trial, const char *name)
{
    FILE *file = fopen(trial_path(trial, name), "re");
    struct buffer lines = {0};
    char *line = NULL;
    char *copy;

    assert_non_null(file);
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        copy = trial_format(trial, "%s", line);
        buffer_append(&lines, bytes_of((const void *)&copy, sizeof copy));
    }
    copy = NULL;
    buffer_append(&lines, bytes_of((const void *)&copy, sizeof copy));
    char **all = (char **)arena_copy(&trial->arena, buffer_bytes(&lines)).data;
    buffer_free(&lines);
    free(line);
    (void)fclose(file);
    return all;
}

static json_t *parse(const char *line)
{
    json_error_t error;
    json_t *record = json_loads(line, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);

    if (record == NULL)
        fail_msg("%s in %s", error.text, line);
    return record;
}

/* A line for each record, with those of its main fields that it has. */
static const char *story_of(struct trial *trial, const char *name)
{
    static const char *const keys[] = {"event", "user",   "operation",
                                       "path",  "result", "first_result"};
    struct buffer story = {0};

    for (char **line = lines_of(trial, name); *line != NULL; line++) {
        json_t *record = parse(*line);
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            json_t *holder =
                strcmp(keys[i], "path") == 0 ? json_object_get(record, "request") : record;
            const char *text = json_string_value(json_object_get(holder, keys[i]));
            if (text == NULL)
                continue;
            buffer_append(&story, bytes_of_string(text));
            buffer_append(&story, bytes_of_string(" "));
        }
        story.data[story.size - 1] = '\n';
        json_decref(record);
    }
    const char *text = (const char *)arena_copy(&trial->arena, buffer_bytes(&story)).data;
    buffer_free(&story);
    return text;
}

static const char *close_and_tell(struct solo *solo)
{
    solo_close(solo);
    return story_of(solo->trial, LOG_NAME);
}

/* What is recorded */

static void a_record_says_who_did_what_and_when(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    Pb__Request *create = create_request(trial, "/a", OVERWRITE);

    assert_ok(proxy_list_parse(&solo->config->proxies, "hive:*", &trial->err), &trial->err);
    caller_introduce(&solo->connection.caller, "hive", "192.0.2.7:4711");
    create->create->content = string_to_pb("s3://key:secret@bucket");
    create->create->attributes = chmod_request(trial, "", 0640)->set_attributes->attributes;
    solo->node.host.wall_ms += 42;
    const Pb__Written *written = solo_do_as(solo, "alice", create)->written;
    solo_call(solo, rename_request(trial, "/b", "/c", 0));
    solo_close(solo);

    char **lines = lines_of(trial, LOG_NAME);
    assert_string_equal(
        lines[1],
        trial_format(trial,
                     "{\"time\":\"2023-11-14T22:13:20.042Z\",\"node\":\"n1\",\"user\":\"alice\","
                     "\"proxy\":\"hive\",\"address\":\"192.0.2.7:4711\",\"operation\":\"Create\","
                     "\"request\":{\"path\":\"/a\",\"attributes\":{\"mode\":\"0640\"},"
                     "\"overwrite\":true},\"result\":\"OK\",\"txid\":%ju,\"inode\":%ju}\n",
                     (uintmax_t)written->txid, (uintmax_t)written->inode_id));
    assert_contains(lines[2], "\"user\":\"hive\",\"address\":");
    assert_contains(lines[2], "{\"source\":\"/b\",\"destination\":\"/c\"},\"result\":\"NOT_FOUND\","
                              "\"message\":\"\\\"/b\\\" does not exist");
}

static void do_a_little_of_everything(struct solo *solo)
{
    struct trial *trial = solo->trial;
    Pb__Batch *bad = batch_of(trial, stat_request(trial, "/"));

    solo_do_as(solo, "alice", mkdir_request(trial, "/a", 0));
    solo_call_as(solo, "bob", mkdir_request(trial, "/a/b", 0));
    solo_do_as(solo, "bob", stat_request(trial, "/a"));
    solo_call_as(solo, "bob", stat_request(trial, "/b"));
    solo_do_as(solo, "bob", REQUEST(trial, STATUS));
    solo_call_as(solo, "bob", REQUEST(trial, CHECKPOINT));
    solo_do(solo, REQUEST(trial, CHECKPOINT));
    bad->session = string_to_pb("no id");
    assert_int_equal(connection_send(&solo->connection, bad), CAIRN_INVALID_ARGUMENT);
}

#define BEFORE_THE_READ "start\nalice Mkdir /a OK\nbob Mkdir /a/b DENIED\n"
#define AFTER_THE_READ                                                   \
    "bob Stat /b NOT_FOUND\nbob Checkpoint DENIED\nhdfs Checkpoint OK\n" \
    "hdfs Stat / INVALID_ARGUMENT\nstop\n"

static void every_change_and_every_refusal_is_recorded(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);

    do_a_little_of_everything(solo);
    assert_string_equal(close_and_tell(solo), BEFORE_THE_READ AFTER_THE_READ);
}

static void reads_are_recorded_if_asked(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_ALL);

    do_a_little_of_everything(solo);
    assert_string_equal(close_and_tell(solo), BEFORE_THE_READ "bob Stat /a OK\n" AFTER_THE_READ);
}

static void by_default_there_is_a_log_only_with_tls(struct trial *trial)
{
    struct solo *solo = open_unaudited(trial);

    begin_audit(solo, solo->config->audit_scope);
    assert_false(path_exists(trial_path(trial, LOG_NAME)));
    strcpy(solo->config->tls_dir, "/tls");
    begin_audit(solo, solo->config->audit_scope);
    do_a_little_of_everything(solo);
    assert_string_equal(close_and_tell(solo), BEFORE_THE_READ AFTER_THE_READ);
}

static void a_watch_is_recorded_once_though_it_never_ends(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_ALL);

    assert_ok(connection_send(&solo->connection, batch_of(trial, PATH_REQUEST(trial, WATCH, "/"))),
              &trial->err);
    solo_idle(solo, 3 * FEED_IDLE_MS);
    assert_string_equal(close_and_tell(solo), "start\nhdfs Watch / OK\nstop\n");
}

static void send_and_leave(struct solo *solo, Pb__Request *request)
{
    struct connection connection;

    connection_open(&connection, &solo->node);
    assert_ok(connection_send(&connection, batch_of(solo->trial, request)), &solo->trial->err);
    solo_idle(solo, 10);
    assert_null(connection_take(&connection));
    connection_close(&connection);
}

static void a_change_is_done_only_once_it_has_committed(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    Pb__Request *checkpoint = REQUEST(trial, CHECKPOINT);

    solo->holds_syncs = true;
    send_and_leave(solo, mkdir_request(trial, "/commits", 0));
    solo->holds_syncs = false;
    solo_idle(solo, 10);
    checkpoint->checkpoint->min_txid = 1000;
    send_and_leave(solo, checkpoint);
    solo->holds_syncs = true;
    send_and_leave(solo, mkdir_request(trial, "/,\"result\":\"OK\"", 0));
    assert_string_equal(close_and_tell(solo),
                        "start\nhdfs Mkdir /commits OK\nhdfs Checkpoint OUTCOME_UNKNOWN\n"
                        "hdfs Mkdir /,\"result\":\"OK\" OUTCOME_UNKNOWN\nstop\n");
}

static void a_repeated_reply_is_not_a_second_change(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    Pb__Batch *batch = new_batch(trial, 2);

    batch->session = solo_do(solo, REQUEST(trial, OPEN_SESSION))->session->id;
    for (size_t i = 0; i < 2; i++) {
        batch_add(batch, create_request(trial, "/a", 0));
        batch->requests[i]->sequence = i + 1;
    }
    solo_send(solo, batch);
    solo_send(solo, batch);
    assert_string_equal(close_and_tell(solo),
                        "start\nhdfs OpenSession OK\nhdfs Create /a OK\nhdfs Create /a EXISTS\n"
                        "hdfs Create /a REPEAT OK\nhdfs Create /a REPEAT EXISTS\nstop\n");
}

static void each_step_of_a_transaction_is_recorded(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    Pb__Request *transaction = REQUEST(trial, TRANSACT);

    add_step(trial, transaction, mkdir_request(trial, "/a", 0));
    add_step(trial, transaction, create_request(trial, "/a/b", 0));
    uint64_t txid = solo_do(solo, transaction)->written->txid;
    solo_call(solo, transaction);
    assert_string_equal(close_and_tell(solo),
                        "start\nhdfs Mkdir /a OK\nhdfs Create /a/b OK\n"
                        "hdfs Mkdir /a ABORTED\nhdfs Create /a/b EXISTS\nstop\n");
    assert_contains(
        lines_of(trial, LOG_NAME)[2],
        trial_format(trial, "\"step\":2,\"result\":\"OK\",\"txid\":%ju}", (uintmax_t)txid));
}

static void names_stay_text(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    const char *name = "/\"}\n{\\ \x1b[2J\x7f \xc2\x9b \xe2\x80\xa8 \xd8\x9c 日本 😀";

    solo_do_as(solo, "a\"\nb", mkdir_request(trial, name, 0));
    solo_call(solo, mkdir_request(trial, "/\xff\xe6", 0));
    assert_string_equal(close_and_tell(solo),
                        trial_format(trial,
                                     "start\na\"\nb Mkdir %s OK\n"
                                     "hdfs Mkdir /\ufffd\ufffd INVALID_PATH\nstop\n",
                                     name));
    assert_contains(lines_of(trial, LOG_NAME)[1],
                    "\"/\\\"}\\u000a{\\\\ \\u001b[2J\\u007f \\u009b \\u2028 \\u061c 日本 😀\"");
}

/* Sets every field. */
static void fill(struct trial *trial, ProtobufCMessage *message) /* NOLINT(misc-no-recursion) */
{
    const ProtobufCMessageDescriptor *type = message->descriptor;

    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        uint8_t *value = (uint8_t *)message + field->offset;
        bool is_repeated = field->label == PROTOBUF_C_LABEL_REPEATED;

        if (is_repeated) {
            *(size_t *)((uint8_t *)message + field->quantifier_offset) = 1;
            value = *(uint8_t **)value = arena_alloc(&trial->arena, sizeof(ProtobufCBinaryData));
        } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
            select_field(message, field->name);
        }
        if (field->type == PROTOBUF_C_TYPE_BYTES)
            *(ProtobufCBinaryData *)value = string_to_pb("x");
        else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
            fill(trial, *(ProtobufCMessage **)value = new_message(trial, field->descriptor));
        else if (field->type == PROTOBUF_C_TYPE_UINT64)
            *(uint64_t *)value = 1;
        else
            *(uint32_t *)value = 1;
    }
}

static void every_field_of_every_request_is_shown_but_users_data(struct trial *trial)
{
    struct record_clock clock = {.node = "n1"};

    record_clock_set(&clock, 1);
    for (size_t i = 0; i < method_count; i++) {
        const ProtobufCMessageDescriptor *type = method_request_type(&methods[i]);
        Pb__Request *request = new_request(trial, methods[i].operation);
        struct buffer line = {0};

        fill(trial, *request_body(request));
        record_write(&line, &(struct record){&clock, .request = &request->base, .result = "OK"});
        json_t *record = parse((const char *)arena_copy(&trial->arena, buffer_bytes(&line)).data);
        assert_string_equal(json_string_value(json_object_get(record, "operation")),
                            strrchr(methods[i].path, '/') + 1);
        for (size_t f = 0; f < type->n_fields; f++) {
            const char *name = type->fields[f].name;
            bool is_data =
                strstr(" content value changes steps ", trial_format(trial, " %s ", name));

            assert_string_not_equal(name, "result");
            assert_int_equal(json_object_get(json_object_get(record, "request"), name) == NULL,
                             is_data);
        }
        json_decref(record);
        buffer_free(&line);
    }
}

/* Files */

static void refuse_paths(struct solo *solo, size_t count, size_t path_size)
{
    Pb__Request *request = stat_request(solo->trial, trial_repeat(solo->trial, "x", path_size));

    while (count-- > 0)
        assert_int_not_equal(reply_code(solo_call(solo, request)), CAIRN_OK);
}

static void rotation_keeps_the_newest_records_within_the_limits(struct trial *trial)
{
    struct solo *solo = open_unaudited(trial);
    const char *names[] = {LOG_NAME ".2", LOG_NAME ".1", LOG_NAME};
    const char *padding = trial_repeat(trial, "/padding", 100);
    const char *story = "";

    solo->config->audit_file_bytes = 64 * KIB;
    solo->config->audit_files = 3;
    begin_audit(solo, AUDIT_CHANGES);
    for (int i = 0; i < 400; i++)
        solo_call(solo, stat_request(trial, trial_format(trial, "%s/%d", padding, i)));
    solo_close(solo);

    assert_false(path_exists(trial_path(trial, LOG_NAME ".3")));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stat status;
        assert_int_equal(stat(trial_path(trial, names[i]), &status), 0);
        assert_in_range(status.st_size, i < 2 ? 60 * KIB : 1, 64 * KIB);
        story = trial_format(trial, "%s%s", story, story_of(trial, names[i]));
    }
    size_t line_size = strlen(trial_format(trial, "hdfs Stat %s/399 NOT_FOUND\n", padding));
    for (size_t i = 400 - strlen(story) / line_size; i < 400; i++, story += line_size)
        assert_memory_equal(story, trial_format(trial, "hdfs Stat %s/%zu NOT_FOUND\n", padding, i),
                            line_size);
    assert_string_equal(story, "stop\n");
}

static void its_thread_follows_a_file_that_is_renamed_or_emptied(struct trial *trial)
{
    struct solo *solo = open_unaudited(trial);

    solo->config->audit_rotation = ROTATION_EXTERNAL;
    solo->config->audit_file_bytes = 1;
    begin_audit(solo, AUDIT_CHANGES);
    solo_do(solo, mkdir_request(trial, "/a", 0));
    await_written(solo);
    assert_int_equal(rename(trial_path(trial, LOG_NAME), trial_path(trial, "rotated")), 0);
    solo_do(solo, mkdir_request(trial, "/b", 0));
    await_written(solo);
    assert_string_equal(story_of(trial, "rotated"), "start\nhdfs Mkdir /a OK\n");
    assert_string_equal(story_of(trial, LOG_NAME), "hdfs Mkdir /b OK\n");
    assert_int_equal(truncate(trial_path(trial, LOG_NAME), 0), 0);
    solo_do(solo, mkdir_request(trial, "/c", 0));
    assert_string_equal(close_and_tell(solo), "hdfs Mkdir /c OK\nstop\n");
}

static void half_a_line_from_a_crash_does_not_spoil_the_next(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);

    solo_restart(solo);
    assert_int_equal(truncate(trial_path(trial, LOG_NAME), 10), 0);
    solo_close(begin_audit(solo, AUDIT_CHANGES));
    char **lines = lines_of(trial, LOG_NAME);
    assert_string_equal(lines[0], "{\"time\":\"2\n");
    assert_contains(lines[1], "\"event\":\"start\"");
}

static void a_log_that_cannot_be_opened_stops_the_start(struct trial *trial)
{
    struct solo *solo = open_unaudited(trial);

    solo->config->audit_scope = AUDIT_CHANGES;
    (void)snprintf(solo->config->audit_dir, CONFIG_PATH_SIZE, "%s",
                   trial_path(trial, "n1/" STORE_FILE));
    assert_int_equal(service_open_audit(solo->node.service, &trial->err), CAIRN_IO);
    assert_contains(trial->err.message, "dir in [audit]: cannot open");
    solo_close(solo);
}

static void a_disk_that_is_nearly_full_is_left_alone_until_it_has_room(struct trial *trial)
{
    struct config *config = test_config(trial, 1);
    struct bytes line = bytes_of_string("{\"event\":\"one\"}\n");
    struct audit_files files;
    size_t written;

    audit_files_init(&files, config, 0);
    config->segment_bytes = path_disk_space(trial->directory).total_bytes;
    assert_int_equal(audit_files_append(&files, line, &written, &trial->err), CAIRN_NO_SPACE);
    config->segment_bytes = 0;
    assert_ok(audit_files_append(&files, line, &written, &trial->err), &trial->err);
    audit_files_free(&files);
    assert_string_equal(story_of(trial, LOG_NAME), "one\n");
}

static void its_thread_keeps_the_records_while_writes_fail(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    const char *path = trial_path(trial, LOG_NAME);

    await_written(solo);
    assert_true(unlink(path) == 0 && mkdir(path, 0700) == 0);
    solo_do(solo, mkdir_request(trial, "/a", 0));
    await(solo, meter_of_solo(solo)->audit_is_failing);
    solo_do(solo, mkdir_request(trial, "/b", 0));
    assert_int_equal(rmdir(path), 0);
    await(solo, !meter_of_solo(solo)->audit_is_failing);
    assert_string_equal(close_and_tell(solo), "hdfs Mkdir /a OK\nhdfs Mkdir /b OK\nstop\n");
}

static void a_hung_disk_stops_changes_and_nothing_else(struct trial *trial)
{
    const size_t path_size = 60000;
    const size_t refusals = 2 * AUDIT_BACKLOG_BYTES / path_size + 10;
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    struct connection writer;

    await_written(solo);
    disk_hangs = true;
    refuse_paths(solo, refusals, path_size);
    const struct meter *meter = meter_of_solo(solo);
    assert_in_range(meter->audit_backlog_bytes, 2 * AUDIT_BACKLOG_BYTES,
                    2 * AUDIT_BACKLOG_BYTES + 2 * path_size);
    assert_true(meter->audit_is_failing && meter->audit_records_lost > 0);

    Pb__Batch *batch = batch_of(trial, mkdir_request(trial, "/unrecorded", 0));
    connection_open(&writer, &solo->node);
    assert_ok(connection_send(&writer, batch), &trial->err);
    const Pb__Reply *reply = *solo_await(solo, &writer, batch);
    assert_refused(trial, reply, CAIRN_UNAVAILABLE, "audit log cannot be written");
    assert_true(reply->error->retry_after_ms > 0);
    assert_int_equal(solo_do(solo, list_request(trial, "/", "", 0))->listing->n_entries, 0);
    solo_do(solo, REQUEST(trial, HISTORY));

    disk_hangs = false;
    await_written(solo);
    solo_do(solo, mkdir_request(trial, "/recorded", 0));
    uint64_t lost = meter->audit_records_lost;
    solo_close(solo);
    char **after = lines_of(trial, LOG_NAME) + 1 + (refusals + 1 - lost);
    assert_contains(after[-1], "\"operation\":\"Stat\"");
    assert_contains(after[0], "\"operation\":\"History\"");
    assert_contains(after[1],
                    trial_format(trial, "\"event\":\"lost\",\"count\":%ju}", (uintmax_t)lost));
    assert_contains(after[2], "/recorded");
}

static void refusals_wait_for_a_slow_disk_and_are_not_lost(struct trial *trial)
{
    struct solo *solo = open_audited(trial, AUDIT_CHANGES);
    Pb__Request *request = stat_request(trial, trial_repeat(trial, "x", 60000));
    Pb__Batch *batch = new_batch(trial, 3 * AUDIT_BACKLOG_BYTES / 60000);

    caller_introduce(&solo->connection.caller, "mallory", "");
    batch->user = string_to_pb("alice");
    while (batch->n_requests < 3 * AUDIT_BACKLOG_BYTES / 60000)
        batch_add(batch, request);
    await_written(solo);
    disk_hangs = true;
    assert_ok(connection_send(&solo->connection, batch), &trial->err);
    solo_idle(solo, AUDIT_PATIENCE_MS / 2);
    const struct meter *meter = meter_of_solo(solo);
    assert_in_range(meter->audit_backlog_bytes, AUDIT_BACKLOG_BYTES, 2 * AUDIT_BACKLOG_BYTES - 1);
    assert_true(meter->queued_requests > 0 && meter->audit_records_lost == 0);
    disk_hangs = false;
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_record_says_who_did_what_and_when),
        EXAMPLE(every_change_and_every_refusal_is_recorded),
        EXAMPLE(reads_are_recorded_if_asked),
        EXAMPLE(by_default_there_is_a_log_only_with_tls),
        EXAMPLE(a_watch_is_recorded_once_though_it_never_ends),
        EXAMPLE(a_change_is_done_only_once_it_has_committed),
        EXAMPLE(a_repeated_reply_is_not_a_second_change),
        EXAMPLE(each_step_of_a_transaction_is_recorded),
        EXAMPLE(names_stay_text),
        EXAMPLE(every_field_of_every_request_is_shown_but_users_data),
        EXAMPLE(rotation_keeps_the_newest_records_within_the_limits),
        EXAMPLE(its_thread_follows_a_file_that_is_renamed_or_emptied),
        EXAMPLE(half_a_line_from_a_crash_does_not_spoil_the_next),
        EXAMPLE(a_log_that_cannot_be_opened_stops_the_start),
        EXAMPLE(a_disk_that_is_nearly_full_is_left_alone_until_it_has_room),
        EXAMPLE(its_thread_keeps_the_records_while_writes_fail),
        EXAMPLE(a_hung_disk_stops_changes_and_nothing_else),
        EXAMPLE(refusals_wait_for_a_slow_disk_and_are_not_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
