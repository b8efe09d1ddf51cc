/* The receiving end of a mirror. */
#include "tests/server/depot.h"
#include "tests/server/watching.h"

#define ACTION(name) PB__UPDATE_MIRROR_REQUEST__ACTION__##name

struct pair {
    struct solo *source, *target;
    struct pump pump;
};

/* The source's /data, copied to the target's /sites/copy. */
static struct pair open_pair(struct trial *trial)
{
    struct pair pair = {solo_open(trial, &store_default_limits), solo_open_another(trial, "target"),
                        .pump = {.path = "/sites/copy", .source_path = "/data"}};

    pair.pump.target = pair.target;
    solo_do(pair.source, create_request(trial, "/data/d/a", PARENTS));
    solo_do(pair.source, create_request(trial, "/data/d/b", 0));
    solo_do(pair.target, create_request(trial, "/sites/own", PARENTS));
    pump_attach(&pair.pump, false);
    pump_all(&pair.pump, pair.source, false);
    return pair;
}

static void close_equal_pair(struct pair *pair)
{
    struct tree_copy truth = watching_truth(pair->source, "", "/data");
    struct tree_copy copy = watching_truth(pair->target, "", "/sites/copy");

    assert_copies_equal(&copy, "/sites/copy", &truth, "/data", IGNORE_IDS);
    solo_close(pair->source);
    solo_close(pair->target);
}

static void a_copy_is_read_only_until_it_is_promoted(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    Pb__Request *const writes[] = {
        create_request(trial, "/sites/copy/new", 0),
        chmod_request(trial, "/sites/copy", 0700),
        set_xattr_request(trial, "/sites/copy/d/a", "user.k", "v"),
        rename_request(trial, "/sites/own", "/sites/copy/own", 0),
        rename_request(trial, "/sites/copy/d/a", "/a", 0),
        delete_request(trial, "/sites/copy/d/b", 0),
        rename_request(trial, "/sites", "/moved", 0),
    };
    const char *id_path =
        trial_format(trial, "/.reserved/.inodes/%d/new",
                     (int)solo_do(pair.target, stat_request(trial, "/sites/copy/d"))->inode->id);

    solo_rebuild_store(pair.target);
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        assert_call_refused(pair.target, writes[i], CAIRN_READ_ONLY, "mirror");
    assert_call_refused(pair.target, create_request(trial, id_path, 0), CAIRN_READ_ONLY, "mirror");
    assert_call_refused(pair.target, delete_request(trial, "/sites", RECURSIVE | PURGE),
                        CAIRN_READ_ONLY, "mirror");
    solo_do(pair.target, create_request(trial, "/sites/copy2", 0));

    solo_do(pair.target, pump_request(&pair.pump, ACTION(PROMOTE)));
    assert_call_refused(pair.target, pump_request(&pair.pump, ACTION(APPLY)), CAIRN_NOT_FOUND,
                        "promoted");
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        solo_do(pair.target, writes[i]);
    solo_close(pair.source);
    solo_close(pair.target);
}

static void assert_spares_blocks(struct pump *pump, const char *words)
{
    Pb__Request *attach = pump_request(pump, ACTION(ATTACH));

    for (int force = 0; force <= 1; force++) {
        attach->update_mirror->force = force;
        assert_call_refused(pump->target, attach, CAIRN_INVALID_ARGUMENT, words);
    }
}

static void a_failback_is_refused_until_the_files_with_blocks_have_left(struct trial *trial)
{
    struct depot *east = depot_open(trial, &store_default_limits);
    struct solo *west = solo_open_another(trial, "west");
    struct pump out = {.target = west, .path = "/data", .source_path = "/data"};
    struct pump back = {.target = east->solo, .path = "/data", .source_path = "/data"};

    solo_do(east->solo, create_request(trial, "/data/a/plain", PARENTS));
    solo_do(east->solo, create_request(trial, "/data/late", 0));
    depot_put(east, "/data/d/file", "abcdefghi");
    pump_attach(&out, false);
    pump_all(&out, east->solo, false);
    const Pb__Inode *copy = solo_do(west, stat_request(trial, "/data/d/file"))->inode;
    assert_true(copy->length == 9 && copy->replication == 0 && !copy->is_open);
    solo_do(west, pump_request(&out, ACTION(PROMOTE)));

    (void)scribe_open(east, reopen_request(trial, "/data/late", "writer"));
    solo_rebuild_store(east->solo);
    depot_join(east);
    assert_spares_blocks(&back, "(2 in all), such as at \"/data/d/file\"; move those out");
    solo_do(east->solo, rename_request(trial, "/data/d", "/kept", 0));
    assert_spares_blocks(&back, "(1 in all), such as at \"/data/late\"");
    assert_spares_blocks(&(struct pump){east->solo, .path = "/kept/file", .source_path = "/data"},
                         "such as at \"/kept/file\"");
    solo_do(east->solo, delete_request(trial, "/data/late", 0));
    pump_attach(&back, true);
    pump_all(&back, west, true);
    assert_string_equal(depot_read(east, "/kept/file"), "abcdefghi");
    solo_close(west);
    solo_close(east->solo);
}

static void the_search_for_a_file_with_blocks_ends_with_its_slice(struct trial *trial)
{
    struct depot *depot = depot_open(trial, &store_default_limits);
    Pb__Request *transaction = REQUEST(trial, TRANSACT);

    depot_put(depot, "/data/wide/z", "a");
    for (int i = 0; i < 1000; i++)
        add_step(trial, transaction,
                 mkdir_request(trial, trial_format(trial, "/data/wide/%d", i), 0));
    solo_do(depot->solo, transaction);
    assert_spares_blocks(&(struct pump){depot->solo, .path = "/", .source_path = "/data"},
                         "such as at \"/data/wide\";");
    solo_close(depot->solo);
}

static void no_file_with_blocks_gets_into_a_copy(struct trial *trial)
{
    struct depot *depot = depot_open(trial, &store_default_limits);
    struct solo *solo = depot->solo;
    struct pump pump = {solo, .path = "/sites/copy", .source_path = "/data"};

    depot_put(depot, "/sites/copy/file", "abc");
    depot_put(depot, "/other/copy/file", "abc");
    solo_do(solo, SNAPSHOT_REQUEST(trial, CREATE_SNAPSHOT, "/", "then"));
    solo_do(solo, delete_request(trial, "/sites/copy", RECURSIVE));
    pump_attach(&pump, false);
    Pb__Request *const ways[] = {
        layout_request(trial, "/sites/copy/new", 1, "writer"),
        rename_request(trial, "/other/copy", "/sites/copy", 0),
        rename_request(trial, "/other", "/sites", OVERWRITE),
        PATH_REQUEST(trial, UNDELETE, "/sites/copy"),
        PATH_REQUEST(trial, RESTORE_SNAPSHOT, "/.snapshot/then"),
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_call_refused(solo, ways[i], CAIRN_READ_ONLY, "mirror");
    solo_close(solo);
}

static void a_mirror_replaces_nothing_unless_it_is_forced(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    struct pump other = {.target = pair.target, .path = "/sites/own", .source_path = "/other"};

    assert_call_refused(pair.target, pump_request(&other, ACTION(ATTACH)), CAIRN_NOT_EMPTY,
                        "would replace");
    other.path = "/sites/copy";
    assert_call_refused(pair.target, pump_request(&other, ACTION(ATTACH)), CAIRN_WRONG_STATE,
                        "another path or cluster");
    other.path = "/sites/copy/d/inner";
    assert_call_refused(pair.target, pump_request(&other, ACTION(ATTACH)), CAIRN_READ_ONLY,
                        "mirror");
    other.path = "/sites";
    assert_call_refused(pair.target, pump_request(&other, ACTION(ATTACH)), CAIRN_READ_ONLY,
                        "mirror");
    other.path = "/fresh";
    assert_refused(trial, solo_call_as(pair.target, "bob", pump_request(&other, ACTION(ATTACH))),
                   CAIRN_DENIED, "change a mirror");
    pump_attach(&other, false);
    assert_call_refused(pair.target, pump_request(&other, ACTION(PROMOTE)), CAIRN_WRONG_STATE,
                        "in the middle");
    close_equal_pair(&pair);
}

/* Applies one event that the source never had, and leaves the position. */
static Pb__Request *forgery(struct pair *pair, const char *before, const char *after)
{
    struct trial *trial = pair->target->trial;
    Pb__Request *request = pump_request(&pair->pump, ACTION(APPLY));
    Pb__Changes *page = request->update_mirror->changes =
        new_message(trial, &pb__changes__descriptor);
    Pb__Event *event = APPEND(trial, page, events, event);

    page->position = pair->pump.mirror->position;
    event->kind = PB__EVENT__KIND__UPDATE;
    if (before != NULL) {
        event->before = new_message(trial, &pb__inode__descriptor);
        event->before->name = string_to_pb(before);
    }
    if (after != NULL) {
        event->after = solo_do(pair->source, stat_request(trial, "/data/d/a"))->inode;
        event->after->name = string_to_pb(after);
        event->after->length = 9;
    }
    return request;
}

static void validation_names_each_difference_and_mends_it(struct trial *trial)
{
    struct pair pair = open_pair(trial);

    solo_do(pair.target, forgery(&pair, NULL, "/data/d/a"));
    solo_do(pair.target, forgery(&pair, "/data/d/b", NULL));
    solo_do(pair.target, forgery(&pair, NULL, "/data/extra"));
    solo_do(pair.source, create_request(trial, "/data/later", 0));
    pump_all(&pair.pump, pair.source, true);
    assert_string_equal(pair.pump.differences, "MODIFIED /sites/copy/d/a\nCREATED /sites/copy/d/b\n"
                                               "DELETED /sites/copy/extra\n");
    close_equal_pair(&pair);
}

static void a_request_from_a_process_that_was_replaced_changes_nothing(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    Pb__Request *successor = pump_request(&pair.pump, ACTION(ATTACH));
    Pb__Request *late = forgery(&pair, "/data/d/a", NULL);

    successor->update_mirror->holder = string_to_pb("validator");
    successor->update_mirror->validates = true;
    solo_do(pair.target, successor);
    assert_call_refused(pair.target, late, CAIRN_LEASE_HELD, "being validated");
    assert_call_refused(pair.target, pump_request(&pair.pump, ACTION(ATTACH)), CAIRN_LEASE_HELD,
                        "being validated");
    pair.target->node.host.wall_ms += 30000;
    successor->update_mirror->validates = false;
    solo_do(pair.target, successor);
    assert_call_refused(pair.target, late, CAIRN_LEASE_EXPIRED, "taken over");
    close_equal_pair(&pair);
}

static void a_bad_event_undoes_its_whole_request(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    const char *const paths[] = {"/sites/own", "/database", "/data/../x", "/data/.snapshot",
                                 "data"};
    uint64_t digest = solo_digest(pair.target);

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Pb__Request *request = forgery(&pair, "/data/d/b", NULL);

        *PUSH(trial, request->update_mirror->changes, events) =
            forgery(&pair, NULL, paths[i])->update_mirror->changes->events[0];
        assert_int_not_equal(reply_code(solo_call(pair.target, request)), CAIRN_OK);
        assert_int_equal(solo_digest(pair.target), digest);
    }
    Pb__Request *from_nowhere = forgery(&pair, "/data/d/b", NULL);
    from_nowhere->update_mirror->changes->events[0]->origin =
        string_to_pb("00000000-0000-0000-0000-000000000000");
    assert_call_refused(pair.target, from_nowhere, CAIRN_INVALID_ARGUMENT, "nil UUID");
    close_equal_pair(&pair);
}

/* The one event of a forgery that makes a new inode. */
static Pb__Event *forge_inode(struct pair *pair, Pb__InodeType type, Pb__Request **request)
{
    *request = forgery(pair, NULL, "/data/new");
    Pb__Event *event = (*request)->update_mirror->changes->events[0];

    event->after->type = type;
    return event;
}

static void forge_acl(struct trial *trial, Pb__Event *event, bool is_default)
{
    static const Pb__AclEntry__Type base[] = {PB__ACL_ENTRY__TYPE__USER, PB__ACL_ENTRY__TYPE__GROUP,
                                              PB__ACL_ENTRY__TYPE__OTHER};

    for (size_t i = 0; i < COUNT_OF(base); i++) {
        Pb__AclEntry *entry = APPEND(trial, event, acl, acl_entry);
        entry->type = base[i];
        entry->is_default = is_default;
    }
}

static void an_event_makes_nothing_that_a_request_could_not(struct trial *trial)
{
    static const uint64_t bad_quotas[][2] = {{0, 0}, {UINT64_MAX, 0}, {1, UINT64_MAX}};
    struct pair pair = open_pair(trial);
    Pb__Request *request;

    forge_inode(&pair, PB__INODE_TYPE__FILE, &request)->after->owner.len = 0;
    assert_call_refused(pair.target, request, CAIRN_INVALID_ARGUMENT, "no owner");
    forge_inode(&pair, PB__INODE_TYPE__FILE, &request)->after->group.len = 0;
    assert_call_refused(pair.target, request, CAIRN_INVALID_ARGUMENT, "no group");
    (void)forge_inode(&pair, PB__INODE_TYPE__SYMLINK, &request);
    assert_call_refused(pair.target, request, CAIRN_INVALID_ARGUMENT, "no target");
    for (size_t i = 0; i < COUNT_OF(bad_quotas); i++) {
        Pb__Quota quota = PB__QUOTA__INIT;

        quota.optional_names_case = PB__QUOTA__OPTIONAL_NAMES_NAMES;
        quota.optional_bytes_case = PB__QUOTA__OPTIONAL_BYTES_BYTES;
        quota.names = bad_quotas[i][0];
        quota.bytes = bad_quotas[i][1];
        forge_inode(&pair, PB__INODE_TYPE__DIRECTORY, &request)->quota = &quota;
        assert_call_refused(pair.target, request, CAIRN_INVALID_ARGUMENT, "quota out of range");
    }

    Pb__Event *event = forge_inode(&pair, PB__INODE_TYPE__DIRECTORY, &request);
    forge_acl(trial, event, true);
    assert_call_refused(pair.target, request, CAIRN_INVALID_ARGUMENT, "user, group and other");
    forge_acl(trial, event, false);
    event->after->type = PB__INODE_TYPE__FILE;
    assert_call_refused(pair.target, request, CAIRN_INVALID_ARGUMENT, "only a directory");
    close_equal_pair(&pair);
}

static void a_mirror_at_the_root_keeps_the_limit_on_all_lengths(struct trial *trial)
{
    struct pair pair = open_pair(trial);

    solo_close(pair.target);
    pair.target = solo_open_another(trial, "whole");
    pair.pump = (struct pump){.target = pair.target, .path = "/", .source_path = "/data"};
    pump_attach(&pair.pump, false);
    Pb__Request *huge = forgery(&pair, NULL, "/data/huge");
    Pb__Inode *file = huge->update_mirror->changes->events[0]->after;
    for (file->length = INT64_MAX - 1; file->length <= INT64_MAX; file->length++)
        solo_do(pair.target, huge);
    assert_call_refused(pair.target, forgery(&pair, NULL, "/data/small"), CAIRN_LIMIT_EXCEEDED,
                        "the sum of all files' lengths");
    solo_close(pair.source);
    solo_close(pair.target);
}

static void a_change_keeps_its_origin_and_is_not_sent_back_there(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    Pb__Request *request = watch_request(trial, "/", solo_txid(pair.target));

    solo_do(pair.source, chmod_request(trial, "/data", 0777));
    solo_do_as(pair.source, "bob", create_request(trial, "/data/new", 0));
    pump_all(&pair.pump, pair.source, false);
    solo_do(pair.target, create_request(trial, "/sites/local", 0));
    const Pb__Event *copied = watching_all(pair.target, "", request)->events[1];
    assert_string_equal(text_of(trial, copied->origin), SOURCE_CLUSTER);
    assert_string_equal(text_of(trial, copied->user), "bob");

    request->watch->skip_origin = string_to_pb(SOURCE_CLUSTER);
    assert_string_equal(watching_story(pair.target, "", request), "CREATE /sites/local\n");
    request->watch->initial = true;
    assert_null(strstr(watching_story(pair.target, "", request), "/sites/copy"));
    request->watch->path = string_to_pb("/sites/copy/d");
    assert_null(watching_all(pair.target, "", request));
    close_equal_pair(&pair);
}

static void a_promoted_copy_comes_into_view_of_those_who_left_it_out(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    Pb__Request *request = PATH_REQUEST(trial, WATCH, "/sites");
    struct connection connection = {0};

    request->watch->skip_origin = string_to_pb(SOURCE_CLUSTER);
    watching_start(pair.target, &connection, "", request);
    (void)watching_next(pair.target, &connection);
    solo_do(pair.target, pump_request(&pair.pump, ACTION(PROMOTE)));
    assert_contains(story_of(trial, watching_next(pair.target, &connection)->changes),
                    "LISTED /sites/copy/d/a\n");
    close_equal_pair(&pair);
}

static void a_tree_that_changes_its_source_is_listed_for_who_leaves_one_out(struct trial *trial)
{
    struct solo *solo = solo_open(trial, &store_default_limits);
    struct pump pump = {solo, .path = "/sites/copy", .source_path = "/data"};
    Pb__Request *request = PATH_REQUEST(trial, WATCH, "/sites");
    Pb__Request *other = pump_request(&pump, ACTION(ATTACH));
    struct connection connection = {0};

    solo_do(solo, create_request(trial, "/sites/copy/old", PARENTS));
    uint64_t start = solo_txid(solo);
    request->watch->skip_origin = string_to_pb(SOURCE_CLUSTER);
    watching_start(solo, &connection, "", request);
    (void)watching_next(solo, &connection);
    pump_attach(&pump, true);
    assert_string_equal(story_of(trial, watching_next(solo, &connection)->changes),
                        "LISTING /sites/copy\nLISTING_END /sites/copy\n");
    connection_close(&connection);

    request->watch->from = position_at(trial, solo_txid(solo));
    pump_attach(&pump, true);
    assert_string_equal(watching_story(solo, "", request), "");
    other->update_mirror->source_cluster = string_to_pb("00000000-0000-4000-8000-000000000002");
    other->update_mirror->force = true;
    solo_do(solo, other);
    assert_contains(watching_story(solo, "", request), "LISTED /sites/copy/old\n");
    assert_string_equal(watching_story(solo, "", watch_request(trial, "/sites", start)), "");
    solo_close(solo);
}

static void a_large_transaction_is_applied_once_across_a_break(struct trial *trial)
{
    struct pair pair = open_pair(trial);
    Pb__Request *transaction = REQUEST(trial, TRANSACT);
    const char *deep = trial_format(trial, "/data%s", trial_repeat(trial, "/d", 400));

    solo_do(pair.source, mkdir_request(trial, deep, PARENTS));
    for (int i = 0; i < 800; i++) {
        Pb__Request *create = create_request(trial, trial_format(trial, "%s/%d", deep, i), 0);
        create->create->content = string_to_pb(trial_repeat(trial, "c", 3000));
        add_step(trial, transaction, create);
    }
    solo_do(pair.source, transaction);

    const Pb__Changes *all = watching_all(
        pair.source, "", watch_request(trial, "/data", pair.pump.mirror->position->txid));
    Pb__Changes rest = *all;
    rest.n_events = 400 + 300;
    rest.position = position_at(trial, solo_txid(pair.source) - 1);
    rest.partial = true;
    pump_page(&pair.pump, &rest, false);
    assert_true(pair.pump.mirror->partial_events > 0);
    assert_call_refused(pair.target, pump_request(&pair.pump, ACTION(PROMOTE)), CAIRN_WRONG_STATE,
                        "in the middle");
    solo_restart(pair.target);
    pump_attach(&pair.pump, false);
    uint64_t resumed = solo_txid(pair.target);
    size_t missing = 800 - pair.pump.mirror->partial_events;
    pump_all(&pair.pump, pair.source, false);
    assert_int_equal(watching_all(pair.target, "", watch_request(trial, "/", resumed))->n_events,
                     missing);
    close_equal_pair(&pair);
}

static void a_copy_at_the_root_is_emptied_when_its_source_goes(struct trial *trial)
{
    struct solo *source = solo_open(trial, &store_default_limits);
    struct pump pump = {solo_open_another(trial, "target"), .path = "/", .source_path = "/data"};

    solo_do(source, create_request(trial, "/data/old/file", PARENTS));
    pump_attach(&pump, false);
    pump_all(&pump, source, false);
    solo_do(source, delete_request(trial, "/data", RECURSIVE));
    solo_do(source, create_request(trial, "/data/new", PARENTS));
    pump_all(&pump, source, false);
    assert_call_refused(pump.target, stat_request(trial, "/old"), CAIRN_NOT_FOUND, "/old");
    solo_do(pump.target, stat_request(trial, "/new"));
    solo_close(source);
    solo_close(pump.target);
}

static void a_root_that_is_half_emptied_is_not_exact(struct trial *trial)
{
    struct solo *source = solo_open(trial, &store_default_limits);
    struct pump pump = {solo_open_another(trial, "target"), .path = "/", .source_path = "/data"};
    Pb__Request *transaction = REQUEST(trial, TRANSACT);

    for (int i = 0; i < 200; i++) {
        Pb__Request *create = create_request(trial, trial_format(trial, "/data/%d", i), PARENTS);
        create->create->content = string_to_pb(trial_repeat(trial, "c", 3000));
        add_step(trial, transaction, create);
    }
    solo_do(source, transaction);
    pump_attach(&pump, false);
    pump_all(&pump, source, false);
    solo_do(source, delete_request(trial, "/data", RECURSIVE));
    pump_page(&pump,
              watching_all(source, "", watch_request(trial, "/data", pump.mirror->position->txid)),
              true);
    assert_in_range(solo_do(pump.target, stat_request(trial, "/"))->inode->children, 1, 199);
    assert_call_refused(pump.target, pump_request(&pump, ACTION(PROMOTE)), CAIRN_WRONG_STATE,
                        "in the middle");
    pump_all(&pump, source, false);
    assert_int_equal(solo_do(pump.target, stat_request(trial, "/"))->inode->children, 0);
    solo_do(pump.target, pump_request(&pump, ACTION(PROMOTE)));
    solo_close(source);
    solo_close(pump.target);
}

/* Nine chains of directories, of 7,680 bytes each, one inside the next. */
static void nest_beyond_the_limit(struct solo *solo, const char *top)
{
    struct trial *trial = solo->trial;
    const char *chain = trial_repeat(trial, trial_format(trial, "/%0255d", 0), 30);

    for (int i = 0; i < 9; i++) {
        solo_do(solo, mkdir_request(trial, trial_format(trial, "/next%s", chain), PARENTS));
        if (i > 0)
            solo_do(solo, rename_request(trial, top, trial_format(trial, "/next%s/x", chain), 0));
        solo_do(solo, rename_request(trial, "/next", top, 0));
    }
}

static void a_path_beyond_the_limits_does_not_stop_a_mirror(struct trial *trial)
{
    struct pair pair = open_pair(trial);

    nest_beyond_the_limit(pair.source, "/data/d/abyss");
    pump_all(&pair.pump, pair.source, true);
    assert_contains(pair.pump.differences, "CREATED /sites/copy/d/abyss/000");
    assert_int_equal(strchr(pair.pump.differences, '\n')[1], '\0');
    solo_do(pair.target, stat_request(trial, "/sites/copy/d/b"));
    solo_do(pair.source, delete_request(trial, "/data/d/abyss", RECURSIVE));
    pump_all(&pair.pump, pair.source, false);
    close_equal_pair(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(a_copy_is_read_only_until_it_is_promoted),
        EXAMPLE(a_failback_is_refused_until_the_files_with_blocks_have_left),
        EXAMPLE(the_search_for_a_file_with_blocks_ends_with_its_slice),
        EXAMPLE(no_file_with_blocks_gets_into_a_copy),
        EXAMPLE(a_mirror_replaces_nothing_unless_it_is_forced),
        EXAMPLE(validation_names_each_difference_and_mends_it),
        EXAMPLE(a_request_from_a_process_that_was_replaced_changes_nothing),
        EXAMPLE(a_bad_event_undoes_its_whole_request),
        EXAMPLE(an_event_makes_nothing_that_a_request_could_not),
        EXAMPLE(a_mirror_at_the_root_keeps_the_limit_on_all_lengths),
        EXAMPLE(a_change_keeps_its_origin_and_is_not_sent_back_there),
        EXAMPLE(a_promoted_copy_comes_into_view_of_those_who_left_it_out),
        EXAMPLE(a_tree_that_changes_its_source_is_listed_for_who_leaves_one_out),
        EXAMPLE(a_large_transaction_is_applied_once_across_a_break),
        EXAMPLE(a_copy_at_the_root_is_emptied_when_its_source_goes),
        EXAMPLE(a_root_that_is_half_emptied_is_not_exact),
        EXAMPLE(a_path_beyond_the_limits_does_not_stop_a_mirror),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
