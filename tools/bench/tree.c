#include "tools/bench/tree.h"

#include <string.h>

#include "base/check.h"
#include "base/random.h"

#define FILES_PER_DIRECTORY 1000
#define DIRECTORIES_AT_ONCE 16
#define FILES_PER_GROUP (DIRECTORIES_AT_ONCE * FILES_PER_DIRECTORY)
#define DAYS_PER_TABLE 365
#define DEEP_LEVELS \
    "/lv-01/lv-02/lv-03/lv-04/lv-05/lv-06/lv-07/lv-08/lv-09/lv-10/lv-11/lv-12/lv-13/lv-14/lv-15"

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

char *tree_put_number(char *end, uint64_t number, unsigned width)
{
    return put_number(end, number, 10, width);
}

uint64_t tree_directory_count(const struct tree *tree, uint64_t files)
{
    if (tree->shape == TREE_WIDE)
        return 1;
    return files / FILES_PER_GROUP * DIRECTORIES_AT_ONCE +
           MIN(files % FILES_PER_GROUP, DIRECTORIES_AT_ONCE);
}

char *tree_directory(const struct tree *tree, uint64_t directory, char *path)
{
    char *end = stpcpy(path, tree->base);

    end = put_number(stpcpy(end, "/table-"), directory / DAYS_PER_TABLE, 10, 4);
    end = put_number(stpcpy(end, "/day-"), directory % DAYS_PER_TABLE, 10, 3);
    return tree->shape == TREE_DEEP ? stpcpy(end, DEEP_LEVELS) : end;
}

char *tree_directory_of(const struct tree *tree, uint64_t file, char *path)
{
    uint64_t directory = file / FILES_PER_GROUP * DIRECTORIES_AT_ONCE + file % DIRECTORIES_AT_ONCE;

    return tree_directory(tree, tree->shape == TREE_WIDE ? 0 : directory, path);
}

char *tree_put_name(const struct tree *tree, uint64_t file, char *end)
{
    /* The generator is a permutation, so no two files get one name. */
    if (tree->random_names)
        end = put_number(stpcpy(end, "/"), random_next(&file), 16, 16);
    else if (tree->shape == TREE_WIDE)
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
