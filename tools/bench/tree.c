#include "tools/bench/tree.h"

#include <string.h>

#include "base/check.h"
#include "base/random.h"

#define FILES_PER_DIRECTORY 1000
#define DIRECTORIES_AT_ONCE 16
#define FILES_PER_GROUP (DIRECTORIES_AT_ONCE * FILES_PER_DIRECTORY)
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

uint64_t tree_directory_count(const struct tree *tree, uint64_t files)
{
    if (tree->is_wide)
        return 1;
    return files / FILES_PER_GROUP * DIRECTORIES_AT_ONCE +
           MIN(files % FILES_PER_GROUP, DIRECTORIES_AT_ONCE);
}

char *tree_directory(const struct tree *tree, uint64_t directory, char *path)
{
    char *end = stpcpy(path, tree->base);

    end = put_number(stpcpy(end, "/table-"), directory / DAYS_PER_TABLE, 10, 4);
    return put_number(stpcpy(end, "/day-"), directory % DAYS_PER_TABLE, 10, 3);
}

char *tree_directory_of(const struct tree *tree, uint64_t file, char *path)
{
    uint64_t directory = file / FILES_PER_GROUP * DIRECTORIES_AT_ONCE + file % DIRECTORIES_AT_ONCE;

    return tree_directory(tree, tree->is_wide ? 0 : directory, path);
}

char *tree_put_name(const struct tree *tree, uint64_t file, char *end)
{
    /* The generator is a permutation, so no two files get one name. */
    if (tree->random_names)
        end = put_number(stpcpy(end, "/"), random_next(&file), 16, 16);
    else if (tree->is_wide)
        end = put_number(stpcpy(end, "/part-"), file, 10, 9);
    else
        end = put_number(stpcpy(end, "/part-"), file / DIRECTORIES_AT_ONCE % FILES_PER_DIRECTORY,
                         10, 6);
    return stpcpy(end, ".parquet");
}

char *tree_path_of(const struct tree *tree, uint64_t file, char *path)
{
    return tree_put_name(tree, file, tree_directory_of(tree, file, path));
}
