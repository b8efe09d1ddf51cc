/* The compressed forms of an image's sections: Hadoop's codecs, each through its own library. */
#ifndef SERVER_IMPORT_CODECS_H
#define SERVER_IMPORT_CODECS_H

#include "base/buffer.h"
#include "base/check.h"

/* Of one chunk of Snappy or LZ4, before compression or after. Hadoop's default is 256 KiB. */
#define CODEC_MAX_CHUNK_BYTES (16 * MIB)

struct codec;
struct decoder;

/* By the name of its Java class; NULL if it is not known. */
const struct codec *codec_find(struct bytes class_name);

struct decoder *decoder_create(const struct codec *codec);
void decoder_destroy(struct decoder *decoder); /* Takes NULL too. */

/* Consumes some of `in`, and appends a bounded amount to `out`. If it does neither it needs more
 * input. Streams may follow one another. Returns false if the input is malformed. */
bool decoder_step(struct decoder *decoder, struct bytes *in, struct buffer *out);

/* Could the input end here? */
bool decoder_is_between_streams(const struct decoder *decoder);

#endif
