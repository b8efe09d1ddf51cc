#include "tests/simulation/coverage.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void coverage_add(struct coverage *sum, const struct coverage *more)
{
#define ADD(name, meaning) sum->name += more->name;
    FOR_EACH_COUNTER(ADD)
}

void coverage_print(const struct coverage *coverage)
{
#define PRINT(name, meaning) printf("%12" PRIu64 "  %s\n", coverage->name, meaning);
    FOR_EACH_COUNTER(PRINT)
}

const char *coverage_gap(const struct coverage *coverage)
{
#define RETURN_IF_ZERO(name, meaning) \
    if (coverage->name == 0)          \
        return meaning;
    FOR_EACH_PATH(RETURN_IF_ZERO)
    return NULL;
}

const char *coverage_feed_gap(const struct coverage *coverage)
{
    FOR_EACH_FEED_PATH(RETURN_IF_ZERO)
    return NULL;
}

const char *coverage_block_gap(const struct coverage *coverage)
{
    FOR_EACH_BLOCK_PATH(RETURN_IF_ZERO)
    return NULL;
}

const char *coverage_member_gap(const struct coverage *coverage)
{
    FOR_EACH_MEMBER_PATH(RETURN_IF_ZERO)
    return NULL;
}

void coverage_read_log(struct coverage *coverage, const char *line)
{
    coverage->images += strstr(line, "wrote and verified an image") != NULL;
    coverage->torn_tails += strstr(line, "dropping an unfinished write") != NULL;
    coverage->rebuilt_stores += strstr(line, "the rebuilt store has caught up") != NULL;
    coverage->lost_segments += strstr(line, "an image takes the place of the log") != NULL;
    coverage->lost_images += strstr(line, "setting an image aside") != NULL;
    coverage->divergences +=
        strstr(line, "has diverged") != NULL && strstr(line, "to repair it") != NULL;
    coverage->full_disks += strstr(line, "is full, with") != NULL;
    coverage->stopped_actives += strstr(line, "active: it is being stopped") != NULL;
    coverage->removed_actives += strstr(line, "active: it is being removed") != NULL;
    coverage->drained_actives += strstr(line, "active: it is in maintenance") != NULL;
    coverage->preferred_actives += strstr(line, "has a higher priority") != NULL;
    coverage->dismissals += strstr(line, "no member of the cluster any more") != NULL;
}
