#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

/* Writes "<format>" or "<format>: <cause>". `cause` must not point into `err`. */
static PRINTF_LIKE(3, 0) void describe(struct cairn_error *err, const char *cause,
                                       const char *format, va_list args)
{
    char *message = err->message;

    (void)vsnprintf(message, sizeof err->message, format, args);
    size_t size = strlen(message);
    if (cause != NULL)
        (void)snprintf(message + size, sizeof err->message - size, ": %s", cause);

    /* A message that was cut in the middle of a character is no protobuf string. */
    const uint8_t *invalid = u8_check((const uint8_t *)message, strlen(message));
    if (invalid != NULL)
        message[invalid - (const uint8_t *)message] = '\0';
}

static int classify(struct cairn_error *err, enum cairn_code code, enum cairn_reason reason)
{
    err->code = code;
    err->reason = reason;
    err->step = 0;
    return (int)code;
}

int error_set(struct cairn_error *err, enum cairn_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    describe(err, NULL, format, args);
    va_end(args);
    return classify(err, code, CAIRN_NO_REASON);
}

int error_set_because(struct cairn_error *err, enum cairn_code code, enum cairn_reason reason,
                      const char *format, ...)
{
    va_list args;

    va_start(args, format);
    describe(err, NULL, format, args);
    va_end(args);
    return classify(err, code, reason);
}

int error_from_errno(struct cairn_error *err, const char *format, ...)
{
    char scratch[128];
    const char *cause = strerror_r(errno, scratch, sizeof scratch);
    va_list args;

    va_start(args, format);
    describe(err, cause, format, args);
    va_end(args);
    return classify(err, CAIRN_IO, CAIRN_NO_REASON);
}

int error_wrap(struct cairn_error *err, const char *format, ...)
{
    struct cairn_error cause = *err;
    va_list args;

    va_start(args, format);
    describe(err, cause.message, format, args);
    va_end(args);
    return (int)err->code;
}
