/* Making batches and files, as inputs.proto describes them, that pass their checksums. */
#ifndef TESTS_FUZZ_FORGE_H
#define TESTS_FUZZ_FORGE_H

#include "inputs.pb-c.h"
#include "server/editlog/editlog.h"
#include "tests/server/trial.h"

/* It lives in the trial's arena. */
struct batch forge_batch(struct trial *trial, const Input__LogBatch *input,
                         struct position previous, uint64_t epoch);

/* The other way round: describes the log's batch that follows `*txid`, and moves past it. Returns
 * NULL at the end. */
Input__LogBatch *describe_batch(struct trial *trial, struct editlog *log, uint64_t *txid);

/* Mends the checksums of what follows the sealed record at the start of a file. */
typedef void mend_fn(uint8_t *data, size_t size);

/* `damage` and `mend` may be NULL. */
void damage_file(struct trial *trial, const char *path, const Input__Damage *damage, mend_fn *mend);

/* Damage that does no harm, for a mutation to start from. */
Input__Damage *slight_damage(struct trial *trial, bool is_sealed);

#endif
