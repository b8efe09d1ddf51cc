/* GNU find's numeric tests, as ranges. Each call narrows `range` to what also passes its test, and
 * returns false if `text` is malformed. A range that nothing is in has its min above its max. */
#ifndef TOOLS_CAIRN_FS_RANGES_H
#define TOOLS_CAIRN_FS_RANGES_H

#include "cairn.h"

/* -size [+-]N[cwbkMG]. A length is first rounded up to the unit, so "-1M" means empty. */
bool range_narrow_by_size(struct cairn_range *range, const char *text);

/* -mtime [+-]N, which rounds an age down to days, and -mmin, which rounds it up to minutes. N may
 * have a fraction. */
bool range_narrow_by_days(struct cairn_range *range, const char *text, uint64_t now_ms);
bool range_narrow_by_minutes(struct cairn_range *range, const char *text, uint64_t now_ms);

/* -newermt TIME. */
bool range_narrow_by_date(struct cairn_range *range, const char *text);

#endif
