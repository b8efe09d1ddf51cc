/* ACL entries as setfacl reads them and getfacl shows them: "default:user:ada:r-x". */
#ifndef TOOLS_CAIRN_FORMATS_ACL_TEXT_H
#define TOOLS_CAIRN_FORMATS_ACL_TEXT_H

#include <jansson.h>
#include <stdio.h>

#include "base/arena.h"
#include "cairn.h"

/* X among an entry's permissions: x, if the inode is a directory or has x for somebody. The cluster
 * does not know it. */
#define ACL_CONDITIONAL_X 010U

/* Sets the request's entries, in `arena`, from a list with commas or newlines and # comments. They
 * have permissions unless the request's action is to remove. Fails with CAIRN_INVALID_ARGUMENT. */
int acl_text_parse(const char *text, struct cairn_set_acl_request *request, struct arena *arena,
                   struct cairn_error *err);

/* "user:ada:r-x", with no "default:". */
void acl_text_print(FILE *out, const struct cairn_acl_entry *entry);

json_t *acl_entry_json(const struct cairn_acl_entry *entry);

const char *acl_text_permissions(uint32_t permissions);

#endif
