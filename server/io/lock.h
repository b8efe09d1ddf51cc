/* The file `lock` in a data directory. The server holds a POSIX lock on it, so that no second one
 * starts there, and keeps its incarnation in it, so that its controller can vouch for its exit. */
#ifndef SERVER_IO_LOCK_H
#define SERVER_IO_LOCK_H

#include "server/io/file.h"

/* Makes the directory if need be. The lock lasts until `lock` is closed. */
int lock_acquire(struct file *lock, const char *directory, struct cairn_error *err);
/* For one who only reads the directory: keeps servers out of it, and writes nothing. */
int lock_share(struct file *lock, const char *directory, struct cairn_error *err);

int lock_sign(const struct file *lock, uint64_t incarnation, struct cairn_error *err);

/* Returns a pidfd of the process that holds the lock, or -1 if this host shows none. Once that
 * process has exited, the server that was `incarnation` has too. */
int lock_watch_holder(const char *directory, uint64_t *incarnation);

#endif
