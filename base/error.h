/* Errors as values. A function that can fail returns CAIRN_OK (0) or a code, and describes the
 * failure in the caller's `struct cairn_error`. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/check.h"
#include "cairn_error.h"

/* Fills `err` and returns `code`. Pass users' text through QUOTED (base/text.h). */
int error_set(struct cairn_error *err, enum cairn_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The same, with a reason. */
int error_set_because(struct cairn_error *err, enum cairn_code code, enum cairn_reason reason,
                      const char *format, ...) PRINTF_LIKE(4, 5);

/* Fills `err` with "<format>: <what errno says>" and returns CAIRN_IO. */
int error_from_errno(struct cairn_error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "<format>: " before the message that `err` holds, and returns its code. */
int error_wrap(struct cairn_error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns from the calling function if `call` fails. Only for functions with nothing to release. */
#define TRY(call)            \
    do {                     \
        int tried_ = (call); \
        if (tried_ != 0)     \
            return tried_;   \
    } while (0)

#endif
