#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/check.h"

char *scratch_create(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = must_format("%s/cairn-test-XXXXXX", parent != NULL ? parent : "/tmp");

    CHECK(mkdtemp(path) != NULL);
    return path;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info;
    (void)type;
    (void)walk;
    return remove(path);
}

void scratch_destroy(char *path)
{
    CHECK(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
    free(path);
}

int scratch_setup(void **state)
{
    *state = scratch_create();
    return 0;
}

int scratch_teardown(void **state)
{
    scratch_destroy(*state);
    return 0;
}
