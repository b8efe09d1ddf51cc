/* What Hadoop's balancer is offered. */
#include "balancer.pb-c.h"
#include "server/hadoop/exceptions.h"
#include "tests/server/herd.h"

#define SMALL ((uint64_t)1000)

static Hadoop__MovableRequest request_for(struct herd *herd, uint64_t bytes)
{
    Hadoop__MovableRequest request = HADOOP__MOVABLE_REQUEST__INIT;

    request.datanode = mock_registration(herd->datanodes[0].links)->id;
    request.bytes = bytes;
    return request;
}

static const Hadoop__MovableBlocks *offer(struct herd *herd, const Hadoop__MovableRequest *request)
{
    return ((Hadoop__MovableResponse *)solo_hadoop_do(herd->solo, "", "getBlocks", request))->list;
}

static void only_finished_sound_replicas_of_the_kind_asked_for_are_offered(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 2, 1);
    uint64_t id = herd_write(herd, "/movable", 2, 1, SMALL);
    Hadoop__MovableRequest request = request_for(herd, UINT64_MAX);

    herd_write(herd, "/tiny", 2, 1, SMALL - 1);
    herd_write_unclosed(herd, "/open", 2, SMALL);
    herd_arrange(herd, herd_write(herd, "/elsewhere", 1, 1, SMALL), 2);
    mock_rot(&herd->datanodes[0], herd_write(herd, "/rotten", 2, 1, SMALL));
    herd_flush(herd);
    request.has_min_length = true;
    request.min_length = SMALL;
    const Hadoop__MovableBlocks *list = offer(herd, &request);
    assert_int_equal(list->n_blocks, 1);
    assert_int_equal(list->blocks[0]->block->id, id);
    assert_int_equal(list->blocks[0]->block->length, SMALL);
    assert_int_equal(list->blocks[0]->n_datanodes, 2);

    request.has_storage_type = true;
    request.storage_type = HADOOP__STORAGE_TYPE__ARCHIVE;
    assert_int_equal(offer(herd, &request)->n_blocks, 0);
    assert_string_equal(solo_hadoop(herd->solo, "ada", "getBlocks", &request)->exception,
                        ACCESS_CONTROL_EXCEPTION);
    request.datanode->uuid = string_to_pb("nobody");
    assert_contains(solo_hadoop(herd->solo, "", "getBlocks", &request)->message, "no DataNode");
    herd_close(herd);
}

static void each_call_goes_on_from_the_last_and_takes_slices(struct trial *trial)
{
    struct herd *herd = herd_open(trial, 1, 1);
    uint64_t first_id = herd_write(herd, "/file", 1, 500, SMALL);
    Hadoop__MovableRequest request = request_for(herd, 400 * SMALL);

    for (size_t count = 0; count < 800;) {
        struct hadoop_result *result =
            hadoop_send(&herd->solo->node, "", "getBlocks", &request, NULL);

        assert_non_null(result->call);
        const Hadoop__MovableResponse *response = hadoop_await(herd->solo, result)->response;
        assert_int_equal(response->list->n_blocks, 400);
        for (size_t i = 0; i < response->list->n_blocks; i++)
            assert_int_equal(response->list->blocks[i]->block->id, first_id + count++ % 500);
    }
    herd_close(herd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE(only_finished_sound_replicas_of_the_kind_asked_for_are_offered),
        EXAMPLE(each_call_goes_on_from_the_last_and_takes_slices),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
