/* protobuf-c unpacks a nested message by recursion, with no limit. If a type could hold itself, a
 * small message could overflow the stack. */
#include "base/check.h"
#include "cairn.pb-c.h"
#include "edit.pb-c.h"
#include "health.pb-c.h"
#include "peer.pb-c.h"
#include "reflection.pb-c.h"
#include "tests/support/test.h"

#define MAX_DEPTH 10

/* NOLINTNEXTLINE(misc-no-recursion): it ends at MAX_DEPTH. */
static void assert_shallow(const ProtobufCMessageDescriptor *type, int depth)
{
    if (depth > MAX_DEPTH)
        fail_msg("%s can lie over %d messages deep", type->name, MAX_DEPTH);
    for (unsigned i = 0; i < type->n_fields; i++)
        if (type->fields[i].type == PROTOBUF_C_TYPE_MESSAGE)
            assert_shallow(type->fields[i].descriptor, depth + 1);
}

static void no_message_from_a_socket_or_a_disk_can_nest_deeply(void **state)
{
    const ProtobufCMessageDescriptor *const types[] = {
        &pb__batch__descriptor,
        &pb__replies__descriptor,
        &peer__message__descriptor,
        &peer__membership__descriptor,
        &edit__batch__descriptor,
        &health_pb__health_check_request__descriptor,
        &reflection_pb__server_reflection_request__descriptor,
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_shallow(types[i], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_message_from_a_socket_or_a_disk_can_nest_deeply),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
