/* Writing a NameNode's image (fsimage.h), a section after another. */
#ifndef SERVER_IMPORT_FSIMAGE_WRITER_H
#define SERVER_IMPORT_FSIMAGE_WRITER_H

#include "server/import/fsimage.h"

/* Gives an optional field of a message its value. It evaluates `message` twice. */
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

/* All zeros is a closed one. */
struct fsimage_writer {
    struct file file;
    uint64_t written;
    struct buffer pending; /* What follows that. */
    Fsimage__Section sections[2 * SECTION_COUNT];
    size_t section_count;
    uint64_t section_start;
};

/* Call fsimage_writer_close whatever happens. */
int fsimage_writer_open(struct fsimage_writer *writer, const char *path, struct cairn_error *err);
void fsimage_writer_close(struct fsimage_writer *writer);

int fsimage_writer_add(struct fsimage_writer *writer, const ProtobufCMessage *message,
                       struct cairn_error *err);

/* `name` must last. */
void fsimage_writer_end_section(struct fsimage_writer *writer, const char *name);

/* Writes the summary and the checksum's file, and syncs both. `codec` is a class's name, or NULL.
 */
int fsimage_writer_finish(struct fsimage_writer *writer, int layout, const char *codec,
                          struct cairn_error *err);

/* Appends the message behind its size. */
void put_record(struct buffer *out, const ProtobufCMessage *message);

#endif
