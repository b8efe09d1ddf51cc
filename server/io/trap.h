/* A last word for damage that gives no error to return: a fault on a mapped file's pages, or a
 * library's failed assertion about them. There is one trap for the whole process. */
#ifndef SERVER_IO_TRAP_H
#define SERVER_IO_TRAP_H

/* From now on SIGSEGV or SIGBUS in a map of a file whose real path starts with `path` springs the
 * trap. Other faults do what they did. Call it once, before the file is mapped. Copies both. */
void trap_set(const char *path, const char *message);

/* Prints the message and exits with EXIT_FAILURE, at once. Returns if no trap is set. */
void trap_spring(void);

#endif
