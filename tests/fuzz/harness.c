#include "tests/fuzz/harness.h"

#include <netdb.h>
#include <stdlib.h>

#include "base/text.h"
#include "tests/fuzz/libfuzzer.h"
#include "tests/fuzz/mutator.h"
#include "tests/server/damage.h"
#include "tests/support/scratch.h"

#define SEEDS_OPTION "--seeds="

static struct {
    const char *directory;
    size_t count;
} seeds;

/* These take the place of libc's, so that no input can reach a network. */

int socket(int domain, int type, int protocol)
{
    (void)domain, (void)type, (void)protocol;
    check_failed(__FILE__, __LINE__, "no socket is opened");
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    (void)name, (void)service, (void)req, (void)pai;
    check_failed(__FILE__, __LINE__, "no host name is resolved");
}

void save_seed(struct bytes seed)
{
    char *path = must_format("%s/seed-%zu", seeds.directory, ++seeds.count);

    write_contents(path, seed);
    free(path);
}

void save_seed_message(struct trial *trial, const ProtobufCMessage *seed)
{
    save_seed(from_pb(packed(trial, seed)));
}

ProtobufCBinaryData packed(struct trial *trial, const ProtobufCMessage *message)
{
    uint8_t *data = arena_alloc(&trial->arena, protobuf_c_message_get_packed_size(message));

    return to_pb(bytes_of(data, protobuf_c_message_pack(message, data)));
}

void assert_one_line(struct bytes message)
{
    assert_true(message.size > 0 && text_is_valid(message));
    for (size_t i = 0; i < message.size; i++)
        assert_true(message.data[i] >= ' ');
}

static struct trial begin_trial(void)
{
    return (struct trial){.directory = fuzzer.needs_no_directory ? NULL : scratch_create()};
}

static void end_trial(struct trial *trial)
{
    if (trial->directory != NULL)
        scratch_destroy(trial->directory);
    arena_free(&trial->arena);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    /* Outside a test, cmocka would exit without a word. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (*argc != 2 || !bytes_start_with(bytes_of_string((*argv)[1]), bytes_of_string(SEEDS_OPTION)))
        return 0;

    struct trial trial = begin_trial();
    seeds.directory = (*argv)[1] + strlen(SEEDS_OPTION);
    fuzzer.write_seeds(&trial);
    end_trial(&trial);
    exit(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trial trial = begin_trial();

    if (fuzzer.input_type == NULL) {
        fuzzer.run_bytes(&trial, bytes_of(data, size));
    } else {
        const void *input = message_unpack(fuzzer.input_type, bytes_of(data, size), &trial.arena);
        if (input != NULL)
            fuzzer.run_message(&trial, input);
    }
    end_trial(&trial);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return fuzzer.input_type != NULL ? mutate_message(bytes_of(data, size), data, max_size, seed)
                                     : LLVMFuzzerMutate(data, size, max_size);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other_data,
                                 size_t other_size, uint8_t *out, size_t max_size, unsigned seed)
{
    return cross_messages(bytes_of(data, size), bytes_of(other_data, other_size), out, max_size,
                          seed);
}
