/* Times as touch reads them and ls shows them: in the local zone, unless the text names another.
 * The numbers are milliseconds since 1970. */
#ifndef TOOLS_CAIRN_FORMATS_TIMESTAMP_H
#define TOOLS_CAIRN_FORMATS_TIMESTAMP_H

#include <stdbool.h>
#include <stdint.h>

/* "YYYY-MM-DD[ hh:mm[:ss[.fff]][ ZONE]]", with a T for the first space if wished and a ZONE such as
 * Z or +02:00; or "@SECONDS[.fff]". False if that is no real time from 1970 on. */
bool timestamp_parse_date(const char *text, uint64_t *time_ms);

/* POSIX's "[[CC]YY]MMDDhhmm[.ss]". */
bool timestamp_parse_digits(const char *text, uint64_t *time_ms);

struct timestamp_text {
    char text[64];
};

/* "2024-05-01 12:30", or if `exact` "2024-05-01 12:30:15.250 +0200". */
struct timestamp_text timestamp_format(uint64_t time_ms, bool exact);

#endif
