#include "server/audit/audit.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/signal_mask.h"
#include "server/audit/files.h"

/* Records gather for this long, or up to this much, so that each does not wake the thread. */
#define GATHER_MS 20
#define GATHER_BYTES (512 * KIB)

#define SYNC_MS 1000
#define RETRY_MS 200
#define MAX_IDLE_BUFFER_BYTES (4 * MIB)
#define NEVER UINT64_MAX

struct audit {
    struct host *host;
    pthread_t thread;

    /* The loop's. */
    struct record_clock clock;
    uint64_t lost, reported_lost;
    uint64_t seen_written, moved_ms; /* When it last saw progress, or nothing to do. */

    pthread_mutex_t mutex; /* Guards the next two. */
    struct buffer gathered;
    bool is_closing;
    pthread_cond_t has_news;

    _Atomic size_t backlog_bytes;
    _Atomic uint64_t written;
    _Atomic bool is_failing;

    /* The thread's. */
    struct audit_files files;
    struct buffer taken;
    size_t taken_offset; /* What lies before it has been written. */
    uint64_t sync_at_ms;
};

static uint64_t count_lines(struct bytes lines)
{
    uint64_t count = 0;

    for (const uint8_t *end; lines.size > 0 && (end = memchr(lines.data, '\n', lines.size)) != NULL;
         count++)
        lines = bytes_after(lines, (size_t)(end + 1 - lines.data));
    return count;
}

/* The thread */

static struct bytes unwritten(const struct audit *audit)
{
    return bytes_after(buffer_bytes(&audit->taken), audit->taken_offset);
}

/* With the mutex held. It returns early if it is closing, or has gathered `enough_bytes`. */
static void await_records(struct audit *audit, size_t enough_bytes, uint64_t until_ms)
{
    for (uint64_t now_ms; audit->gathered.size < enough_bytes && !audit->is_closing &&
                          (now_ms = clock_now_ms()) < until_ms;) {
        struct timespec at;

        (void)clock_gettime(CLOCK_MONOTONIC, &at);
        uint64_t ns = (uint64_t)at.tv_nsec + MIN(until_ms - now_ms, SYNC_MS) * 1000000;
        at = (struct timespec){at.tv_sec + (time_t)(ns / 1000000000), (long)(ns % 1000000000)};
        (void)pthread_cond_timedwait(&audit->has_news, &audit->mutex, &at);
    }
}

/* Returns false if what it has taken is the last. */
static bool take_records(struct audit *audit)
{
    pthread_mutex_lock(&audit->mutex);
    if (unwritten(audit).size > 0) {
        await_records(audit, SIZE_MAX, clock_now_ms() + RETRY_MS);
    } else {
        await_records(audit, 1, audit->sync_at_ms);
        await_records(audit, GATHER_BYTES, clock_now_ms() + GATHER_MS);
        struct buffer emptied = {audit->taken.data, 0, audit->taken.capacity};
        audit->taken = audit->gathered;
        audit->taken_offset = 0;
        audit->gathered = emptied;
    }
    bool is_closing = audit->is_closing;
    if (is_closing) {
        buffer_append(&audit->taken, buffer_bytes(&audit->gathered));
        audit->gathered.size = 0;
    }
    pthread_mutex_unlock(&audit->mutex);
    return !is_closing;
}

static void sync_files(struct audit *audit)
{
    struct cairn_error err;

    audit->sync_at_ms = NEVER;
    if (audit_files_sync(&audit->files, &err) != 0)
        LOG_ERROR(audit->host->name, "%s; the last second of the audit log may be lost",
                  err.message);
}

static int write_taken(struct audit *audit, struct cairn_error *err)
{
    for (size_t size; unwritten(audit).size > 0; audit->taken_offset += size) {
        TRY(audit_files_append(&audit->files, unwritten(audit), &size, err));
        audit->written += count_lines(bytes_of(unwritten(audit).data, size));
        audit->backlog_bytes -= size;
        audit->sync_at_ms = MIN(audit->sync_at_ms, clock_now_ms() + SYNC_MS);
    }
    if (audit->taken.capacity > MAX_IDLE_BUFFER_BYTES) {
        buffer_free(&audit->taken);
        audit->taken_offset = 0;
    }
    return 0;
}

static void *run(void *argument)
{
    struct audit *audit = argument;
    const char *name = audit->host->name;
    struct cairn_error err;

    for (bool goes_on = true; goes_on;) {
        goes_on = take_records(audit);
        bool has_failed = write_taken(audit, &err) != 0;
        if (has_failed && !audit->is_failing)
            LOG_ERROR(name,
                      "the audit log cannot be written: %s. Its records wait in memory, and once "
                      "they are %d MiB, changes are refused",
                      err.message, (int)(AUDIT_BACKLOG_BYTES / MIB));
        else if (!has_failed && audit->is_failing)
            LOG_INFO(name, "the audit log is written again");
        audit->is_failing = has_failed;
        if (!goes_on || clock_now_ms() >= audit->sync_at_ms)
            sync_files(audit);
    }
    if (audit->is_failing)
        LOG_ERROR(name, "%" PRIu64 " audit records are lost: %s", count_lines(unwritten(audit)),
                  err.message);
    return NULL;
}

/* The loop */

void audit_append(struct audit *audit, struct bytes lines)
{
    audit->backlog_bytes += lines.size;
    pthread_mutex_lock(&audit->mutex);
    size_t before = audit->gathered.size;
    buffer_append(&audit->gathered, lines);
    pthread_mutex_unlock(&audit->mutex);
    if (before == 0 || (before < GATHER_BYTES && before + lines.size >= GATHER_BYTES))
        pthread_cond_signal(&audit->has_news);
}

void audit_offer(struct audit *audit, struct bytes lines)
{
    if (audit->backlog_bytes < 2 * AUDIT_BACKLOG_BYTES) {
        audit_append(audit, lines);
        return;
    }
    if (audit->lost == audit->reported_lost)
        LOG_ERROR(audit->host->name, "the audit log is so far behind that it only counts refusals");
    audit->lost += count_lines(lines);
}

static void append_event(struct audit *audit, const char *event, uint64_t count)
{
    struct buffer line = {0};

    record_clock_set(&audit->clock, audit->host->wall_ms(audit->host));
    record_write_event(&line, &audit->clock, event, count);
    audit_append(audit, buffer_bytes(&line));
    buffer_free(&line);
}

static void report_losses(struct audit *audit)
{
    if (audit->lost > audit->reported_lost)
        append_event(audit, "lost", audit->lost - audit->reported_lost);
    audit->reported_lost = audit->lost;
}

static void start_thread(struct audit *audit)
{
    sigset_t before = signal_mask_all();
    pthread_condattr_t attributes;

    CHECK(pthread_condattr_init(&attributes) == 0 &&
          pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
          pthread_cond_init(&audit->has_news, &attributes) == 0 &&
          pthread_condattr_destroy(&attributes) == 0 &&
          pthread_mutex_init(&audit->mutex, NULL) == 0 &&
          pthread_create(&audit->thread, NULL, run, audit) == 0);
    signal_mask_restore(&before);
    (void)pthread_setname_np(audit->thread, "audit");
}

int audit_open(struct host *host, const struct config *config, int node, struct audit **opened,
               struct cairn_error *err)
{
    struct audit *audit = must_calloc(1, sizeof *audit);

    audit_files_init(&audit->files, config, node);
    int rc = audit_files_open(&audit->files, err);
    if (rc != 0 && rc != CAIRN_NO_SPACE) {
        audit_files_free(&audit->files);
        free(audit);
        return error_wrap(err,
                          "the audit log needs a directory that it can write, as dir in [audit]");
    }
    audit->host = host;
    audit->clock.node = host->name;
    audit->moved_ms = host->now_ms(host);
    audit->sync_at_ms = NEVER;
    start_thread(audit);
    append_event(audit, "start", 0);
    *opened = audit;
    return 0;
}

void audit_close(struct audit *audit)
{
    report_losses(audit);
    append_event(audit, "stop", 0);
    pthread_mutex_lock(&audit->mutex);
    audit->is_closing = true;
    pthread_mutex_unlock(&audit->mutex);
    pthread_cond_signal(&audit->has_news);
    pthread_join(audit->thread, NULL);
    pthread_cond_destroy(&audit->has_news);
    pthread_mutex_destroy(&audit->mutex);
    audit_files_free(&audit->files);
    buffer_free(&audit->gathered);
    buffer_free(&audit->taken);
    free(audit);
}

void audit_step(struct audit *audit)
{
    uint64_t written = audit->written;

    record_clock_set(&audit->clock, audit->host->wall_ms(audit->host));
    if (written != audit->seen_written || audit->backlog_bytes == 0)
        audit->moved_ms = audit->host->now_ms(audit->host);
    audit->seen_written = written;
    if (audit->backlog_bytes < AUDIT_BACKLOG_BYTES)
        report_losses(audit);
}

const struct record_clock *audit_clock(const struct audit *audit)
{
    return &audit->clock;
}

enum audit_room audit_room(const struct audit *audit)
{
    if (audit->backlog_bytes < AUDIT_BACKLOG_BYTES)
        return AUDIT_HAS_ROOM;
    return audit->host->now_ms(audit->host) < audit->moved_ms + AUDIT_PATIENCE_MS ? AUDIT_BEHIND
                                                                                  : AUDIT_STUCK;
}

struct audit_figures audit_figures(const struct audit *audit)
{
    return (struct audit_figures){
        .written = audit->written,
        .lost = audit->lost,
        .backlog_bytes = audit->backlog_bytes,
        .is_failing = audit->is_failing || audit_room(audit) == AUDIT_STUCK,
    };
}
