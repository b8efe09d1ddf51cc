/* Mutating protobuf a field at a time, at any depth, and mending the sizes around it. Changes to
 * plain bytes would seldom leave a message that unpacks. It needs no schema: whatever reads as a
 * message is taken for one, so it also reaches those that are packed inside `bytes`.
 *
 * Both write to `out`, which may be where `message` is, and return the size: 0 if they give up. */
#ifndef TESTS_FUZZ_MUTATOR_H
#define TESTS_FUZZ_MUTATOR_H

#include "base/bytes.h"

size_t mutate_message(struct bytes message, uint8_t *out, size_t max_size, uint64_t seed);

/* Adds a field of `donor` at a place like the one that it has there. */
size_t cross_messages(struct bytes message, struct bytes donor, uint8_t *out, size_t max_size,
                      uint64_t seed);

#endif
