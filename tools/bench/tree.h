/* The paths that a benchmark uses, shaped like a warehouse's tables:
 *
 *     BASE/table-0000/day-017/part-000123.parquet
 *
 * A file's number gives its path. Consecutive numbers fill 16 directories at once, 1,000 to each.
 */
#ifndef TOOLS_BENCH_TREE_H
#define TOOLS_BENCH_TREE_H

#include <stdbool.h>
#include <stdint.h>

#define TREE_MAX_ROOT_BYTES 512
#define TREE_PATH_SIZE (TREE_MAX_ROOT_BYTES + 384)

/* The name of a file in BASE that says that the others are all there. */
#define TREE_MARKER "_SUCCESS"

enum tree_shape {
    TREE_PLAIN,
    TREE_WIDE, /* All files are in the first directory. */
    TREE_DEEP, /* Each day has 15 levels of its own above its files. */
};

struct tree {
    char base[TREE_MAX_ROOT_BYTES + 128];
    bool random_names; /* 16 hexadecimal digits in place of "part-000123". */
    enum tree_shape shape;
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

/* In decimal, with zeros before it up to `width`. */
char *tree_put_number(char *end, uint64_t number, unsigned width);

#endif
