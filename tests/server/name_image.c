#include "tests/server/name_image.h"

#include <bzlib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "server/import/checksum.h"
#include "tests/server/damage.h"

#define KIND_BITS 3
#define NEW(image, type) new_message((image)->trial, &fsimage__##type##__descriptor)

static uint32_t add_string(struct name_image *image, uint32_t kind, const char *text)
{
    Fsimage__NumberedString *string = NEW(image, numbered_string);
    uint32_t number = 1;

    for (size_t i = 0; i < image->n_strings; i++)
        number += image->strings[i]->number >> (32 - KIND_BITS) == kind;
    SET(*string, number, kind << (32 - KIND_BITS) | number);
    SET(*string, text, string_to_pb(text));
    *PUSH(image->trial, image, strings) = string;
    return number;
}

struct name_image *name_image_new(struct trial *trial)
{
    struct name_image *image = ARENA_NEW(&trial->arena, struct name_image);

    *image = (struct name_image){.trial = trial, .counters = FSIMAGE__COUNTERS__INIT};
    SET(image->counters, namespace_id, 77);
    SET(image->counters, txid, NAME_IMAGE_TXID);
    SET(image->counters, last_block_id, 1U << 30);
    SET(image->counters, last_stamp, 1000);
    add_string(image, 1, "alice");
    add_string(image, 1, "bob");
    add_string(image, 2, "staff");
    name_image_add(image, "", INODE_DIRECTORY)->directory->max_names = INT64_MAX;
    return image;
}

struct name_entry *name_image_find(struct name_image *image, const char *path)
{
    for (size_t i = image->n_entries; i-- > 0;)
        if (strcmp(image->entries[i].path, path) == 0)
            return &image->entries[i];
    fail_msg("there is no %s", path);
    return image->entries;
}

static void add_body(struct name_image *image, Fsimage__Inode *inode)
{
    uint64_t time_ms = roll(image->trial, (uint64_t)1 << 42);

    if (inode->type == INODE_FILE) {
        inode->file = NEW(image, file);
        SET(*inode->file, replication, 3);
        SET(*inode->file, block_size, 128 * MIB);
        SET(*inode->file, permission, PERMISSION(ALICE, 0644));
        SET(*inode->file, mtime_ms, time_ms);
        SET(*inode->file, atime_ms, time_ms / 2);
    } else if (inode->type == INODE_DIRECTORY) {
        inode->directory = NEW(image, directory);
        SET(*inode->directory, permission, PERMISSION(ALICE, 0755));
        SET(*inode->directory, mtime_ms, time_ms);
        SET(*inode->directory, max_names, UINT64_MAX);
        SET(*inode->directory, max_space, UINT64_MAX);
    } else {
        inode->symlink = NEW(image, symlink);
        SET(*inode->symlink, permission, PERMISSION(ALICE, 0777));
        SET(*inode->symlink, target, string_to_pb("../target"));
        SET(*inode->symlink, mtime_ms, time_ms);
    }
}

Fsimage__Inode *name_image_add(struct name_image *image, const char *path, enum inode_type type)
{
    struct trial *trial = image->trial;
    struct name_entry entry = {.inode = NEW(image, inode), .id = ROOT_ID, .path = path};
    const char *slash = strrchr(path, '/');

    if (slash != NULL) {
        entry.id = image->last_inode_id + 1 + roll(trial, 40);
        entry.parent_id =
            name_image_find(image, trial_format(trial, "%.*s", (int)(slash - path), path))->id;
        SET(*entry.inode, name, string_to_pb(slash + 1));
    }
    entry.inode->type = type;
    entry.inode->id = image->last_inode_id = entry.id;
    add_body(image, entry.inode);
    *PUSH(trial, image, entries) = entry;
    return entry.inode;
}

Fsimage__Block *name_image_add_block(struct name_image *image, Fsimage__File *file, uint64_t length)
{
    Fsimage__Block *block = NEW(image, block);

    block->id = ++image->counters.last_block_id;
    block->stamp = ++image->counters.last_stamp;
    SET(*block, length, length);
    return *PUSH(image->trial, file, blocks) = block;
}

void name_image_add_xattr(struct name_image *image, Fsimage__Xattrs **xattrs, const char *name,
                          const char *value)
{
    static const struct {
        const char *prefix;
        uint32_t bits;
    } namespaces[] = {{"user.", 0},
                      {"trusted.", 1U << 30},
                      {"security.", 2U << 30},
                      {"system.", 3U << 30},
                      {"raw.", 1U << 5}};
    Fsimage__Xattr *xattr = NEW(image, xattr);

    xattr->name = add_string(image, 3, strchr(name, '.') + 1) << 6;
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (strstr(name, namespaces[i].prefix) == name)
            xattr->name |= namespaces[i].bits;
    SET(*xattr, value, string_to_pb(value));
    if (*xattrs == NULL)
        *xattrs = NEW(image, xattrs);
    *PUSH(image->trial, *xattrs, items) = xattr;
}

void name_image_add_acl_entry(struct name_image *image, Fsimage__Acl **acl, uint32_t bits)
{
    if (*acl == NULL)
        *acl = NEW(image, acl);
    *PUSH(image->trial, *acl, entries) = bits;
}

void name_image_add_record(struct name_image *image, enum section_name section,
                           const ProtobufCMessage *message)
{
    struct buffer records = {0};

    buffer_append(&records, image->other_sections[section]);
    put_record(&records, message);
    image->other_sections[section] = arena_copy(&image->trial->arena, buffer_bytes(&records));
    buffer_free(&records);
}

struct name_image *name_image_example(struct trial *trial)
{
    struct name_image *image = name_image_new(trial);

    name_image_add(image, "/d", INODE_DIRECTORY);
    name_image_add(image, "/d/link", INODE_SYMLINK);
    name_image_add(image, "/empty", INODE_DIRECTORY);
    Fsimage__File *file = name_image_add(image, "/d/f", INODE_FILE)->file;
    name_image_add_block(image, file, 100);
    name_image_add_acl_entry(image, &file->acl, BOB << 6 | 007);
    name_image_add_xattr(image, &file->xattrs, "user.a", "b");
    name_image_add_block(image, name_image_add(image, "/d/g", INODE_FILE)->file, 100);
    return image;
}

/* Compressing */

static void put_word(struct buffer *out, size_t value)
{
    uint32_t word = htobe32((uint32_t)value);

    buffer_append(out, bytes_of(&word, sizeof word));
}

static size_t deflate_all(struct bytes plain, int window_bits, uint8_t *to, size_t room)
{
    z_stream stream = {.next_in = (uint8_t *)plain.data, .avail_in = (unsigned)plain.size};

    stream.next_out = to;
    stream.avail_out = (unsigned)room;
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, window_bits, 1, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    (void)deflateEnd(&stream);
    return stream.total_out;
}

static struct bytes squeeze(const struct name_image *image, struct bytes plain)
{
    size_t size = 2 * plain.size + KIB;
    uint8_t *to = arena_alloc(&image->trial->arena, size);
    char *from = plain.size > 0 ? (char *)plain.data : "";
    unsigned bzip2_size = (unsigned)size;

    if (strcmp(image->codec, "Gzip") == 0)
        size = deflate_all(plain, MAX_WBITS + 16, to, size);
    else if (strcmp(image->codec, "ZStandard") == 0)
        size = ZSTD_compress(to, size, from, plain.size, 1);
    else if (strcmp(image->codec, "Snappy") == 0)
        assert_int_equal(snappy_compress(from, plain.size, (char *)to, &size), SNAPPY_OK);
    else if (strcmp(image->codec, "Lz4") == 0)
        size = (size_t)LZ4_compress_default(from, (char *)to, (int)plain.size, (int)size);
    else if (strcmp(image->codec, "BZip2") != 0)
        size = deflate_all(plain, MAX_WBITS, to, size);
    else if (BZ2_bzBuffToBuffCompress((char *)to, &bzip2_size, from, (unsigned)plain.size, 1, 0,
                                      0) == BZ_OK)
        size = bzip2_size;
    return bytes_of(to, size);
}

/* In two streams, or in one block of two chunks. */
static void put_compressed(const struct name_image *image, struct bytes plain, struct buffer *out)
{
    bool has_chunks = strcmp(image->codec, "Snappy") == 0 || strcmp(image->codec, "Lz4") == 0;
    size_t half = plain.size / 2;
    struct bytes pieces[] = {bytes_of(plain.data, half), bytes_after(plain, half)};

    if (has_chunks)
        put_word(out, plain.size);
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct bytes squeezed = squeeze(image, pieces[i]);
        if (has_chunks && pieces[i].size == 0)
            continue;
        if (has_chunks)
            put_word(out, squeezed.size);
        buffer_append(out, squeezed);
    }
}

/* Writing */

static void put_inodes(const struct name_image *image, struct buffer *out)
{
    Fsimage__InodesHeader header = FSIMAGE__INODES_HEADER__INIT;
    Fsimage__Inode **inodes = arena_alloc(&image->trial->arena, image->n_entries * sizeof(void *));
    size_t count = 0;

    for (size_t i = 0; i < image->n_entries; i++) {
        if (image->entries[i].inode == NULL)
            continue;
        size_t place = roll(image->trial, ++count);
        inodes[count - 1] = place < count - 1 ? inodes[place] : NULL;
        inodes[place] = image->entries[i].inode;
    }
    SET(header, last_id, image->last_inode_id);
    SET(header, count, count);
    put_record(out, &header.base);
    for (size_t i = 0; i < count; i++)
        put_record(out, &inodes[i]->base);
}

/* Some children are listed by a reference. */
static void put_children(const struct name_image *image, struct buffer *out,
                         struct buffer *references)
{
    Fsimage__Reference reference = FSIMAGE__REFERENCE__INIT;
    uint32_t reference_count = 0;

    for (size_t i = image->n_entries; i-- > 0;) {
        Fsimage__Children children = FSIMAGE__CHILDREN__INIT;
        SET(children, directory_id, image->entries[i].id);
        for (size_t k = 0; k < image->n_entries; k++) {
            SET(reference, id, image->entries[k].id);
            if (image->entries[k].parent_id != children.directory_id)
                continue;
            if (k % 5 != 0) {
                *PUSH(image->trial, &children, ids) = reference.id;
                continue;
            }
            put_record(references, &reference.base);
            *PUSH(image->trial, &children, references) = reference_count++;
        }
        if (children.n_ids + children.n_references > 0)
            put_record(out, &children.base);
    }
}

static void put_strings(const struct name_image *image, struct buffer *out)
{
    Fsimage__StringsHeader header = FSIMAGE__STRINGS_HEADER__INIT;

    SET(header, count, (uint32_t)image->n_strings);
    SET(header, kind_bits, KIND_BITS);
    put_record(out, &header.base);
    for (size_t i = 0; i < image->n_strings; i++)
        put_record(out, &image->strings[i]->base);
}

static void write_image(const struct name_image *image)
{
    struct trial *trial = image->trial;
    struct buffer sections[SECTION_COUNT] = {0};
    struct fsimage_writer writer;

    put_record(&sections[SECTION_COUNTERS], &image->counters.base);
    put_inodes(image, &sections[SECTION_INODES]);
    put_children(image, &sections[SECTION_CHILDREN], &sections[SECTION_REFERENCES]);
    put_strings(image, &sections[SECTION_STRINGS]);
    assert_ok(fsimage_writer_open(&writer, image->image_path, &trial->err), &trial->err);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        buffer_append(&sections[i], image->other_sections[i]);
        if (sections[i].size > 0 || i == SECTION_REFERENCES) {
            if (image->codec != NULL)
                put_compressed(image, buffer_bytes(&sections[i]), &writer.pending);
            else
                buffer_append(&writer.pending, buffer_bytes(&sections[i]));
            fsimage_writer_end_section(&writer, section_names[i]);
        }
        buffer_free(&sections[i]);
    }
    const char *codec =
        image->codec == NULL
            ? NULL
            : trial_format(trial, "org.apache.hadoop.io.compress.%sCodec", image->codec);
    assert_ok(fsimage_writer_finish(&writer, -66, codec, &trial->err), &trial->err);
    fsimage_writer_close(&writer);
}

char *name_image_file(const struct name_image *image, const char *name)
{
    return trial_format(image->trial, "%s/current/%s", image->directory, name);
}

void name_image_write(struct name_image *image)
{
    struct trial *trial = image->trial;

    image->directory = trial_path(trial, "name");
    image->image_path = name_image_file(image, "fsimage_0000000000000000700");
    assert_ok(path_make_directory(name_image_file(image, "."), &trial->err), &trial->err);
    write_contents(name_image_file(image, "VERSION"), bytes_of_string(NAME_IMAGE_VERSION));
    write_contents(name_image_file(image, "seen_txid"), bytes_of_string("701\n"));
    write_contents(name_image_file(image, "edits_inprogress_0000000000000000701"),
                   edits_segment(trial, 701, START_SEGMENT));
    write_image(image);
}

void name_image_sign(const struct name_image *image)
{
    struct cairn_error *err = &image->trial->err;
    struct file file;

    assert_ok(file_open(&file, image->image_path, FILE_READ, err), err);
    assert_ok(checksum_write(&file, err), err);
    file_close(&file);
}

struct bytes edits_segment(struct trial *trial, uint64_t first_txid, const char *operations)
{
    struct buffer out = {0};

    put_word(&out, (uint32_t)-66);
    put_word(&out, 0);
    for (size_t i = 0; operations[i] != '\0'; i++) {
        size_t start = out.size;
        buffer_append(&out, bytes_of(&operations[i], 1));
        put_word(&out, 12);
        put_word(&out, (first_txid + i) >> 32);
        put_word(&out, first_txid + i);
        put_word(&out, crc32_z(0, out.data + start, out.size - start));
    }
    buffer_append(&out, bytes_of_string("\xff\xff\xff\xff\xff\xff\xff"));
    struct bytes segment = arena_copy(&trial->arena, buffer_bytes(&out));
    buffer_free(&out);
    return segment;
}
