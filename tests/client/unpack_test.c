/* The client's own unpacking agrees with protobuf-c's, whatever the bytes. */
#include "client/unpack.h"

#include "base/random.h"
#include "proto/protocol.h"
#include "tests/support/test.h"

static void pack_reply(struct buffer *out, Pb__Reply__ResultCase result, void *body)
{
    Pb__Reply reply = PB__REPLY__INIT;

    reply.id = 300;
    reply.result_case = result;
    *reply_body(&reply) = body;
    message_pack_field(out, 1, &reply.base);
}

static struct buffer sample_replies(void)
{
    Pb__Written written = PB__WRITTEN__INIT;
    Pb__Inode file = PB__INODE__INIT;
    Pb__Inode blank = PB__INODE__INIT;
    Pb__Listing listing = PB__LISTING__INIT;
    Pb__Found found = PB__FOUND__INIT;
    struct buffer packed = {0};

    written.txid = UINT64_MAX;
    file.name = string_to_pb("a");
    file.type = PB__INODE_TYPE__FILE;
    file.mode = 0644;
    file.has_acl = true;
    file.block_size = 128 * MIB;
    listing.entries = (Pb__Inode *[]){&file, &blank, &file};
    listing.n_entries = 3;
    listing.more = true;
    found.denied = &file.name;
    found.n_denied = 1;
    pack_reply(&packed, PB__REPLY__RESULT_WRITTEN, &written);
    pack_reply(&packed, PB__REPLY__RESULT_LISTING, &listing);
    pack_reply(&packed, PB__REPLY__RESULT_FOUND, &found);
    pack_reply(&packed, PB__REPLY__RESULT_INODE, &file);
    return packed;
}

/* Returns whether the bytes are well formed. */
static bool expect_agreement(struct buffer *packed)
{
    struct arena arena = {0};
    struct buffer expected = {0};
    struct buffer actual = {0};
    void *theirs = message_unpack(&pb__replies__descriptor, buffer_bytes(packed), &arena);
    void *ours = unpack_reply(&pb__replies__descriptor, buffer_bytes(packed), &arena);

    buffer_free(packed); /* Nothing may borrow from it. */
    assert_int_equal(ours != NULL, theirs != NULL);
    if (theirs != NULL) {
        message_pack(&expected, theirs);
        message_pack(&actual, ours);
        assert_true(bytes_equal(buffer_bytes(&actual), buffer_bytes(&expected)));
    }
    buffer_free(&expected);
    buffer_free(&actual);
    arena_free(&arena);
    return theirs != NULL;
}

static void sound_replies_are_read_alike(void **state)
{
    struct buffer packed = sample_replies();

    (void)state;
    assert_true(expect_agreement(&packed));
}

/* A changed byte gives fields that are unknown, repeated, out of order or of the wrong type. */
static void so_are_changed_and_shortened_ones(void **state)
{
    const unsigned trials = 100000;
    unsigned well_formed = 0;
    uint64_t random = 1;

    (void)state;
    for (unsigned i = 0; i < trials; i++) {
        struct buffer packed = sample_replies();

        packed.data[random_below(&random, packed.size)] = (uint8_t)random_next(&random);
        if (i % 8 == 0)
            packed.size -= random_below(&random, packed.size);
        well_formed += expect_agreement(&packed);
    }
    assert_in_range(well_formed, trials / 10, trials - trials / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_replies_are_read_alike),
        cmocka_unit_test(so_are_changed_and_shortened_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
