#include "base/open_files.h"

#include <sys/resource.h>

#include "base/check.h"

void open_files_raise_limit(void)
{
    struct rlimit limit;

    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit); /* At worst it stays as it was. */
}
