/* What the word that is being typed could become, from the command table and the cluster. */
#ifndef TOOLS_CAIRN_COMPLETION_CANDIDATES_H
#define TOOLS_CAIRN_COMPLETION_CANDIDATES_H

#include "tools/cairn/command.h"

/* Adds whole words that start with the last of `words`, of which the first is the program's name. A
 * directory's ends in a slash. Returns false if it is a local file, which the shell completes.
 * Failures are silent: they just leave no candidates. */
bool candidates_gather(const struct command *root, char **words, size_t count,
                       struct paths *candidates);

#endif
