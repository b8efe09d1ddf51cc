/* Reading the messages of one section of a NameNode's image. */
#ifndef SERVER_IMPORT_SECTION_H
#define SERVER_IMPORT_SECTION_H

#include "base/arena.h"
#include "server/import/fsimage.h"

struct section;

/* Calls `read` with the section, which is empty if the image lacks it. */
typedef int section_fn(void *context, struct section *section, struct cairn_error *err);
int section_read(const struct fsimage *image, enum section_name name, void *context,
                 section_fn *read, struct cairn_error *err);

/* Points `*message` at the next one, or sets it to NULL at the end. It lasts until the next call.
 */
int section_next(struct section *section, const ProtobufCMessageDescriptor *type, void *message,
                 struct cairn_error *err);

/* The same, where the end would be damage. */
int section_expect(struct section *section, const ProtobufCMessageDescriptor *type, void *message,
                   struct cairn_error *err);

/* Fails unless all has been read. */
int section_expect_end(struct section *section, struct cairn_error *err);

/* Fails with CAIRN_DAMAGED, in words that name the file and the section, and go on with `how`. */
int section_damaged(const struct section *section, const char *how, struct cairn_error *err);

#endif
