/* What every fuzzer shares. tools/fuzz builds and runs them.
 *
 *   FUZZER --seeds=DIRECTORY   writes valid inputs there, and exits
 *   FUZZER FILE                runs one input again, and shows what the node logs */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include "proto/message.h"
#include "tests/server/trial.h"

/* Each call gets a trial of its own, with the same random numbers. */
struct fuzzer {
    void (*write_seeds)(struct trial *trial);

    /* A fuzzer takes either plain bytes, or a message of `input_type`. */
    void (*run_bytes)(struct trial *trial, struct bytes input);
    void (*run_message)(struct trial *trial, const void *input);
    const ProtobufCMessageDescriptor *input_type;

    bool needs_no_directory;
};

/* The program defines it. */
extern const struct fuzzer fuzzer;

void save_seed(struct bytes seed);
void save_seed_message(struct trial *trial, const ProtobufCMessage *seed);

/* In the trial's arena. */
ProtobufCBinaryData packed(struct trial *trial, const ProtobufCMessage *message);

/* Adds an empty message of inputs.proto to a repeated field, and gives it. */
#define APPEND_INPUT(trial, message, field, type) \
    (*PUSH(trial, message, field) = new_message(trial, &input__##type##__descriptor))

/* Fails unless it is what cairn_error.h promises: one line of UTF-8. */
void assert_one_line(struct bytes message);

#endif
