/* What protocol.c and cairn_error.h say again must be what cairn.proto says. */
#include <grpc/status.h>
#include <stdlib.h>

#include "proto/protocol.h"
#include "tests/support/test.h"

static const struct method *method_at(const char *path)
{
    for (size_t i = 0; i < method_count; i++)
        if (strcmp(methods[i].path, path) == 0)
            return &methods[i];
    return NULL;
}

/* Returns how many methods the service has besides Stream. */
static size_t assert_service_is_listed(const char *name, const ProtobufCServiceDescriptor *service)
{
    size_t count = 0;

    assert_string_equal(strrchr(name, '.') + 1, service->short_name);
    for (unsigned i = 0; i < service->n_methods; i++) {
        const ProtobufCMethodDescriptor *declared = &service->methods[i];
        char *path = must_format("/%s/%s", name, declared->name);

        if (strcmp(path, STREAM_METHOD) != 0) {
            const struct method *method = method_at(path);

            assert_non_null(method);
            assert_ptr_equal(method_request_type(method), declared->input);
            assert_ptr_equal(method_result_type(method), declared->output);
            count++;
        }
        free(path);
    }
    return count;
}

static void the_table_has_each_method_with_its_types(void **state)
{
    (void)state;
    assert_int_equal(assert_service_is_listed(NAMESPACE_SERVICE, &pb__namespace__descriptor) +
                         assert_service_is_listed(FEED_SERVICE, &pb__feed__descriptor) +
                         assert_service_is_listed(ADMIN_SERVICE, &pb__admin__descriptor) +
                         assert_service_is_listed(STORAGE_SERVICE, &pb__storage__descriptor),
                     method_count);
}

static void each_operation_of_a_batch_has_a_method(void **state)
{
    (void)state;
    for (unsigned i = 0; i < pb__request__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &pb__request__descriptor.fields[i];

        assert_int_equal(method_of(field->id) != NULL,
                         (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0);
    }
    assert_null(method_of(PB__REQUEST__OPERATION__NOT_SET));
}

/* The client and the server both turn one number into the other. */
static void a_step_is_numbered_as_the_same_request(void **state)
{
    (void)state;
    for (unsigned i = 0; i < pb__step__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &pb__step__descriptor.fields[i];

        if (field->id == PB__STEP__OPERATION_CONDITION)
            continue;
        assert_ptr_equal(method_request_type(method_of(field->id)), field->descriptor);
        assert_int_equal(method_of(field->id)->result, PB__REPLY__RESULT_WRITTEN);
    }
}

static bool has_field(const ProtobufCMessageDescriptor *type, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(type, name) != NULL;
}

static void the_scans_are_the_methods_whose_pages_say_how_far_they_reach(void **state)
{
    (void)state;
    for (size_t i = 0; i < method_count; i++) {
        const ProtobufCMessageDescriptor *type = method_result_type(&methods[i]);

        assert_int_equal(method_is_scan(&methods[i]),
                         has_field(type, "more") &&
                             (has_field(type, "txid") || has_field(type, "cluster_id")));
    }
}

#define CODE(name)          \
    {                       \
        CAIRN_##name, #name \
    }

static void codes_have_the_numbers_and_names_of_the_schema(void **state)
{
    static const struct {
        enum cairn_code code;
        const char *name;
    } codes[] = {
        CODE(OK),
        CODE(NOT_FOUND),
        CODE(EXISTS),
        CODE(NOT_DIRECTORY),
        CODE(IS_DIRECTORY),
        CODE(NOT_EMPTY),
        CODE(INVALID_PATH),
        CODE(INVALID_ARGUMENT),
        CODE(NAME_TOO_LONG),
        CODE(LIMIT_EXCEEDED),
        CODE(DENIED),
        CODE(UNSUPPORTED),
        CODE(WRONG_STATE),
        CODE(QUOTA_EXCEEDED),
        CODE(LEASE_HELD),
        CODE(LEASE_EXPIRED),
        CODE(NO_XATTR),
        CODE(READ_ONLY),
        CODE(HAS_SNAPSHOTS),
        CODE(CONDITION_FAILED),
        CODE(EXPIRED),
        CODE(NOT_ACTIVE),
        CODE(NOT_FORMATTED),
        CODE(UNAVAILABLE),
        CODE(NO_SPACE),
        CODE(OUTCOME_UNKNOWN),
        CODE(UNKNOWN_SESSION),
        CODE(IO),
        CODE(DAMAGED),
    };

    (void)state;
    assert_int_equal(COUNT_OF(codes), pb__code__descriptor.n_values);
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_string_equal(code_name(codes[i].code), codes[i].name);
    assert_string_equal(code_name(1000), "UNKNOWN");
}

static void generic_clients_are_not_invited_to_repeat_a_write(void **state)
{
    (void)state;
    assert_int_equal(code_grpc_status(CAIRN_NOT_ACTIVE), GRPC_STATUS_UNAVAILABLE);
    assert_int_equal(code_grpc_status(CAIRN_OUTCOME_UNKNOWN), GRPC_STATUS_UNKNOWN);
    assert_int_equal(code_grpc_status(CAIRN_UNKNOWN_SESSION), GRPC_STATUS_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_has_each_method_with_its_types),
        cmocka_unit_test(each_operation_of_a_batch_has_a_method),
        cmocka_unit_test(a_step_is_numbered_as_the_same_request),
        cmocka_unit_test(the_scans_are_the_methods_whose_pages_say_how_far_they_reach),
        cmocka_unit_test(codes_have_the_numbers_and_names_of_the_schema),
        cmocka_unit_test(generic_clients_are_not_invited_to_repeat_a_write),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
