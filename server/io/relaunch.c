#include "server/io/relaunch.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/check.h"

/* A signal handler has no argument to find these by. */
static struct {
    char **arguments; /* NULL if they are not known. */
    int parent_death_signal;
} launch;

void relaunch_prepare(void)
{
    FILE *line = fopen("/proc/self/cmdline", "re");
    size_t capacity = 0;
    bool has_more = line != NULL;

    for (size_t count = 0; has_more; count++) {
        char *argument = NULL;
        has_more = getdelim(&argument, &(size_t){0}, '\0', line) > 0;
        launch.arguments =
            (char **)must_grow((void *)launch.arguments, count, &capacity, sizeof argument);
        launch.arguments[count] = has_more ? must_strdup(argument) : NULL;
        free(argument);
    }
    if (line != NULL)
        (void)fclose(line);
    (void)prctl(PR_GET_PDEATHSIG, &launch.parent_death_signal);
    (void)prctl(PR_SET_NAME, program_invocation_short_name); /* After a relaunch it is "exe". */
}

void relaunch(void)
{
    if (launch.arguments == NULL)
        return;
    (void)prctl(PR_SET_PDEATHSIG, launch.parent_death_signal);      /* It belongs to a thread. */
    (void)close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC); /* LMDB's file is not. */
    (void)execv("/proc/self/exe", launch.arguments);
}
