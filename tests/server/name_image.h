/* A NameNode's directory, made to order. All of it lives in the trial's arena. */
#ifndef TESTS_SERVER_NAME_IMAGE_H
#define TESTS_SERVER_NAME_IMAGE_H

#include "server/import/fsimage_writer.h"
#include "server/namespace/inode.h"
#include "tests/server/requests.h"

#define NAME_IMAGE_TXID ((uint64_t)700)
#define NAME_IMAGE_VERSION                                                      \
    "#Mon Jan 01 00:00:00 UTC 2024\nnamespaceID=77\nclusterID=CID-a\\:b\n"      \
    "cTime=1700000000000\nstorageType=NAME_NODE\nblockpoolID=BP-1-10.0.0.1-2\n" \
    "layoutVersion=-66\n"

/* The numbers of its strings. Each kind has its own. */
enum {
    ALICE = 1,
    BOB = 2,
    STAFF = 1,
};

#define PERMISSION(owner, mode) ((uint64_t)(owner) << 40 | (uint64_t)STAFF << 16 | (mode))

struct name_entry {
    Fsimage__Inode *inode; /* NULL if it is only listed. */
    uint64_t id;
    uint64_t parent_id; /* NO_DIRECTORY if it is not listed. */
    const char *path;
};

struct name_image {
    struct trial *trial;
    const char *codec; /* As in "Gzip"; NULL for none. */
    Fsimage__Counters counters;
    uint64_t last_inode_id;
    struct name_entry *entries; /* The root first. */
    size_t n_entries;
    Fsimage__NumberedString **strings;
    size_t n_strings;
    struct bytes other_sections[SECTION_COUNT]; /* Those with no data are left out. */

    /* Once it is written. */
    const char *directory, *image_path;
};

/* With only its root. */
struct name_image *name_image_new(struct trial *trial);

/* With /empty, and in /d the files f and g and a link. */
struct name_image *name_image_example(struct trial *trial);

/* The parent must be there. */
Fsimage__Inode *name_image_add(struct name_image *image, const char *path, enum inode_type type);
struct name_entry *name_image_find(struct name_image *image, const char *path);

Fsimage__Block *name_image_add_block(struct name_image *image, Fsimage__File *file,
                                     uint64_t length);

/* `name` is as in "raw.NAME". */
void name_image_add_xattr(struct name_image *image, Fsimage__Xattrs **xattrs, const char *name,
                          const char *value);
void name_image_add_acl_entry(struct name_image *image, Fsimage__Acl **acl, uint32_t bits);
void name_image_add_record(struct name_image *image, enum section_name section,
                           const ProtobufCMessage *message);

/* As a NameNode leaves it after saving its namespace. It may be written again. */
void name_image_write(struct name_image *image);

/* Brings the checksum up to date with the image's file. */
void name_image_sign(const struct name_image *image);

/* The path of a file beside the image. */
char *name_image_file(const struct name_image *image, const char *name);

/* A segment with a record for each of the operations, a byte each. */
struct bytes edits_segment(struct trial *trial, uint64_t first_txid, const char *operations);
#define START_SEGMENT "\030"
#define END_SEGMENT "\027"
#define AN_EDIT "\003"

#endif
