#include "tools/common/progress.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/check.h"
#include "base/clock.h"

#define FIRST_DELAY_MS 500
#define REFRESH_MS 100
#define ERASE_LINE "\r\033[K"

void progress_start(struct progress *progress, const char *verb)
{
    progress->terminal = isatty(STDERR_FILENO) ? stderr : NULL;
    progress->verb = verb;
    progress->due_ms = clock_now_ms() + FIRST_DELAY_MS;
}

void progress_update(struct progress *progress, uint64_t done)
{
    static const char full[] = "####################";
    const int width = sizeof full - 1;
    uint64_t total = progress->total;
    char bar[64] = "";

    if (progress->terminal == NULL || clock_now_ms() < progress->due_ms)
        return;
    progress->due_ms = clock_now_ms() + REFRESH_MS;
    if (total > 0) {
        int percent = (int)(100 * MIN(done, total) / total);
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%%  ", width, percent * width / 100, full, percent);
    }
    fprintf(progress->terminal, ERASE_LINE "%s%" PRIu64 " entries %s", bar, done, progress->verb);
    progress->is_shown = true;
}

void progress_hide(struct progress *progress)
{
    if (atomic_exchange(&progress->is_shown, false))
        fputs(ERASE_LINE, progress->terminal);
}
