#ifndef SERVER_NAMESPACE_VALIDATE_H
#define SERVER_NAMESPACE_VALIDATE_H

#include <stdbool.h>

#include "edit.pb-c.h"

/* Is every field known to this build, every index in range and every size within its limit? An
 * edit that is skipped, or half understood, would make this node's namespace differ. */
bool batch_of_edits_is_valid(const Edit__Batch *batch);

/* The same, for all but the changes, and then for each of them. */
bool shared_part_is_valid(const Edit__Batch *batch);
bool change_is_valid(const Edit__Batch *batch, const Edit__Change *change);

#endif
