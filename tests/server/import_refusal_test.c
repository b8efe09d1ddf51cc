/* What an import refuses: damage, edits that the image lacks, and what Cairn cannot hold. */
#include <inttypes.h>
#include <unistd.h>

#include "server/import/import.h"
#include "server/namespace/xattrs.h"
#include "server/operations/path.h"
#include "tests/server/damage.h"
#include "tests/server/name_image.h"

#define NEW(trial, type) new_message(trial, &fsimage__##type##__descriptor)

/* The obstacles, as "kind where; ...", or "error: ...". Paths in the trial's directory are cut. */
static const char *check_paths(struct trial *trial, const char *const *paths, size_t count)
{
    struct import_job job = {.paths = paths, .path_count = count};
    const char *text = "";

    if (import_check(&job, trial->directory, &trial->err) != 0)
        text = trial_format(trial, "error: %s", trial->err.message);
    for (size_t kind = 0; strstr(text, "error: ") != text && kind < OBSTACLE_KINDS; kind++) {
        for (size_t i = 0; i < job.obstacles.kinds[kind].count; i++) {
            const char *where = job.obstacles.kinds[kind].items[i].where;
            assert_true(job.obstacles.stop_it);
            text = trial_format(trial, "%s%s %s; ", text, obstacle_texts[kind].name,
                                strstr(where, trial->directory) ? basename(where) : where);
        }
    }
    import_free(&job);
    return text;
}

static const char *check(const struct name_image *image)
{
    return check_paths(image->trial, &image->directory, 1);
}

static const char *write_and_check(struct name_image *image)
{
    name_image_write(image);
    return check(image);
}

static void assert_says(const char *result, const char *part)
{
    assert_contains(result, part);
}

/* Obstacles */

static Fsimage__File *add_file(struct name_image *image, const char *path)
{
    return name_image_add(image, path, INODE_FILE)->file;
}

static void each_file_that_cairn_cannot_hold_is_listed_by_its_path(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);

    name_image_add(image, "/a", INODE_DIRECTORY);
    name_image_add(image, "/a/b\033[2J", INODE_DIRECTORY);
    add_file(image, "/a/b\033[2J/open")->writer = NEW(trial, writer);
    Fsimage__File *file = add_file(image, "/a/striped");
    SET(*file, coding_policy, 1);
    name_image_add_xattr(image, &add_file(image, "/a/secret")->xattrs,
                         "raw.hdfs.crypto.file.encryption.info", "");
    file = add_file(image, "/cold");
    SET(*file, storage_policy, 2);
    name_image_add_xattr(image, &add_file(image, "/big")->xattrs, "user.big",
                         trial_repeat(trial, "x", 16384));
    name_image_add(image, "/link", INODE_SYMLINK)->symlink->target =
        string_to_pb(trial_repeat(trial, "x", 4097));
    add_file(image, "/ownerless")->permission = PERMISSION(0, 0644);
    name_image_add_block(image, add_file(image, "/ancient"), 1)->id = (uint64_t)-5;
    assert_string_equal(write_and_check(image),
                        "open-files /a/b\\x1b[2J/open; striped-files /a/striped; "
                        "encryption /a/secret; storage-policies /cold; xattrs /big; names /link; "
                        "access /ownerless; blocks /ancient; ");
}

static void names_and_counts_are_taken_up_to_their_limits(struct trial *trial)
{
    static const char *const refused[] = {"/.snapshot", "/.reserved", "/..", "/\xff"};
    struct name_image *image = name_image_new(trial);
    Fsimage__File *file =
        add_file(image, trial_format(trial, "/%s", trial_repeat(trial, "n", 255)));

    file->replication = 512;
    for (size_t i = 0; i < XATTRS_MAX_COUNT; i++)
        name_image_add_xattr(image, &file->xattrs, trial_format(trial, "user.%zu", i), "");
    assert_string_equal(write_and_check(image), "");
    file->replication++;
    name_image_add_xattr(image, &file->xattrs, "user.more", "");
    assert_says(write_and_check(image), "xattrs /nnn");
    assert_says(check(image), "blocks /nnn");

    for (size_t i = 0; i <= COUNT_OF(refused); i++) {
        image = name_image_new(trial);
        add_file(image, i < COUNT_OF(refused)
                            ? refused[i]
                            : trial_format(trial, "/%s", trial_repeat(trial, "n", 256)));
        assert_says(write_and_check(image), "names /");
    }
}

static void a_path_that_no_request_could_name_is_listed(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);
    const char *name = trial_repeat(trial, "n", 255);
    const char *path = "";

    for (size_t levels = 0; levels < PATH_MAX_SIZE / 256; levels++)
        name_image_add(image, path = trial_format(trial, "%s/%s", path, name), INODE_DIRECTORY);
    assert_string_equal(write_and_check(image), "");
    add_file(image, trial_format(trial, "%s/f", path));
    assert_string_equal(write_and_check(image), "names /; ");
}

static void what_the_other_sections_hold_is_listed(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);
    Fsimage__SecretsHeader *secrets = NEW(trial, secrets_header);
    Fsimage__CodingPolicies *policies = NEW(trial, coding_policies);

    SET(image->counters, rolling_upgrade_ms, 1);
    SET(*secrets, token_count, 2);
    name_image_add_record(image, SECTION_SECRETS, &secrets->base);
    for (uint32_t id = 63; id <= 64; id++) {
        Fsimage__CodingPolicy *policy = *PUSH(trial, policies, items) = NEW(trial, coding_policy);
        SET(*policy, id, id);
        SET(*policy, name, string_to_pb(id == 64 ? "own" : "built-in"));
    }
    name_image_add_record(image, SECTION_CODING_POLICIES, &policies->base);
    assert_string_equal(write_and_check(image), "upgrade fsimage_0000000000000000700; ec-policies "
                                                "own; tokens fsimage_0000000000000000700; ");
}

static void an_upgrade_that_could_be_rolled_back_is_listed(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);

    assert_ok(path_make_directory(trial_path(trial, "name/previous"), &trial->err), &trial->err);
    assert_string_equal(write_and_check(image), "upgrade name; ");
}

static void inodes_that_no_path_leads_to_are_listed(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);

    name_image_add(image, "/a", INODE_DIRECTORY);
    uint64_t id = name_image_add(image, "/a/b", INODE_DIRECTORY)->id;
    name_image_find(image, "/a")->parent_id = one_in(trial, 2) ? id : NO_DIRECTORY;
    assert_says(write_and_check(image), trial_format(trial, "orphans inode %" PRIu64 "; ", id));
}

/* The log */

static void put_segment(struct name_image *image, const char *name, uint64_t first_txid,
                        const char *operations)
{
    write_contents(name_image_file(image, name),
                   edits_segment(image->trial, first_txid, operations));
}

#define OPEN_SEGMENT "edits_inprogress_0000000000000000701"

static void only_the_markers_of_segments_may_follow_the_image(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);

    name_image_write(image);
    write_contents(name_image_file(image, "fsimage_0000000000000000600"), bytes_of_string("old"));
    write_contents(name_image_file(image, "fsimage.ckpt_0000000000000000900"), bytes_of("", 0));
    put_segment(image, "edits_698-700", 698, START_SEGMENT AN_EDIT END_SEGMENT);
    put_segment(image, "edits_701-702", 701, START_SEGMENT END_SEGMENT);
    put_segment(image, "edits_inprogress_703", 703, START_SEGMENT);
    assert_string_equal(check(image), "");
    put_segment(image, "edits_inprogress_703", 703, START_SEGMENT AN_EDIT);
    assert_string_equal(check(image), "newer-edits edits_inprogress_703; ");

    /* Damage must not hide that edit. */
    size_t size = edits_segment(trial, 703, START_SEGMENT AN_EDIT).size;
    for (size_t offset = 0; offset < size; offset++) {
        flip_byte(name_image_file(image, "edits_inprogress_703"), offset);
        assert_string_equal(check(image), "newer-edits edits_inprogress_703; ");
        flip_byte(name_image_file(image, "edits_inprogress_703"), offset);
    }
    put_segment(image, "edits_inprogress_703", 703, START_SEGMENT);
    put_segment(image, "edits_701-702", 701, START_SEGMENT);
    assert_says(check(image), "newer-edits edits_701-702; ");
}

static void a_log_that_is_kept_elsewhere_has_to_be_shown(struct trial *trial)
{
    static const char unseen[] = "unseen-edits fsimage_0000000000000000700; ";
    static const char version[] = "namespaceID=%d\nclusterID=CID-a\\:b\ncTime=1700000000000\n"
                                  "storageType=JOURNAL_NODE\nlayoutVersion=-66\n";
    struct name_image *image = name_image_new(trial);

    name_image_write(image);
    write_contents(name_image_file(image, "seen_txid"), bytes_of_string("750"));
    assert_string_equal(check(image), unseen);
    put_segment(image, "edits_inprogress_750", 750, START_SEGMENT);
    assert_string_equal(check(image), unseen);

    write_contents(name_image_file(image, "seen_txid"), bytes_of_string("700"));
    assert_int_equal(unlink(name_image_file(image, "edits_inprogress_750")), 0);
    assert_int_equal(unlink(name_image_file(image, OPEN_SEGMENT)), 0);
    assert_string_equal(check(image), unseen);

    const char *paths[] = {image->directory, trial_path(trial, "journal")};
    const char *segment = trial_path(trial, "journal/" OPEN_SEGMENT);
    assert_ok(path_make_directory(paths[1], &trial->err), &trial->err);
    write_contents(trial_path(trial, "journal/VERSION"),
                   bytes_of_string(trial_format(trial, version, 77)));
    write_contents(segment, edits_segment(trial, 701, START_SEGMENT));
    assert_string_equal(check_paths(trial, paths, 2), "");
    write_contents(segment, edits_segment(trial, 701, START_SEGMENT AN_EDIT));
    assert_string_equal(check_paths(trial, paths, 2), "newer-edits " OPEN_SEGMENT "; ");
    write_contents(trial_path(trial, "journal/VERSION"),
                   bytes_of_string(trial_format(trial, version, 78)));
    assert_says(check_paths(trial, paths, 2), "journal is another namespace's");
}

/* Damage */

static void version_is_read_however_it_was_saved_or_is_refused_by_name(struct trial *trial)
{
    static const struct {
        const char *old, *new, *words;
    } changes[] = {
        {"#Mon", "\xef\xbb\xbf#Mon", NULL},
        {"namespaceID=77\n", "  NAMESPACEID = 77 \r\n\r\n", NULL},
        {"namespaceID=77", "namespaceID=78", "and the VERSION beside it of 78"},
        {"namespaceID=77", "namespaceID=7,7", "VERSION: namespaceID is \"7,7\""},
        {"cTime=", "#cTime=", "VERSION: cTime is missing"},
        {"cTime=", "clusterID=", "VERSION, line 4: clusterID is given twice"},
        {"\\:", "\\u00e9", "VERSION, line 3: clusterID has an escape"},
        {"NAME_NODE", "DATA_NODE", "not a NameNode's directory"},
        {"-66", "-68", "has the layout -68"},
    };
    struct name_image *image = name_image_new(trial);
    const char *text = NAME_IMAGE_VERSION;

    name_image_write(image);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const char *at = strstr(text, changes[i].old);
        write_contents(name_image_file(image, "VERSION"),
                       bytes_of_string(trial_format(trial, "%.*s%s%s", (int)(at - text), text,
                                                    changes[i].new, at + strlen(changes[i].old))));
        if (changes[i].words == NULL)
            assert_string_equal(check(image), "");
        else
            assert_says(check(image), changes[i].words);
    }
}

static void an_image_that_contradicts_itself_is_refused(struct trial *trial)
{
    struct name_image *image = name_image_example(trial);
    name_image_find(image, "/d/g")->inode = NULL;
    assert_says(write_and_check(image), "is missing, is listed twice, or is of the wrong type");

    image = name_image_example(trial);
    name_image_find(image, "/empty")->parent_id = name_image_find(image, "/d/f")->id;
    assert_says(write_and_check(image), "is missing, is listed twice, or is of the wrong type");

    image = name_image_example(trial);
    name_image_find(image, "/d/g")->inode->id = name_image_find(image, "/d/f")->id;
    assert_says(write_and_check(image), "it has two inodes");

    image = name_image_example(trial);
    name_image_find(image, "/d/g")->inode->name = string_to_pb("f");
    assert_says(write_and_check(image), "has two entries named \"f\"");

    image = name_image_example(trial);
    name_image_find(image, "/d/g")->inode->file->blocks[0]->id--;
    assert_says(write_and_check(image), "it lists the block 1073741825 twice");

    image = name_image_example(trial);
    image->last_inode_id--;
    assert_says(write_and_check(image), "is malformed");

    image = name_image_example(trial);
    image->counters.txid--;
    assert_says(write_and_check(image), "it holds txid 699");

    image = name_image_example(trial);
    image->codec = "Lzo";
    assert_says(write_and_check(image), "dfs.image.compress");
}

/* With a checksum that fits, as if the NameNode had written it so, a change may be harmless. */
static void damage_anywhere_is_refused_by_the_files_name(struct trial *trial)
{
    static const char *const codecs[] = {NULL, "Default", "ZStandard", "Snappy", "Lz4", "BZip2"};
    struct name_image *image = name_image_example(trial);

    image->codec = codecs[(trial->seed - 1) % COUNT_OF(codecs)];
    assert_string_equal(write_and_check(image), "");
    struct bytes sound = read_contents(trial, image->image_path);
    for (size_t offset = 0; offset < sound.size; offset += image->codec ? 1 + roll(trial, 40) : 1) {
        uint8_t byte = sound.data[offset] ^ (uint8_t)(1 + roll(trial, 255));

        write_contents(image->image_path, sound);
        name_image_sign(image);
        overwrite(image->image_path, offset, bytes_of(&byte, 1));
        assert_says(check(image), trial_format(trial, "error: %s ", image->image_path));

        name_image_sign(image);
        if (strstr(check(image), "error: ") != NULL)
            assert_says(trial->err.message, image->image_path);

        write_contents(image->image_path, bytes_of(sound.data, offset));
        name_image_sign(image);
        assert_says(check(image), trial_format(trial, "error: %s is damaged", image->image_path));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(each_file_that_cairn_cannot_hold_is_listed_by_its_path),
        EXAMPLE(names_and_counts_are_taken_up_to_their_limits),
        EXAMPLE(a_path_that_no_request_could_name_is_listed),
        EXAMPLE(what_the_other_sections_hold_is_listed),
        EXAMPLE(an_upgrade_that_could_be_rolled_back_is_listed),
        PROPERTY(inodes_that_no_path_leads_to_are_listed, 6),
        EXAMPLE(only_the_markers_of_segments_may_follow_the_image),
        EXAMPLE(a_log_that_is_kept_elsewhere_has_to_be_shown),
        EXAMPLE(version_is_read_however_it_was_saved_or_is_refused_by_name),
        PROPERTY(an_image_that_contradicts_itself_is_refused, 5),
        PROPERTY(damage_anywhere_is_refused_by_the_files_name, 6),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
