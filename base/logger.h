/* What a long-running process tells its operator: a line on stderr, with the time, the level and
 * who speaks. Safe from any thread. Pass users' text through QUOTED (base/text.h). */
#ifndef BASE_LOGGER_H
#define BASE_LOGGER_H

#include "base/check.h"

void logger_write(const char *level, const char *who, const char *format, ...) PRINTF_LIKE(3, 4);

#define LOG_INFO(who, ...) logger_write("info", who, __VA_ARGS__)
#define LOG_WARNING(who, ...) logger_write("warning", who, __VA_ARGS__)
#define LOG_ERROR(who, ...) logger_write("error", who, __VA_ARGS__)

#endif
