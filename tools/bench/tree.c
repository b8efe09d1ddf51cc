#include "tools/bench/tree.h"

#include <string.h>

#include "base/random.h"

#define FILES_PER_DIRECTORY 1000
#define DIRECTORIES_AT_ONCE 16
#define DAYS_PER_TABLE 365

/* As "%0*d" would, at a fraction of the cost: printf would be a tenth of the client's work. */
static inline char *put_number(char *to, uint64_t number, unsigned base, unsigned width)
{
    char digits[20];
    unsigned count = 0;

    for (; number > 0 || count < width; number /= base)
        digits[count++] = "0123456789abcdef"[number % base];
    while (count > 0)
        *to++ = digits[--count];
    *to = '\0';
    return to;
}

char *tree_directory_of(const struct tree *tree, uint64_t file, char *path)
{
    uint64_t group = file / DIRECTORIES_AT_ONCE / FILES_PER_DIRECTORY;
    uint64_t directory = group * DIRECTORIES_AT_ONCE + file % DIRECTORIES_AT_ONCE;
    char *end = stpcpy(path, tree->base);

    end = put_number(stpcpy(end, "/table-"), directory / DAYS_PER_TABLE, 10, 4);
    return put_number(stpcpy(end, "/day-"), directory % DAYS_PER_TABLE, 10, 3);
}

char *tree_path_of(const struct tree *tree, uint64_t file, char *path)
{
    char *end = tree_directory_of(tree, file, path);

    /* The generator is a permutation, so no two files get one name. */
    if (tree->random_names)
        end = put_number(stpcpy(end, "/"), random_next(&file), 16, 16);
    else
        end = put_number(stpcpy(end, "/part-"), file / DIRECTORIES_AT_ONCE % FILES_PER_DIRECTORY,
                         10, 6);
    return stpcpy(end, ".parquet");
}
