#include "tests/simulation/network.h"

#include <stdlib.h>
#include <utlist.h>

#include "tests/simulation/simulation.h"

#define MAX_STRAGGLE_MS 2500

struct parcel {
    int from;
    bool is_from_controller;
    uint64_t due_ms;
    struct parcel *prev, *next;
    size_t size;
    uint8_t packed[];
};

uint64_t weather_delay_ms(const struct weather *weather, struct trial *trial)
{
    if (roll(trial, 100) >= weather->straggler_percent)
        return roll(trial, weather->max_delay_ms + 1);
    return roll(trial, one_in(trial, 2) ? MAX_STRAGGLE_MS : MAX_STRAGGLE_MS / 5);
}

void network_post(struct machine *from, int to, bool is_from_controller,
                  const Peer__Message *message)
{
    struct simulation *simulation = from->simulation;
    struct machine *receiver = &simulation->machines[to];
    const struct weather *weather = &simulation->weather;
    struct trial *trial = simulation->trial;

    if (simulation->now_ms < receiver->deaf_until_ms[from->index] ||
        roll(trial, 100) < weather->loss_percent)
        return;
    size_t size = protobuf_c_message_get_packed_size(&message->base);
    do {
        struct parcel *parcel = must_malloc(sizeof *parcel + size);

        *parcel = (struct parcel){.from = from->index,
                                  .is_from_controller = is_from_controller,
                                  .due_ms = simulation->now_ms + weather_delay_ms(weather, trial),
                                  .size = size};
        protobuf_c_message_pack(&message->base, parcel->packed);
        DL_APPEND(receiver->inbox, parcel);
    } while (roll(trial, 100) < weather->duplicate_percent);
}

static void drop(struct machine *machine, struct parcel *parcel)
{
    DL_DELETE(machine->inbox, parcel);
    free(parcel);
}

const Peer__Message *network_take(struct machine *machine, int *from, bool *is_from_controller)
{
    struct simulation *simulation = machine->simulation;
    struct parcel *parcel = machine->inbox;

    while (parcel != NULL && parcel->due_ms >= simulation->now_ms)
        parcel = parcel->next;
    if (parcel == NULL)
        return NULL;

    struct bytes packed = bytes_of(parcel->packed, parcel->size);
    arena_reset(&machine->arena);
    const Peer__Message *message =
        message_unpack(&peer__message__descriptor, packed, &machine->arena);
    *from = parcel->from;
    *is_from_controller = parcel->is_from_controller;
    trace_bytes(packed);
    trace_event(
        machine_name(&simulation->machines[*from]),
        protobuf_c_message_descriptor_get_field(&peer__message__descriptor, message->body_case)
            ->name,
        machine_name(machine), message->epoch, packed.size);
    drop(machine, parcel);
    return message;
}

void network_drop_inbox(struct machine *machine)
{
    while (machine->inbox != NULL)
        drop(machine, machine->inbox);
}
