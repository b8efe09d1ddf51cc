#include "tools/bench/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/common/output.h"

/* A schedule is kept if every call starts, and 99% of them within this of when they are due. */
#define PUNCTUAL_NS 1000000

struct figures {
    double seconds;
    uint64_t ops_per_second, entries_per_second;
    double p50_us, p99_us, p999_us, max_us;
    double longest_gap_ms;
    double delay_p50_us, delay_p99_us;
    bool kept_schedule;
};

/* To one decimal place. */
static double in_units(uint64_t ns, uint64_t unit_ns)
{
    uint64_t tenths = (10 * ns + unit_ns / 2) / unit_ns;

    return (double)tenths / 10;
}

static double quantile_us(const struct histogram *histogram, unsigned per_mille)
{
    return in_units(histogram_quantile(histogram, per_mille), 1000);
}

static struct figures figures_of(const struct measurement *measurement)
{
    const struct histogram *latencies = &measurement->latencies;
    double seconds = (double)measurement->elapsed_ns / 1e9;

    return (struct figures){
        .seconds = seconds,
        .ops_per_second = seconds > 0 ? (uint64_t)((double)latencies->count / seconds) : 0,
        .entries_per_second = seconds > 0 ? (uint64_t)((double)measurement->entries / seconds) : 0,
        .p50_us = quantile_us(latencies, 500),
        .p99_us = quantile_us(latencies, 990),
        .p999_us = quantile_us(latencies, 999),
        .max_us = in_units(latencies->max, 1000),
        .longest_gap_ms = in_units(measurement->longest_gap_ns, 1000000),
        .delay_p50_us = quantile_us(&measurement->delays, 500),
        .delay_p99_us = quantile_us(&measurement->delays, 990),
        .kept_schedule = measurement->unsent == 0 &&
                         histogram_quantile(&measurement->delays, 990) <= PUNCTUAL_NS,
    };
}

static void print_json(const struct summary *summary, const struct arguments *arguments,
                       const struct figures *figures)
{
    json_t *object = json_object();

    json_object_set_new(object, "benchmark", json_string(arguments->benchmark->name));
    if (summary->phase != NULL)
        json_object_set_new(object, "phase", json_string(summary->phase));
    json_object_set_new(object, "clients", output_count(arguments->clients));
    json_object_set_new(object, "depth", output_count(arguments->depth));
    json_object_set_new(object, "unary", json_boolean(arguments->client.cairn.unary));
    json_object_set_new(object, "guarded", json_boolean(arguments->guarded));
    json_object_set_new(object, "directory", json_string(summary->directory));
    json_object_set_new(object, "seconds", json_real(figures->seconds));
    json_object_set_new(object, "ops", output_count(summary->measurement.latencies.count));
    json_object_set_new(object, "errors", output_count(summary->measurement.errors));
    json_object_set_new(object, "ops_per_second", output_count(figures->ops_per_second));
    json_object_set_new(object, "entries_per_second", output_count(figures->entries_per_second));
    json_object_set_new(object, "standby_reads", output_count(summary->standby_reads));
    json_object_set_new(object, "p50_us", json_real(figures->p50_us));
    json_object_set_new(object, "p99_us", json_real(figures->p99_us));
    json_object_set_new(object, "p999_us", json_real(figures->p999_us));
    json_object_set_new(object, "max_us", json_real(figures->max_us));
    json_object_set_new(object, "longest_gap_ms", json_real(figures->longest_gap_ms));
    if (arguments->rate != 0) {
        json_object_set_new(object, "rate", output_count(arguments->rate));
        json_object_set_new(object, "kept_schedule", json_boolean(figures->kept_schedule));
        json_object_set_new(object, "start_delay_p50_us", json_real(figures->delay_p50_us));
        json_object_set_new(object, "start_delay_p99_us", json_real(figures->delay_p99_us));
        json_object_set_new(object, "unsent", output_count(summary->measurement.unsent));
    }
    if (arguments->benchmark->fails_over) {
        json_object_set_new(object, "failovers", output_count(summary->failovers));
        json_object_set_new(object, "lost", output_count(summary->unconfirmed));
    }
    output_json(object);
}

static void print_text(const struct summary *summary, const struct arguments *arguments,
                       const struct figures *figures)
{
    printf("%s", arguments->benchmark->name);
    if (summary->phase != NULL)
        printf(" (%s)", summary->phase);
    printf(", %u client%s, depth %u%s, in ", arguments->clients, arguments->clients == 1 ? "" : "s",
           arguments->depth, arguments->client.cairn.unary ? ", unary" : "");
    output_name(summary->directory, isatty(STDOUT_FILENO));
    printf("\n  rate         %" PRIu64 " a second (%" PRIu64 " in %.2f s)\n",
           figures->ops_per_second, summary->measurement.latencies.count, figures->seconds);
    if (summary->measurement.entries > 0)
        printf("  entries      %" PRIu64 " a second\n", figures->entries_per_second);
    if (summary->standby_reads > 0)
        printf("  on standbys  %" PRIu64 " reads\n", summary->standby_reads);
    printf("  latency      p50 %.1f us, p99 %.1f us, p99.9 %.1f us, max %.1f us\n", figures->p50_us,
           figures->p99_us, figures->p999_us, figures->max_us);
    if (arguments->rate != 0)
        printf("  schedule     %s: calls started p50 %.1f us and p99 %.1f us late, and %" PRIu64
               " never\n",
               figures->kept_schedule ? "kept" : "not kept", figures->delay_p50_us,
               figures->delay_p99_us, summary->measurement.unsent);
    printf("  longest gap  %.1f ms\n", figures->longest_gap_ms);
    printf("  errors       %" PRIu64 "\n", summary->measurement.errors);
    if (arguments->benchmark->fails_over) {
        printf("  failovers    %" PRIu64 "\n", summary->failovers);
        printf("  lost writes  %" PRIu64 "\n", summary->unconfirmed);
    }
}

void summary_print(const struct summary *summary, const struct arguments *arguments)
{
    struct figures figures = figures_of(&summary->measurement);

    if (arguments->client.json)
        print_json(summary, arguments, &figures);
    else
        print_text(summary, arguments, &figures);
}

void summary_print_phase(const struct phase *phase, const char *user, const char *operation,
                         const struct arguments *arguments)
{
    double p50_us = quantile_us(&phase->latencies, 500);
    double max_us = in_units(phase->latencies.max, 1000);
    double other_p99_us = quantile_us(&phase->bystander, 990);
    double other_max_us = in_units(phase->bystander.max, 1000);

    if (!arguments->client.json) {
        printf("%-9s  %-8s  p50 %9.2f ms, max %9.2f ms; another client: p99 %.2f ms, max %.2f ms\n",
               user, operation, p50_us / 1000, max_us / 1000, other_p99_us / 1000,
               other_max_us / 1000);
        return;
    }
    json_t *object = json_object();
    json_object_set_new(object, "benchmark", json_string(arguments->benchmark->name));
    json_object_set_new(object, "files", output_count(arguments->files));
    json_object_set_new(object, "user", json_string(user));
    json_object_set_new(object, "operation", json_string(operation));
    json_object_set_new(object, "ops", output_count(phase->latencies.count));
    json_object_set_new(object, "p50_us", json_real(p50_us));
    json_object_set_new(object, "p99_us", json_real(quantile_us(&phase->latencies, 990)));
    json_object_set_new(object, "p999_us", json_real(quantile_us(&phase->latencies, 999)));
    json_object_set_new(object, "max_us", json_real(max_us));
    json_object_set_new(object, "other_ops", output_count(phase->bystander.count));
    json_object_set_new(object, "other_p99_us", json_real(other_p99_us));
    json_object_set_new(object, "other_p999_us", json_real(quantile_us(&phase->bystander, 999)));
    json_object_set_new(object, "other_max_us", json_real(other_max_us));
    output_json(object);
}
