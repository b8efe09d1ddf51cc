#include "server/http/trend.h"

#include "server/service/operations.h"

#define SAMPLE_MS 1000

static float rate_of(uint64_t count, uint64_t span_ms)
{
    return (float)count * 1000 / (float)span_ms;
}

/* The last bucket has no bound, and is shown at that of the one before. */
struct pace pace_of(const struct timings *timings)
{
    uint64_t longest_us = timings_bound_us(TIMING_BUCKETS - 2);
    uint64_t mean_us = timings->sum_us / MAX(timings->count, 1);
    uint64_t p99_us = timings_percentile_us(timings, 99);

    return (struct pace){(uint32_t)MIN(mean_us, UINT32_MAX), (uint32_t)MIN(p99_us, longest_us)};
}

static void add_timings(struct timings *sum, const struct timings *part)
{
    for (size_t i = 0; i < TIMING_BUCKETS; i++)
        sum->buckets[i] += part->buckets[i];
    sum->count += part->count;
    sum->sum_us += part->sum_us;
}

static void add_up(const struct meter *meter, struct timings *reads, struct timings *writes)
{
    for (size_t i = 0; i < method_count; i++) {
        const struct operation *operation =
            operation_of(&(Pb__Request){.operation_case = methods[i].operation});

        if (operation_is_write(operation))
            add_timings(writes, &meter->operations[i].latencies);
        else if (operation->kind == OPERATION_READ)
            add_timings(reads, &meter->operations[i].latencies);
    }
}

static void append(struct trend *trend, struct sample sample)
{
    if (trend->count == TREND_SAMPLES)
        memmove(trend->samples, trend->samples + 1, --trend->count * sizeof sample);
    trend->samples[trend->count++] = sample;
}

void trend_step(struct trend *trend, const struct node *node, const struct meter *meter)
{
    uint64_t span_ms = node->host->now_ms(node->host) - trend->taken_ms;
    struct timings reads = {0};
    struct timings writes = {0};

    if (span_ms < SAMPLE_MS || host_has_fault(node->host))
        return;
    uint64_t txid = node_readable_txid(node);
    add_up(meter, &reads, &writes);
    struct timings new_reads = timings_since(&reads, &trend->reads);
    struct timings new_writes = timings_since(&writes, &trend->writes);
    if (trend->taken_ms != 0)
        append(trend, (struct sample){
                          .time_ms = node->host->wall_ms(node->host),
                          .read_rate = rate_of(new_reads.count, span_ms),
                          .write_rate = rate_of(new_writes.count, span_ms),
                          .edit_rate = rate_of(txid - MIN(txid, trend->txid), span_ms),
                          .reads = pace_of(&new_reads),
                          .writes = pace_of(&new_writes),
                      });
    trend->taken_ms += span_ms;
    trend->txid = txid;
    trend->reads = reads;
    trend->writes = writes;
}
