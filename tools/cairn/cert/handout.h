/* The commands that carry an authority's files to where they are used, for a person to paste. */
#ifndef TOOLS_CAIRN_CERT_HANDOUT_H
#define TOOLS_CAIRN_CERT_HANDOUT_H

#include "tools/cairn/cert/authority.h"

/* `text` as one word of a shell. It lasts until the authority is closed. */
const char *handout_word(struct authority *authority, const char *text);

/* These print indented lines. */

/* Puts a node's bundle on its host, and starts it. */
void handout_print_install(struct authority *authority, const char *node, const char *bundle);

/* Puts files of a node's tls directory on its host. `files` may be a pattern. */
void handout_print_update(struct authority *authority, const char *node, const char *bundle,
                          const char *files);

/* The same for every node, from its usual bundle. */
void handout_print_updates(struct authority *authority, const char *files);

/* For a file that is the same on every host. */
void handout_print_shared(struct authority *authority, const char *file);

#endif
