#include "server/import/fsimage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "proto/message.h"

#define MAGIC_SIZE (sizeof FSIMAGE_MAGIC - 1)
#define PART_SUFFIX "_SUB"

const char *const section_names[SECTION_COUNT] = {
    [SECTION_COUNTERS] = "NS_INFO",
    [SECTION_STRINGS] = "STRING_TABLE",
    [SECTION_INODES] = "INODE",
    [SECTION_CHILDREN] = "INODE_DIR",
    [SECTION_OPEN_FILES] = "FILES_UNDERCONSTRUCTION",
    [SECTION_REFERENCES] = "INODE_REFERENCE",
    [SECTION_SNAPSHOTS] = "SNAPSHOT",
    [SECTION_SNAPSHOT_DIFFS] = "SNAPSHOT_DIFF",
    [SECTION_SECRETS] = "SECRET_MANAGER",
    [SECTION_CACHE] = "CACHE_MANAGER",
    [SECTION_CODING_POLICIES] = "ERASURE_CODING",
};

int fsimage_damaged(const struct fsimage *image, struct cairn_error *err, const char *format, ...)
{
    char how[CAIRN_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(how, sizeof how, format, arguments);
    va_end(arguments);
    return error_set(err, CAIRN_DAMAGED, "%s is damaged: %s", image->file.path, how);
}

int layout_check(int64_t layout, const char *path, struct cairn_error *err)
{
    if (layout <= OLDEST_LAYOUT && layout >= NEWEST_LAYOUT)
        return 0;
    return error_set(err, CAIRN_UNSUPPORTED,
                     "%s has the layout %" PRId64 "; Cairn reads %d (Hadoop 2.6) to %d (3.4)", path,
                     layout, OLDEST_LAYOUT, NEWEST_LAYOUT);
}

static bool names_a_part(struct bytes name)
{
    struct bytes suffix = bytes_of_string(PART_SUFFIX);

    return name.size > suffix.size &&
           bytes_equal(bytes_after(name, name.size - suffix.size), suffix);
}

static int note_section(struct fsimage *image, const Fsimage__Section *section, uint64_t end,
                        struct cairn_error *err)
{
    struct bytes name = from_pb(section->name);
    size_t i = 0;

    if (section->offset < MAGIC_SIZE || section->offset > end ||
        section->size > end - section->offset)
        return fsimage_damaged(image, err, "its section %s lies outside it", QUOTED(name));
    if (names_a_part(name))
        return 0;
    while (i < SECTION_COUNT && !bytes_equal(name, bytes_of_string(section_names[i])))
        i++;
    if (i == SECTION_COUNT)
        return error_set(err, CAIRN_UNSUPPORTED, "%s has a section %s, which Cairn does not know",
                         image->file.path, QUOTED(name));
    if (image->sections[i].offset != 0)
        return fsimage_damaged(image, err, "it has two sections %s", QUOTED(name));
    image->sections[i] = (struct file_range){section->offset, section->size};
    return 0;
}

static int read_summary(struct fsimage *image, struct file_range where, struct arena *arena,
                        struct cairn_error *err)
{
    const char *path = image->file.path;
    uint8_t *data = arena_alloc(arena, where.size);
    struct reader reader = reader_of(bytes_of(data, where.size));

    TRY(file_read(&image->file, where.offset, data, where.size, err));
    const Fsimage__Summary *summary =
        message_unpack(&fsimage__summary__descriptor, take_sized(&reader), arena);
    if (summary == NULL || reader.rest.size > 0 || summary->file_version != FSIMAGE_FILE_VERSION)
        return fsimage_damaged(image, err, "it is cut short, or its summary is malformed");
    TRY(layout_check((int32_t)summary->layout, path, err));
    image->codec = codec_find(from_pb(summary->codec));
    if (image->codec == NULL && summary->codec.len > 0)
        return error_set(err, CAIRN_UNSUPPORTED,
                         "%s is compressed with %s, which Cairn cannot read; save the namespace "
                         "again with dfs.image.compress set to false",
                         path, QUOTED(from_pb(summary->codec)));
    for (size_t i = 0; i < summary->n_sections; i++)
        TRY(note_section(image, summary->sections[i], where.offset, err));
    return 0;
}

static int find_summary(const struct fsimage *image, struct file_range *where,
                        struct cairn_error *err)
{
    char magic[MAGIC_SIZE];
    uint32_t tail;
    uint64_t end;

    TRY(file_size(&image->file, &end, err));
    TRY(file_read(&image->file, 0, magic, sizeof magic, err));
    if (memcmp(magic, FSIMAGE_MAGIC, sizeof magic) != 0)
        return fsimage_damaged(image, err, "it does not start as an image of Hadoop 2.4 or later");
    end -= sizeof tail;
    TRY(file_read(&image->file, end, &tail, sizeof tail, err));
    where->size = be32toh(tail);
    where->offset = end - where->size;
    if (where->size > FSIMAGE_MAX_SUMMARY_BYTES || where->size + MAGIC_SIZE > end)
        return fsimage_damaged(image, err, "it is cut short, or its summary's size is wrong");
    return 0;
}

int fsimage_open(struct fsimage *image, const char *path, struct cairn_error *err)
{
    struct arena arena = {0};
    struct file_range summary = {0};

    *image = (struct fsimage){0};
    TRY(file_open(&image->file, path, FILE_READ, err));
    TRY(find_summary(image, &summary, err));
    int rc = read_summary(image, summary, &arena, err);
    arena_free(&arena);
    return rc;
}

void fsimage_close(struct fsimage *image)
{
    file_close(&image->file);
}
