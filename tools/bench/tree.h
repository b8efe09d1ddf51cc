/* The paths that a benchmark uses, shaped like a warehouse's tables:
 *
 *     BASE/table-0000/day-017/part-000123.parquet
 *
 * A file's number gives its path. Consecutive numbers fill 16 directories at once, 1,000 to each.
 * A wide tree has them all in the first.
 */
#ifndef TOOLS_BENCH_TREE_H
#define TOOLS_BENCH_TREE_H

#include <stdbool.h>
#include <stdint.h>

#define TREE_MAX_ROOT_BYTES 512
#define TREE_PATH_SIZE (TREE_MAX_ROOT_BYTES + 256)

/* The name of a file in BASE that says that the others are all there. */
#define TREE_MARKER "_SUCCESS"

struct tree {
    char base[TREE_MAX_ROOT_BYTES + 128];
    bool random_names; /* 16 hexadecimal digits in place of "part-000123". */
    bool is_wide;
};

/* How many directories the first so many files are in. */
uint64_t tree_directory_count(const struct tree *tree, uint64_t files);

/* Each writes a path of less than TREE_PATH_SIZE bytes, with room for a short suffix, and returns
 * the place of its NUL. */
char *tree_directory(const struct tree *tree, uint64_t directory, char *path);
char *tree_directory_of(const struct tree *tree, uint64_t file, char *path);
char *tree_path_of(const struct tree *tree, uint64_t file, char *path);

/* Writes the last part of a file's path, from the slash on, in the same way. */
char *tree_put_name(const struct tree *tree, uint64_t file, char *end);

#endif
