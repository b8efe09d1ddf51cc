/* libFuzzer's interface, for which it installs no C header. */
#ifndef TESTS_FUZZ_LIBFUZZER_H
#define TESTS_FUZZ_LIBFUZZER_H

#include <stddef.h>
#include <stdint.h>

/* It calls these. */
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other_data,
                                 size_t other_size, uint8_t *out, size_t max_size, unsigned seed);

/* Its own mutations, which know the dictionary and what the code has compared. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#endif
