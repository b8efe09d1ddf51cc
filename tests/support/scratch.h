/* Directories for tests to write in. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

/* Makes an empty directory under $TMPDIR and returns its path. */
char *scratch_create(void);

/* Removes the directory with all that it holds, and frees `path`. */
void scratch_destroy(char *path);

/* The two as a cmocka fixture, whose state is the path. */
int scratch_setup(void **state);
int scratch_teardown(void **state);

#endif
