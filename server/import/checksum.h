/* The file IMAGE.md5 beside a NameNode's image, in the form that md5sum writes. */
#ifndef SERVER_IMPORT_CHECKSUM_H
#define SERVER_IMPORT_CHECKSUM_H

#include "server/io/file.h"

/* Each reads all of the image. */
int checksum_verify(const struct file *image, struct cairn_error *err);
int checksum_write(const struct file *image, struct cairn_error *err);

#endif
