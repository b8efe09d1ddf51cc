#include "server/import/name_directory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "server/import/edits.h"
#include "server/import/fsimage.h"
#include "server/import/small_file.h"
#include "server/position.h"

#define IN_PROGRESS UINT64_MAX

struct segment_file {
    char *path;
    uint64_t first_txid, last_txid; /* As its name has them. */
};

struct survey {
    struct name_directory *directory;
    struct obstacles *obstacles;
    const char *current; /* The one that is being listed. */
    bool has_image;
    uint64_t image_txid; /* Of the newest so far. */
    uint64_t seen_txid;
    struct segment_file *segments;
    size_t segment_count, segment_capacity;
};

char *name_directory_image_path(const char *current, uint64_t txid)
{
    return must_format("%s/fsimage_%019" PRIu64, current, txid);
}

/* Takes `prefix` and a txid off the front of `*text`. */
static bool take_txid(const char **text, const char *prefix, uint64_t *txid)
{
    if (!bytes_start_with(bytes_of_string(*text), bytes_of_string(prefix)))
        return false;
    *text += strlen(prefix);
    return text_take_number(text, txid) && *txid < COUNTER_LIMIT;
}

static bool is_named(const char *name, const char *prefix, uint64_t *txid)
{
    return take_txid(&name, prefix, txid) && *name == '\0';
}

static void note_name(void *context, const char *name)
{
    struct survey *survey = context;
    struct segment_file segment = {.last_txid = IN_PROGRESS};
    const char *rest = name;
    uint64_t txid;

    if (is_named(name, "fsimage_", &txid)) {
        survey->has_image = true;
        survey->image_txid = MAX(survey->image_txid, txid);
    } else if (is_named(name, "edits_inprogress_", &segment.first_txid) ||
               (take_txid(&rest, "edits_", &segment.first_txid) &&
                is_named(rest, "-", &segment.last_txid))) {
        segment.path = must_format("%s/%s", survey->current, name);
        survey->segments = must_grow(survey->segments, survey->segment_count,
                                     &survey->segment_capacity, sizeof segment);
        survey->segments[survey->segment_count++] = segment;
    }
}

static bool is_in_use(const char *current)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    char *path = must_format("%s/../in_use.lock", current);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    free(path);
    if (fd < 0)
        return false;
    bool is_locked = fcntl(fd, F_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}

static int read_seen_txid(struct survey *survey, struct cairn_error *err)
{
    char *path = must_format("%s/seen_txid", survey->current);
    struct small_file seen;
    uint64_t txid = 0;

    int rc = small_file_read(&seen, path, err);
    if (rc == 0 && !is_named(seen.text, "", &txid))
        rc = error_set(err, CAIRN_DAMAGED, "%s is damaged: %s is not a txid", path,
                       QUOTED_STRING(seen.text));
    survey->seen_txid = MAX(survey->seen_txid, txid);
    free(path);
    return rc;
}

static int survey_first(struct survey *survey, const char *path, struct cairn_error *err)
{
    struct name_directory *directory = survey->directory;

    TRY(version_read(&directory->version, survey->current, err));
    TRY(layout_check(directory->version.layout, path, err));
    TRY(path_list(survey->current, survey, note_name, err));
    if (!survey->has_image || directory->version.pool_id[0] == '\0')
        return error_set(err, CAIRN_NOT_FOUND,
                         "%s holds no fsimage; name a dfs.namenode.name.dir first", path);
    directory->image_txid = survey->image_txid;
    directory->image_path = name_directory_image_path(survey->current, survey->image_txid);
    if (path_exists_in(survey->current, "../previous"))
        obstacles_add(survey->obstacles, OBSTACLE_UPGRADE, bytes_of_string(path),
                      "it has a directory \"previous\"");
    return 0;
}

static int survey_other(struct survey *survey, const char *path, struct cairn_error *err)
{
    const struct version_file *first = &survey->directory->version;
    struct version_file version;

    TRY(version_read(&version, survey->current, err));
    if (version.namespace_id != first->namespace_id || version.created_ms != first->created_ms ||
        strcmp(version.cluster_id, first->cluster_id) != 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s is another namespace's: its VERSION has another namespaceID, "
                         "clusterID or cTime",
                         path);
    TRY(path_list(survey->current, survey, note_name, err));
    if (survey->image_txid > survey->directory->image_txid)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s has a newer image; name it first", path);
    return 0;
}

static int survey_one(struct survey *survey, const char *path, struct cairn_error *err)
{
    bool is_first = survey->directory->image_path == NULL;

    if (!path_exists_in(survey->current, "VERSION"))
        return error_set(err, CAIRN_NOT_FOUND,
                         "%s is not a NameNode's or a journal's directory: it has no "
                         "current/VERSION",
                         path);
    TRY((is_first ? survey_first : survey_other)(survey, path, err));
    if (!path_exists_in(survey->current, "seen_txid"))
        return 0; /* A JournalNode has none, and may go on running. */
    if (is_in_use(survey->current))
        obstacles_add(survey->obstacles, OBSTACLE_RUNNING, bytes_of_string(path),
                      "its in_use.lock is locked");
    return read_seen_txid(survey, err);
}

static int compare_segments(const void *a, const void *b)
{
    uint64_t first = ((const struct segment_file *)a)->first_txid;
    uint64_t second = ((const struct segment_file *)b)->first_txid;

    return (first > second) - (first < second);
}

/* `reached` is how far the log has been seen to go on from the image without a gap. */
static int check_segment(struct survey *survey, const struct segment_file *segment,
                         uint64_t *reached, struct cairn_error *err)
{
    uint64_t image_txid = survey->directory->image_txid;
    struct bytes where = bytes_of_string(segment->path);
    struct edits_tally tally;

    TRY(edits_count(segment->path, image_txid, &tally, err));
    if (tally.last_txid >= COUNTER_LIMIT)
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: a txid is too high", segment->path);
    uint64_t end = MAX(tally.last_txid, segment->first_txid);
    bool is_whole = segment->last_txid == IN_PROGRESS ? !tally.is_broken || end < image_txid
                                                      : tally.last_txid == segment->last_txid;
    if (tally.newer > 0)
        obstacles_add(survey->obstacles, OBSTACLE_NEWER_EDITS, where,
                      "%" PRIu64 " after txid %" PRIu64, tally.newer, image_txid);
    else if (!is_whole)
        obstacles_add(survey->obstacles, OBSTACLE_NEWER_EDITS, where,
                      "it is damaged or cut short at txid %" PRIu64 ", so it may have had some",
                      end);
    if (segment->first_txid <= *reached + 1)
        *reached = MAX(*reached, end);
    survey->seen_txid = MAX(survey->seen_txid, end);
    return 0;
}

/* Saving the namespace starts a new segment. Where there is none, as in a standby's directory, the
 * log may have gone on elsewhere. */
static int check_log(struct survey *survey, struct cairn_error *err)
{
    struct name_directory *directory = survey->directory;
    uint64_t reached = directory->image_txid;

    if (survey->segment_count > 0)
        qsort(survey->segments, survey->segment_count, sizeof *survey->segments, compare_segments);
    for (size_t i = 0; i < survey->segment_count; i++)
        if (survey->segments[i].last_txid > directory->image_txid)
            TRY(check_segment(survey, &survey->segments[i], &reached, err));
    if (reached == directory->image_txid || reached < survey->seen_txid)
        obstacles_add(survey->obstacles, OBSTACLE_UNSEEN_EDITS,
                      bytes_of_string(directory->image_path),
                      "no segment of the log here holds txid %" PRIu64, reached + 1);
    directory->highest_txid = MAX(reached, survey->seen_txid);
    return 0;
}

int name_directory_read(struct name_directory *directory, const char *const *paths, size_t count,
                        struct obstacles *obstacles, struct cairn_error *err)
{
    struct survey survey = {.directory = directory, .obstacles = obstacles};
    int rc = 0;

    *directory = (struct name_directory){0};
    for (size_t i = 0; rc == 0 && i < count; i++) {
        char *current =
            must_format("%s%s", paths[i], path_exists_in(paths[i], "current") ? "/current" : "");
        survey.current = current;
        rc = survey_one(&survey, paths[i], err);
        free(current);
    }
    if (rc == 0)
        rc = check_log(&survey, err);
    for (size_t i = 0; i < survey.segment_count; i++)
        free(survey.segments[i].path);
    free(survey.segments);
    return rc;
}

void name_directory_free(struct name_directory *directory)
{
    free(directory->image_path);
    directory->image_path = NULL;
}
