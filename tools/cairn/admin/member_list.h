/* The members as `cairn admin member` shows them. */
#ifndef TOOLS_CAIRN_ADMIN_MEMBER_LIST_H
#define TOOLS_CAIRN_ADMIN_MEMBER_LIST_H

#include "cairn.h"

void member_list_print(const struct cairn_node_status *status, bool as_json);

/* Has it joined, got any vote that it is to have, and seen off the one that it replaces? */
bool member_is_settled(const struct cairn_member *member);

#endif
