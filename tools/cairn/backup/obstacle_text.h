/* --leave-out, and the list of what stands in the way of an import or an export. */
#ifndef TOOLS_CAIRN_BACKUP_OBSTACLE_TEXT_H
#define TOOLS_CAIRN_BACKUP_OBSTACLE_TEXT_H

#include "server/import/obstacles.h"
#include "tools/cairn/command.h"
#include "tools/common/output.h"

/* Marks the kinds, from `first` to before `end`, that the option `key` names. Returns 0, or says
 * what is wrong and returns the exit status. */
int obstacles_parse_left_out(const struct invocation *invocation, int key, enum obstacle_kind first,
                             enum obstacle_kind end, struct obstacles *obstacles);

/* Prints the first few of each kind. */
void obstacles_print(const struct obstacles *obstacles);

/* An array, with all that are listed. */
json_t *obstacles_json(const struct obstacles *obstacles);

#endif
