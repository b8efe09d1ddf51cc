#include "server/service/outcomes.h"

#include "base/clock.h"
#include "proto/message.h"
#include "server/service/internal.h"

/* Nothing slows the refusal of a whole batch, so its record must stay small. */
#define MAX_SHOWN_BATCH_BYTES (4 * KIB)

static void tally(struct outcomes *outcomes, const Pb__Request *request, int code)
{
    const uint8_t entry[] = {(uint8_t)request->operation_case, (uint8_t)code};

    if (operation_of(request) != NULL)
        buffer_append(&outcomes->tally, bytes_of(entry, sizeof entry));
}

static struct record record_of(const struct service *service, const struct outcomes *outcomes,
                               struct bytes signature, const struct call *call, int rc)
{
    struct record record = {.clock = outcomes->clock != NULL ? outcomes->clock
                                                             : audit_clock(service->audit),
                            .signature = signature,
                            .request = &call->request->base,
                            .result = rc > 0 ? code_name((enum cairn_code)rc) : "OK"};

    if (rc > 0)
        record.message = bytes_of_string(call->err->message);
    else if (call->reply.result_case == PB__REPLY__RESULT_WRITTEN)
        record.written = call->reply.written;
    return record;
}

/* `failed_step` is 0 unless one step is to blame. */
static void write_steps(struct buffer *out, struct record whole, const Pb__TransactRequest *request,
                        unsigned failed_step)
{
    for (unsigned number = 1; number <= request->n_steps; number++) {
        struct record step = whole;

        step.request = &request->steps[number - 1]->base;
        step.step = number;
        if (number != MAX(failed_step, 1))
            step.message.size = 0;
        if (failed_step != 0 && number != failed_step)
            step.result = RESULT_ABORTED;
        record_write(out, &step);
    }
}

static bool has_steps(const Pb__Request *request)
{
    return request->operation_case == PB__REQUEST__OPERATION_TRANSACT &&
           request->transact->n_steps > 0 && request->transact->n_steps <= TRANSACTION_MAX_STEPS;
}

static void write_record(struct service *service, struct outcomes *outcomes, struct bytes signature,
                         const struct call *call, int rc)
{
    const Pb__Request *request = call->request;

    if (service->audit == NULL || (rc <= 0 && !service_audits(service, operation_of(request))))
        return;
    struct record record = record_of(service, outcomes, signature, call, rc);
    /* A write that was planned keeps its place among the others, and it may have changed a part. */
    struct buffer *out = rc <= 0 || rc == CAIRN_OUTCOME_UNKNOWN || call->draft != NULL
                             ? &outcomes->records
                             : &outcomes->refusals;
    if (has_steps(request))
        write_steps(out, record, request->transact, rc > 0 ? call->err->step : 0);
    else
        record_write(out, &record);
}

void outcomes_add(struct service *service, struct outcomes *outcomes, struct bytes signature,
                  const struct call *call, int rc)
{
    tally(outcomes, call->request, rc);
    write_record(service, outcomes, signature, call, rc);
}

void outcomes_add_repeat(struct service *service, struct outcomes *outcomes, struct bytes signature,
                         const struct call *call)
{
    const Pb__Reply *first = &call->reply;
    int code = first->result_case == PB__REPLY__RESULT_ERROR ? (int)first->error->code : 0;

    tally(outcomes, call->request, code);
    if (service->audit == NULL)
        return;
    struct record record = record_of(service, outcomes, signature, call, 0);
    record.result = RESULT_REPEAT;
    record.first_result = code_name((enum cairn_code)code);
    record_write(&outcomes->records, &record);
}

void outcomes_add_page(struct service *service, struct outcomes *outcomes, struct caller *caller,
                       const struct call *call, int rc)
{
    if (rc >= 0)
        tally(outcomes, call->request, rc);
    if (rc > 0 || !caller->has_sent_page)
        write_record(service, outcomes, caller->queue->signature, call, rc);
    caller->has_sent_page = rc == CALL_PAGE;
}

void outcomes_add_rest(struct service *service, struct outcomes *outcomes,
                       const struct submission *submission, const struct cairn_error *err)
{
    const Pb__Batch *batch = submission->batch;
    size_t count = batch != NULL ? batch->n_requests - submission->next : 0;
    bool is_shown = count == 1 && submission->arena.used <= MAX_SHOWN_BATCH_BYTES;

    for (size_t i = 0; i < count; i++)
        tally(outcomes, batch->requests[submission->next + i], (int)err->code);
    if (service->audit == NULL)
        return;
    record_write(&outcomes->refusals,
                 &(struct record){
                     .clock = audit_clock(service->audit),
                     .signature = submission->signature,
                     .request = is_shown ? &batch->requests[submission->next]->base : NULL,
                     .count = is_shown ? 0 : count,
                     .result = code_name(err->code),
                     .message = bytes_of_string(err->message),
                 });
}

void outcomes_doubt(struct outcomes *outcomes)
{
    struct buffer doubted = {0};

    for (size_t i = 1; i < outcomes->tally.size; i += 2)
        outcomes->tally.data[i] = CAIRN_OUTCOME_UNKNOWN;
    record_copy_in_doubt(&doubted, buffer_bytes(&outcomes->records));
    buffer_free(&outcomes->records);
    outcomes->records = doubted;
}

static void count_tally(struct meter *meter, struct bytes tally, uint64_t took_us)
{
    uint64_t run = 0;

    for (const uint8_t *entry = tally.data, *end = entry + tally.size; entry < end; entry += 2) {
        struct operation_meter *counts = meter_of(meter, entry[0]);

        meter_count(counts, entry[1]);
        run++;
        if (entry + 2 < end && entry[2] == entry[0])
            continue;
        if (operation_numbered(entry[0])->kind != OPERATION_FEED)
            timings_add(&counts->latencies, took_us, run);
        run = 0;
    }
}

void outcomes_publish(struct service *service, struct outcomes *outcomes, uint64_t arrived_ns)
{
    /* Not the host's clock, which has only milliseconds. Nothing is decided by this one. */
    if (outcomes->tally.size > 0)
        count_tally(&service->meter, buffer_bytes(&outcomes->tally),
                    (clock_now_ns() - arrived_ns) / 1000);
    if (outcomes->records.size > 0)
        audit_append(service->audit, buffer_bytes(&outcomes->records));
    if (outcomes->refusals.size > 0)
        audit_offer(service->audit, buffer_bytes(&outcomes->refusals));
    outcomes->tally.size = outcomes->records.size = outcomes->refusals.size = 0;
}

void outcomes_free(struct outcomes *outcomes)
{
    buffer_free(&outcomes->tally);
    buffer_free(&outcomes->records);
    buffer_free(&outcomes->refusals);
}
