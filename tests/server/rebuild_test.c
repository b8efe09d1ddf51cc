/* Rebuilding an empty node from an active whose old files are damaged. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/server/calm.h"
#include "tests/server/damage.h"
#include "tests/server/solo.h"

static const struct storage *storage_of(const struct machine *machine)
{
    return &machine->server.node->storage;
}

static uint64_t image_txid(const struct machine *machine)
{
    return storage_of(machine)->images.newest.mark.position.txid;
}

static const char *newest_image(const struct machine *machine)
{
    return calm_path(machine, trial_format(machine->simulation->trial,
                                           "images/%020" PRIu64 ".image", image_txid(machine)));
}

static void assert_rebuilds_a_peer(struct machine *active)
{
    struct simulation *simulation = active->simulation;
    struct machine *empty = &simulation->machines[(active->index + 1) % simulation->count];

    calm_wipe(empty);
    calm_await(simulation, !empty->is_rebuilding);
    assert_ptr_equal(simulation_active(simulation), active);
    assert_true(simulation->coverage->installs > 0);
}

/* After a restart none of the log is in memory. */
static struct machine *restart_all(struct simulation *simulation)
{
    calm_idle(simulation, 2000);
    for (int i = 0; i < simulation->count; i++)
        machine_crash(&simulation->machines[i], false, 0);
    calm_await(simulation, simulation_active(simulation) != NULL);
    return simulation_active(simulation);
}

static void rebuild_past_damaged_segment(struct trial *trial, size_t file_count)
{
    struct simulation *simulation = calm_open(trial);

    calm_fill(simulation->machines, "/old", file_count);
    struct machine *active = restart_all(simulation);
    const char *segment = calm_path(active, "log/000000000001.log");
    flip_byte(segment, 300);
    assert_rebuilds_a_peer(active);
    calm_await(simulation, !path_exists(segment));
    restart_all(simulation);
    simulation_close(simulation);
}

static void an_image_replaces_a_damaged_old_segment(struct trial *trial)
{
    rebuild_past_damaged_segment(trial, 200);
}

static void an_image_replaces_the_damaged_start_of_the_only_segment(struct trial *trial)
{
    rebuild_past_damaged_segment(trial, 2);
}

/* Returns the active, whose log no longer reaches back to the start. */
static struct machine *write_two_images(struct simulation *simulation)
{
    for (int i = 0; i < 2; i++) {
        calm_fill(simulation->machines, trial_format(simulation->trial, "/%d", i), 100);
        calm_idle(simulation, 1000);
        for (int node = 0; node < simulation->count; node++)
            calm_do(&simulation->machines[node], REQUEST(simulation->trial, CHECKPOINT));
    }
    struct machine *active = restart_all(simulation);
    assert_true(editlog_start_txid(storage_of(active)->log) > 0);
    return active;
}

static void an_image_that_a_peer_finds_damaged_is_set_aside(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *active = write_two_images(simulation);
    uint64_t txid = image_txid(active);

    flip_byte(newest_image(active), 300);
    assert_rebuilds_a_peer(active);
    assert_true(path_exists(calm_path(active, "damaged/image")));
    assert_true(image_txid(active) >= txid);
    simulation_close(simulation);
}

static void an_active_that_has_lost_its_images_writes_one(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *active = write_two_images(simulation);
    char *older = images_path(&storage_of(active)->images,
                              storage_of(active)->images.older.mark.position.txid);

    assert_int_equal(unlink(older), 0);
    assert_int_equal(unlink(newest_image(active)), 0);
    free(older);
    assert_rebuilds_a_peer(active);
    simulation_close(simulation);
}

static void a_checkpoint_with_no_new_edits_replaces_a_damaged_image(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);
    struct machine *active = write_two_images(simulation);
    struct image_reader reader;

    calm_do(active, REQUEST(trial, CHECKPOINT));
    const char *path = newest_image(active);
    flip_byte(path, 300);
    calm_do(active, REQUEST(trial, CHECKPOINT));
    assert_ok(image_reader_open(&reader, path, &trial->err), &trial->err);
    while (!image_reader_is_done(&reader))
        assert_ok(image_reader_step(&reader, NULL, NULL, &trial->err), &trial->err);
    image_reader_close(&reader);
    simulation_close(simulation);
}

static void with_most_directories_lost_the_refusals_say_why(struct trial *trial)
{
    struct simulation *simulation = calm_open(trial);

    calm_idle(simulation, 500);
    calm_wipe(&simulation->machines[0]);
    calm_wipe(&simulation->machines[1]);
    calm_idle(simulation, 5000);
    assert_null(simulation_active(simulation));
    assert_refused(trial, calm_call(simulation->machines, REQUEST(trial, FORMAT)),
                   CAIRN_WRONG_STATE, "only if a majority");
    assert_refused(trial, calm_call(simulation->machines, stat_request(trial, "/")),
                   CAIRN_NOT_ACTIVE, "takes a majority");
    simulation_close(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(an_image_replaces_a_damaged_old_segment, 3),
        PROPERTY(an_image_replaces_the_damaged_start_of_the_only_segment, 3),
        PROPERTY(an_image_that_a_peer_finds_damaged_is_set_aside, 3),
        EXAMPLE(an_active_that_has_lost_its_images_writes_one),
        EXAMPLE(a_checkpoint_with_no_new_edits_replaces_a_damaged_image),
        EXAMPLE(with_most_directories_lost_the_refusals_say_why),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
