/* What the service has done since the process started, and what it holds now, for the metrics and
 * the web page. The service writes it. For the loop only. */
#ifndef SERVER_SERVICE_METER_H
#define SERVER_SERVICE_METER_H

#include "base/bytes.h"
#include "base/timings.h"
#include "config/config.h"
#include "proto/protocol.h"

#define METER_CODES (CAIRN_DAMAGED + 1)

#define METER_MAX_USERS 256

struct operation_meter {
    uint64_t results[METER_CODES]; /* By enum cairn_code. */

    /* From arrival to reply, which for a write is after its commit. Watches are left out. */
    struct timings latencies;
};

/* Why a request was told to come back later. */
enum overload {
    OVERLOAD_CONNECTIONS,
    OVERLOAD_SESSIONS,
    OVERLOAD_BYTES,
    OVERLOAD_SCANS,
    OVERLOAD_AUDIT, /* The audit log's disk does not keep up. */
    OVERLOAD_COUNT,
};

extern const char *const overload_names[OVERLOAD_COUNT]; /* "connections" and so on. */

/* Requests a second, averaged over about the last five seconds. */
struct user_rate {
    char name[PRINCIPAL_SIZE];
    double reads, writes;
};

struct meter {
    struct operation_meter *operations; /* One for each of `methods`, in their order. */
    uint64_t overloads[OVERLOAD_COUNT];
    uint64_t lent_reads;         /* Answered off the loop. */
    uint64_t audit_records;      /* Written to the file. */
    uint64_t audit_records_lost; /* Refusals that found no room. The log says so too. */

    /* Now. */
    size_t connections;     /* Open streams, and calls in progress. */
    size_t sessions;        /* Of the cluster, if this node is active; else 0. */
    size_t queued_requests; /* That have not started. */
    size_t held_replies;    /* To writes that await their commit. */
    size_t bytes_in_flight; /* Of both, and of replies that clients have yet to read. */
    size_t audit_backlog_bytes;
    bool audit_is_failing;

    struct metered_user *users; /* Private. */
};

void meter_init(struct meter *meter);
void meter_free(struct meter *meter);

/* Fills in up to `capacity` users, the busiest first, and returns how many. Only the
 * METER_MAX_USERS busiest are tracked. `now_ms` is the host's. */
size_t meter_busiest_users(const struct meter *meter, uint64_t now_ms, struct user_rate *rates,
                           size_t capacity);

/* For the service */

static inline struct operation_meter *meter_of(struct meter *meter,
                                               Pb__Request__OperationCase operation)
{
    return &meter->operations[operation - PB__REQUEST__OPERATION_MKDIR];
}

static inline void meter_count(struct operation_meter *meter, int code)
{
    meter->results[MIN(code, METER_CODES - 1)]++;
}

void meter_charge(struct meter *meter, struct bytes name, size_t reads, size_t writes,
                  uint64_t now_ms);

#endif
