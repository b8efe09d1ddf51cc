/* Damage that gives no error to return: a fault on a mapped file's pages, or a crash of the library
 * that follows them. There is one trap for the whole process. */
#ifndef SERVER_IO_TRAP_H
#define SERVER_IO_TRAP_H

struct trap {
    const char *file;    /* Part of the real path of the mapped file, */
    const char *library; /* and of the library's. */
    const char *marker;  /* A file to create, with the message in it. */
    const char *message;
};

/* From now on such a crash prints the message, leaves the marker and relaunches the process. If the
 * marker is there already that has not helped, and it exits with EXIT_FAILURE. Other crashes do
 * what they did. Call it once, before the file is mapped. The strings must last for good. */
void trap_set(const struct trap *trap);

#endif
