#include "tests/cluster/local_tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/random.h"

/* Fills the directory `fd`, which it closes, with `count` entries at all depths. */
static void generate_tree(int fd, uint64_t count, uint64_t *seed) /* NOLINT(misc-no-recursion) */
{
    const char *stems[] = {"part", "with space", "größe", "12:30", ".hidden", "日本語"};

    assert_true(fd >= 0);
    while (count-- > 0) {
        uint64_t kind = random_below(seed, 20);
        char name[64];

        (void)snprintf(name, sizeof name, "%s-%u", stems[random_below(seed, COUNT_OF(stems))],
                       (unsigned)count);
        if (kind == 0) {
            uint64_t inside = random_below(seed, count / 2 + 1);

            assert_int_equal(mkdirat(fd, name, 0755), 0);
            generate_tree(openat(fd, name, O_DIRECTORY | O_CLOEXEC), inside, seed);
            count -= inside;
        } else if (kind == 1) {
            assert_int_equal(symlinkat("../nowhere", fd, name), 0);
        } else {
            int file = openat(fd, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

            assert_int_equal(ftruncate(file, (off_t)random_below(seed, MIB)), 0);
            close(file);
        }
    }
    close(fd);
}

void local_tree_choose(struct cluster *cluster, uint64_t entries)
{
    const char *given = getenv("CAIRN_TEST_TREE");
    char *tree = given != NULL ? realpath(given, NULL) : must_format("%s/tree", cluster->shell.dir);
    uint64_t seed = 1;

    assert_non_null(tree);
    if (given == NULL) {
        assert_int_equal(mkdir(tree, 0755), 0);
        generate_tree(open(tree, O_DIRECTORY | O_CLOEXEC), entries, &seed);
    }
    assert_int_equal(setenv("TREE", tree, true), 0);
    free(tree);
    expect_output(
        &cluster->shell,
        "find \"$TREE\" | LC_ALL=C sort >paths\n"
        "find \"$TREE\" -printf '%y %s\\n' | awk '\n"
        "    $1 == \"f\" { bytes += $2 }\n"
        "    $1 == \"d\" { directories++ }\n"
        "    END { printf \"%.0f %d %d\\n\", bytes, NR - directories, directories }' >totals",
        "");
}
