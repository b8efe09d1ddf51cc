#include "server/io/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t own_memory_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[256];
    uint64_t pages = 0;

    if (file == NULL)
        return 0;
    /* In pages: the size, the resident set, and the part of that which belongs to files. */
    if (fgets(line, sizeof line, file) != NULL) {
        char *next;
        (void)strtoull(line, &next, 10);
        pages = strtoull(next, &next, 10);
        pages -= strtoull(next, &next, 10);
    }
    fclose(file);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}
