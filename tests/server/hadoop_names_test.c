/* ClientProtocol's methods about the namespace. tests/hadoop/differential_test.py compares them
 * with a real NameNode; these are what it cannot reach, and what must not be lost without a JVM. */
#include "access.pb-c.h"
#include "admin.pb-c.h"
#include "blocks.pb-c.h"
#include "features.pb-c.h"
#include "files.pb-c.h"
#include "server/hadoop/exceptions.h"
#include "server/hadoop/gateway.h"
#include "snapshots.pb-c.h"
#include "tests/server/depot.h"
#include "tests/server/hadoop_calls.h"

#define TEXT(text) string_to_pb(text)
#define MESSAGE(Type, stem, ...) \
    (&(Hadoop__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&hadoop__##stem##__descriptor), __VA_ARGS__})
#define PATH(text) MESSAGE(PathRequest, path_request, .path = TEXT(text))
#define MODE(bits) MESSAGE(Permission, permission, .mode = (bits))
#define MKDIRS(text) \
    MESSAGE(MkdirsRequest, mkdirs_request, .path = TEXT(text), .masked = MODE(0777))
#define RENAME(from, to, ...)                                                             \
    MESSAGE(RenameRequest, rename_request, .source = TEXT(from), .destination = TEXT(to), \
            __VA_ARGS__)
#define SNAPSHOT(directory, text)                                                         \
    MESSAGE(SnapshotRequest, snapshot_request, .path = TEXT(directory), .has_name = true, \
            .name = TEXT(text))
#define LISTING(text, after) \
    MESSAGE(GetListingRequest, get_listing_request, .path = TEXT(text), .start_after = TEXT(after))
#define SAFE_MODE(name) \
    MESSAGE(SafeModeRequest, safe_mode_request, .action = HADOOP__SAFE_MODE_REQUEST__ACTION__##name)

static const Hadoop__Empty nothing = HADOOP__EMPTY__INIT;

#define assert_thrown(solo, user, method, request, class_name) \
    assert_string_equal(solo_hadoop(solo, user, method, request)->exception, class_name)

static bool verdict(struct solo *solo, const char *user, const char *method, const void *request)
{
    return ((const Hadoop__Verdict *)solo_hadoop_do(solo, user, method, request))->result;
}

static const Hadoop__FileStatus *status_of(struct solo *solo, const char *path)
{
    return ((const Hadoop__StatusResponse *)solo_hadoop_do(solo, "", "getFileInfo", PATH(path)))
        ->status;
}

/* Anybody may write in the root, and only the superuser in /d. */
static struct solo *open_with_tree(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);

    solo_do(solo, chmod_request(trial, "/", 0777));
    solo_do(solo, create_request(trial, "/d/sub/f", PARENTS));
    solo_do(solo, chmod_request(trial, "/d", 0755));
    solo_do(solo, create_request(trial, "/file", 0));
    return solo;
}

static void a_file_on_a_path_is_three_different_things(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    assert_null(status_of(solo, "/file/x"));
    assert_thrown(solo, "ann", "getFileInfo", PATH("/file/x"), ACCESS_CONTROL_EXCEPTION);
    assert_thrown(solo, "", "mkdirs", MKDIRS("/file/x"), PARENT_NOT_DIRECTORY_EXCEPTION);
    assert_thrown(solo, "", "rename", RENAME("/file/x", "/y", ), ACCESS_CONTROL_EXCEPTION);
    assert_thrown(solo, "", "rename", RENAME("/d", "/file/y", ), PARENT_NOT_DIRECTORY_EXCEPTION);
    solo_close(solo);
}

static void names_that_cannot_be_made_are_missing_and_refused_by_class(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    const char *too_long = trial_format(trial, "/%s", trial_repeat(trial, "n", 5000));

    assert_null(status_of(solo, too_long));
    assert_thrown(solo, "", "mkdirs", MKDIRS(too_long), NAME_TOO_LONG_EXCEPTION);
    assert_thrown(solo, "", "mkdirs", MKDIRS("/a:b"), INVALID_PATH_EXCEPTION);
    assert_thrown(solo, "", "mkdirs", MKDIRS("/d/.snapshot"), HADOOP_ILLEGAL_ARGUMENT_EXCEPTION);
    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    assert_thrown(solo, "", "mkdirs", MKDIRS("/d/.snapshot"), SNAPSHOT_ACCESS_CONTROL_EXCEPTION);
    assert_int_equal(status_of(solo, "/.reserved/raw/d")->id, status_of(solo, "/d")->id);
    solo_close(solo);
}

static void paths_are_spelled_as_for_hdfs(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    assert_int_equal(status_of(solo, "//d//sub//")->id, status_of(solo, "/d/sub")->id);
    assert_null(status_of(solo, "/d/../d"));
    assert_thrown(solo, "", "mkdirs", MKDIRS("/d//new"), INVALID_PATH_EXCEPTION);
    assert_thrown(solo, "", "mkdirs", MKDIRS("/d/.."), INVALID_PATH_EXCEPTION);
    assert_call_refused(solo, PATH_REQUEST(trial, STAT, "/d//sub"), CAIRN_INVALID_PATH, "//");
    assert_int_equal(status_of(solo, "/.reserved")->permission->mode, 01770);
    assert_thrown(solo, "ann", "mkdirs", MKDIRS("/.reserved/raw/new"), ACCESS_CONTROL_EXCEPTION);
    assert_true(verdict(solo, "", "mkdirs", MKDIRS("/.reserved/raw/new")));
    solo_close(solo);
}

static void setting_nothing_still_needs_the_right(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    const struct {
        const char *method;
        const void *request;
    } calls[] = {
        {"setOwner", MESSAGE(SetOwnerRequest, set_owner_request, .path = TEXT("/d"))},
        {"setTimes", MESSAGE(SetTimesRequest, set_times_request, .path = TEXT("/d"), .mtime_ms = -1,
                             .atime_ms = -1)},
        {"modifyAclEntries", MESSAGE(AclRequest, acl_request, .path = TEXT("/d"))},
        {"removeAclEntries", MESSAGE(AclRequest, acl_request, .path = TEXT("/d"))},
    };

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_thrown(solo, "ann", calls[i].method, calls[i].request, ACCESS_CONTROL_EXCEPTION);
        solo_hadoop_do(solo, "", calls[i].method, calls[i].request);
    }
    solo_close(solo);
}

static void
a_file_is_completed_twice_in_a_directory_that_its_writer_cannot_list(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    solo_do(solo, chmod_request(trial, "/d", 0733));
    const Hadoop__StatusResponse *created = solo_hadoop_do(
        solo, "ann", "create",
        MESSAGE(CreateRequest, create_request, .path = TEXT("/d/new"), .masked = MODE(0644),
                .client = TEXT("writer"), .flags = HADOOP__CREATE_REQUEST__FLAG__CREATE,
                .replication = 1, .block_size = 128 * MIB));
    for (int attempt = 0; attempt < 2; attempt++)
        assert_true(verdict(solo, "ann", "complete",
                            MESSAGE(CompleteRequest, complete_request, .path = TEXT("/d/new"),
                                    .client = TEXT("writer"), .has_file_id = true,
                                    .file_id = created->status->id)));
    solo_close(solo);
}

static void the_old_rename_moves_into_a_directory_and_says_false(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    assert_true(verdict(solo, "", "rename", RENAME("/file", "/file", )));
    assert_false(verdict(solo, "", "rename", RENAME("/d", "/d", )));
    assert_false(verdict(solo, "", "rename", RENAME("/missing", "/new", )));
    assert_false(verdict(solo, "", "rename",
                         RENAME("/file", "/d/sub/f", .has_overwrite = true, .overwrite = true)));
    assert_thrown(solo, "", "rename2", RENAME("/file", "/d", ), IO_EXCEPTION);
    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d/sub"));
    assert_false(verdict(solo, "", "rename", RENAME("/d/.snapshot", "/d/sub", )));
    assert_true(verdict(solo, "", "rename", RENAME("/file", "/d", )));
    assert_non_null(status_of(solo, "/d/file"));
    solo_close(solo);
}

static void a_move_to_the_trash_needs_the_right_to_delete(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    assert_thrown(solo, "ann", "rename2",
                  RENAME("/d", "/trash", .has_to_trash = true, .to_trash = true),
                  ACCESS_CONTROL_EXCEPTION);
    solo_hadoop_do(solo, "ann", "rename2", RENAME("/d", "/moved", ));
    solo_close(solo);
}

static void check_access_goes_by_the_callers_rights(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    Hadoop__CheckAccessRequest *request =
        MESSAGE(CheckAccessRequest, check_access_request, .path = TEXT("/d"), .rights = 5);

    solo_hadoop_do(solo, "ann", "checkAccess", request);
    request->rights = 2;
    assert_thrown(solo, "ann", "checkAccess", request, ACCESS_CONTROL_EXCEPTION);
    request->rights = 64;
    assert_thrown(solo, "ann", "checkAccess", request, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION);
    solo_close(solo);
}

static int in_two_groups(struct host *host, const char *name, struct buffer *groups,
                         struct cairn_error *err)
{
    (void)host;
    (void)name;
    (void)err;
    buffer_append(groups, bytes_of("w\0x", sizeof "w\0x"));
    return 0;
}

static void one_group_may_give_w_and_another_x(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    Hadoop__AclEntry *entries[] = {
        MESSAGE(AclEntry, acl_entry, .type = HADOOP__ACL_ENTRY__TYPE__GROUP, .permissions = 2,
                .has_name = true, .name = TEXT("w")),
        MESSAGE(AclEntry, acl_entry, .type = HADOOP__ACL_ENTRY__TYPE__GROUP, .permissions = 1,
                .has_name = true, .name = TEXT("x")),
    };

    solo->node.host.host.find_groups = in_two_groups;
    solo_hadoop_do(solo, "", "modifyAclEntries",
                   MESSAGE(AclRequest, acl_request, .path = TEXT("/d"), .entries = entries,
                           .n_entries = COUNT_OF(entries)));
    assert_true(verdict(solo, "ann", "mkdirs", MKDIRS("/d/new")));
    assert_true(verdict(solo, "ann", "rename", RENAME("/d/new", "/d/newer", )));
    solo_close(solo);
}

static void fill(struct solo *solo, const char *directory, int count)
{
    struct trial *trial = solo->trial;
    Pb__Request *all = REQUEST(trial, TRANSACT);

    for (int i = 0; i < count; i++)
        add_step(trial, all,
                 mkdir_request(trial, trial_format(trial, "%s/%04d", directory, i), PARENTS));
    solo_do(solo, all);
}

static void a_listing_counts_what_remains_after_its_first_page(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    const Hadoop__GetListingResponse *page;

    fill(solo, "/big", 2100);
    page = solo_hadoop_do(solo, "", "getListing", LISTING("/big", ""));
    assert_int_equal(page->listing->n_entries, 1000);
    assert_int_equal(page->listing->remaining, 1100);
    page = solo_hadoop_do(solo, "", "getListing", LISTING("/big", "0999"));
    assert_in_range(page->listing->remaining, 1, 100);
    page = solo_hadoop_do(solo, "", "getListing", LISTING("/big", "1999"));
    assert_int_equal(page->listing->n_entries, 100);
    assert_int_equal(page->listing->remaining, 0);
    solo_close(solo);
}

static void a_batched_listing_goes_on_from_its_cursor(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    ProtobufCBinaryData paths[] = {TEXT("/d"), TEXT("/big"), TEXT("/missing"), TEXT("/exact"),
                                   TEXT("/file")};
    Hadoop__BatchedListingRequest *request = MESSAGE(BatchedListingRequest, batched_listing_request,
                                                     .paths = paths, .n_paths = COUNT_OF(paths));
    const Hadoop__BatchedListingResponse *batch;
    const char *seen = "";

    fill(solo, "/big", 1200);
    fill(solo, "/exact", 1000);
    do {
        batch = solo_hadoop_do(solo, "", "getBatchedListing", request);
        for (size_t i = 0; i < batch->n_parts; i++) {
            const Hadoop__BatchedListingResponse__Part *part = batch->parts[i];
            seen = trial_format(trial, "%s %u:%zu:%s", seen, part->path_index, part->n_entries,
                                text_of(trial, part->exception != NULL ? part->exception->class_name
                                                                       : part->entries[0]->name));
        }
        seen = trial_format(trial, "%s;", seen);
        request->cursor = batch->cursor;
    } while (batch->more);
    assert_string_equal(seen, " 0:1:sub 1:1000:0000; 1:200:1000 2:0:" FILE_NOT_FOUND_EXCEPTION
                              " 3:1000:0000; 4:1:;");
    request->cursor = TEXT("\5");
    assert_thrown(solo, "", "getBatchedListing", request, ILLEGAL_ARGUMENT_EXCEPTION);
    solo_close(solo);
}

static const char *link_target(struct solo *solo, const char *path)
{
    const Hadoop__PathResponse *response = solo_hadoop_do(solo, "", "getLinkTarget", PATH(path));

    return text_of(solo->trial, response->path);
}

static void the_client_is_told_how_to_follow_a_symlink(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    solo_do(solo, symlink_request(trial, "/d/near", "sub", 0));
    solo_do(solo, symlink_request(trial, "/d/far", "hdfs://other/x", 0));
    assert_thrown(solo, "", "getFileInfo", PATH("/d/near"), UNRESOLVED_PATH_EXCEPTION);
    assert_thrown(solo, "", "mkdirs", MKDIRS("/d/near/a"), UNRESOLVED_PATH_EXCEPTION);
    assert_string_equal(link_target(solo, "/d/near"), "sub");
    assert_string_equal(link_target(solo, "/d/near/a/b"), "/d/sub/a/b");
    assert_string_equal(link_target(solo, "/d/far/a"), "hdfs://other/x/a");
    assert_thrown(solo, "", "getLinkTarget", PATH("/"), IO_EXCEPTION);
    solo_close(solo);
}

static void snapshots_keep_to_hdfs_rules(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    assert_thrown(solo, "", "createSnapshot", SNAPSHOT("/d", "s"), SNAPSHOT_EXCEPTION);
    assert_thrown(solo, "", "getListing", LISTING("/d/.snapshot", ""), SNAPSHOT_EXCEPTION);
    assert_null(status_of(solo, "/d/.snapshot"));
    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    assert_non_null(status_of(solo, "/d/.snapshot"));
    assert_thrown(solo, "", "allowSnapshot", PATH("/"), SNAPSHOT_EXCEPTION);
    assert_thrown(solo, "", "allowSnapshot", PATH("/d/sub"), SNAPSHOT_EXCEPTION);
    solo_do(solo, mkdir_request(trial, "/other/inner", PARENTS));
    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/other/inner"));
    assert_thrown(solo, "", "rename2", RENAME("/other", "/d/other", ), SNAPSHOT_EXCEPTION);
    solo_hadoop_do(solo, "", "createSnapshot", SNAPSHOT("/d", "s"));
    assert_thrown(solo, "", "disallowSnapshot", PATH("/d"), SNAPSHOT_EXCEPTION);

    const Hadoop__SnapshottableResponse *all =
        solo_hadoop_do(solo, "", "getSnapshottableDirListing", &nothing);
    assert_int_equal(all->list->n_directories, 2);
    assert_int_equal(all->list->directories[0]->snapshots, 1);
    assert_string_equal(text_of(trial, all->list->directories[1]->parent_path), "/other");
    all = solo_hadoop_do(solo, "ann", "getSnapshottableDirListing", &nothing);
    assert_null(all->list);
    solo_close(solo);
}

static void a_snapshot_moves_its_directorys_mtime_as_it_comes_and_goes(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    uint64_t taken_ms = solo->node.host.wall_ms += 1000;

    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    solo_hadoop_do(solo, "", "createSnapshot", SNAPSHOT("/d", "s"));
    assert_int_equal(status_of(solo, "/d")->mtime_ms, taken_ms);
    solo->node.host.wall_ms += 1000;
    solo_hadoop_do(solo, "", "createSnapshot", SNAPSHOT("/d", "t"));
    solo->node.host.wall_ms += 1000;
    solo_hadoop_do(solo, "", "deleteSnapshot", SNAPSHOT("/d", "t"));
    assert_int_equal(status_of(solo, "/d")->mtime_ms, taken_ms + 2000);
    assert_int_equal(status_of(solo, "/d/.snapshot/s")->mtime_ms, taken_ms);
    solo_close(solo);
}

static void a_retry_learns_the_name_that_its_snapshot_got(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    const struct hadoop_errand errand = {.id = {.is_set = true}};

    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    for (int attempt = 0; attempt < 2; attempt++) {
        solo->node.host.wall_ms = 1700000000042 + 1000 * (uint64_t)attempt;
        const struct hadoop_result *result = hadoop_await(
            solo, hadoop_send(&solo->node, "", "createSnapshot", SNAPSHOT("/d/", ""), &errand));
        assert_string_equal(result->message, "");
        assert_string_equal(text_of(trial, ((const Hadoop__PathResponse *)result->response)->path),
                            "/d/.snapshot/s20231114-221320.042");
        if (attempt == 0)
            solo_do(solo, SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/d", "s20231114-221320.042"));
    }
    solo_close(solo);
}

static const char *diff_of(struct solo *solo, const char *path, const char *from, const char *to)
{
    struct trial *trial = solo->trial;
    const Hadoop__SnapshotDiffResponse *response =
        solo_hadoop_do(solo, "", "getSnapshotDiffReport",
                       MESSAGE(SnapshotDiffRequest, snapshot_diff_request, .path = TEXT(path),
                               .from = TEXT(from), .to = TEXT(to)));
    const char *lines = "";

    for (size_t i = 0; i < response->report->n_entries; i++) {
        const Hadoop__SnapshotDiffResponse__Entry *entry = response->report->entries[i];
        lines = trial_format(trial, "%s%s %s%s%s;", lines, text_of(trial, entry->label),
                             text_of(trial, entry->path), entry->has_new_path ? ">" : "",
                             text_of(trial, entry->new_path));
    }
    return lines;
}

/* `distcp -diff` depends on the old names. */
static void a_diff_has_the_older_names_in_either_direction(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    solo_hadoop_do(solo, "", "createSnapshot", SNAPSHOT("/d", "s"));
    solo_do(solo, create_request(trial, "/d/sub/g", 0));
    assert_string_equal(diff_of(solo, "/d/sub", "s", ""), "M ;+ g;");
    solo_do(solo, rename_request(trial, "/d/sub", "/d/top", 0));
    assert_string_equal(diff_of(solo, "/d", "s", ""), "M ;R sub>top;M sub;+ sub/g;");
    assert_string_equal(diff_of(solo, "/d", "", "s"), "M ;R top>sub;M sub;- sub/g;");
    assert_string_equal(diff_of(solo, "/d", "s", "s"), "");
    solo_close(solo);
}

static void a_diff_goes_by_the_values_of_extended_attributes(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);
    const void *request =
        MESSAGE(XattrRequest, xattr_request, .path = TEXT("/d"),
                .xattr = MESSAGE(Xattr, xattr, .name = TEXT("a")), .has_flags = true,
                .flags = HADOOP__XATTR_REQUEST__FLAG__MAY_CREATE);

    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    solo_hadoop_do(solo, "", "createSnapshot", SNAPSHOT("/d", "s"));
    solo_hadoop_do(solo, "", "setXAttr", request);
    assert_string_equal(diff_of(solo, "/d", "s", ""), "M ;");
    solo_hadoop_do(solo, "", "removeXAttr", request);
    assert_string_equal(diff_of(solo, "/d", "s", ""), "");
    solo_close(solo);
}

static void long_answers_share_one_limit(struct trial *trial)
{
    enum {
        FILES = 1000,
        CALLS = 4
    };
    struct solo *solo = open_with_tree(trial);
    const char *deep = trial_format(trial, "/d/%s", trial_repeat(trial, "n", 200));
    const void *request = MESSAGE(SnapshotDiffRequest, snapshot_diff_request, .path = TEXT("/d"),
                                  .from = TEXT("s"), .to = TEXT(""));
    struct hadoop_result *results[CALLS];
    size_t refused = 0;

    solo_do(solo, mkdir_request(trial, deep, 0));
    solo_hadoop_do(solo, "", "allowSnapshot", PATH("/d"));
    solo_hadoop_do(solo, "", "createSnapshot", SNAPSHOT("/d", "s"));
    for (int i = 0; i < FILES; i++)
        solo_do(solo, create_request(trial, trial_format(trial, "%s/%d", deep, i), 0));
    solo->config->max_bytes = 128 * KIB;
    for (size_t i = 0; i < CALLS; i++)
        results[i] = hadoop_send(&solo->node, "", "getSnapshotDiffReport", request, NULL);
    for (size_t i = 0; i < CALLS; i++) {
        const Hadoop__SnapshotDiffResponse *response = hadoop_await(solo, results[i])->response;
        refused += response == NULL;
        if (response != NULL)
            assert_int_equal(response->report->n_entries, FILES + 1);
        else
            assert_string_equal(results[i]->exception, RETRIABLE_EXCEPTION);
    }
    assert_in_range(refused, 1, CALLS - 1);
    solo_hadoop_do(solo, "", "getSnapshotDiffReport", request);
    solo_close(solo);
}

static void safe_mode_is_the_read_only_switch(struct trial *trial)
{
    struct solo *solo = open_with_tree(trial);

    assert_thrown(solo, "ann", "setSafeMode", SAFE_MODE(ENTER), ACCESS_CONTROL_EXCEPTION);
    assert_true(verdict(solo, "", "setSafeMode", SAFE_MODE(ENTER)));
    assert_true(verdict(solo, "ann", "setSafeMode", SAFE_MODE(GET)));
    assert_thrown(solo, "", "mkdirs", MKDIRS("/new"), SAFE_MODE_EXCEPTION);
    assert_thrown(solo, "ann", "saveNamespace", &nothing, ACCESS_CONTROL_EXCEPTION);
    assert_true(verdict(solo, "", "saveNamespace", &nothing));
    assert_true(solo_do(solo, REQUEST(trial, STATUS))->status->checkpoint_txid > 0);
    assert_false(verdict(solo, "", "setSafeMode", SAFE_MODE(LEAVE)));
    assert_true(verdict(solo, "", "mkdirs", MKDIRS("/new")));
    solo_close(solo);
}

static void safe_mode_lasts_until_the_datanodes_have_reported(struct trial *trial)
{
    struct depot *depot = depot_open(trial, &store_default_limits);

    depot_put(depot, "/file", "text");
    solo_restart(depot->solo);
    assert_true(verdict(depot->solo, "ann", "setSafeMode", SAFE_MODE(GET)));
    depot_join(depot);
    solo_idle(depot->solo, 10);
    assert_false(verdict(depot->solo, "ann", "setSafeMode", SAFE_MODE(GET)));
    solo_close(depot->solo);
}

static void what_is_not_offered_is_refused_by_name(struct trial *trial)
{
    static const char *const features[][2] = {
        {"setErasureCodingPolicy", "erasure coding"},
        {"createEncryptionZone", "encryption zones"},
        {"addCachePool", "caching"},
        {"satisfyStoragePolicy", "storage policies"},
    };
    struct solo *solo = open_with_tree(trial);
    Hadoop__SetStoragePolicyRequest *policy =
        MESSAGE(SetStoragePolicyRequest, set_storage_policy_request, .path = TEXT("/d"),
                .name = TEXT("hot"));

    for (size_t i = 0; i < COUNT_OF(features); i++) {
        const struct hadoop_result *result = solo_hadoop(solo, "", features[i][0], &nothing);
        assert_string_equal(result->exception, UNSUPPORTED_OPERATION_EXCEPTION);
        assert_contains(result->message, features[i][1]);
    }
    solo_hadoop_do(solo, "", "setStoragePolicy", policy);
    policy->name = TEXT("COLD");
    assert_thrown(solo, "", "setStoragePolicy", policy, UNSUPPORTED_OPERATION_EXCEPTION);
    solo_close(solo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_file_on_a_path_is_three_different_things),
        EXAMPLE(names_that_cannot_be_made_are_missing_and_refused_by_class),
        EXAMPLE(paths_are_spelled_as_for_hdfs),
        EXAMPLE(setting_nothing_still_needs_the_right),
        EXAMPLE(a_file_is_completed_twice_in_a_directory_that_its_writer_cannot_list),
        EXAMPLE(the_old_rename_moves_into_a_directory_and_says_false),
        EXAMPLE(a_move_to_the_trash_needs_the_right_to_delete),
        EXAMPLE(check_access_goes_by_the_callers_rights),
        EXAMPLE(one_group_may_give_w_and_another_x),
        EXAMPLE(a_listing_counts_what_remains_after_its_first_page),
        EXAMPLE(a_batched_listing_goes_on_from_its_cursor),
        EXAMPLE(the_client_is_told_how_to_follow_a_symlink),
        EXAMPLE(snapshots_keep_to_hdfs_rules),
        EXAMPLE(a_snapshot_moves_its_directorys_mtime_as_it_comes_and_goes),
        EXAMPLE(a_retry_learns_the_name_that_its_snapshot_got),
        EXAMPLE(a_diff_has_the_older_names_in_either_direction),
        EXAMPLE(a_diff_goes_by_the_values_of_extended_attributes),
        EXAMPLE(long_answers_share_one_limit),
        EXAMPLE(safe_mode_is_the_read_only_switch),
        EXAMPLE(safe_mode_lasts_until_the_datanodes_have_reported),
        EXAMPLE(what_is_not_offered_is_refused_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
