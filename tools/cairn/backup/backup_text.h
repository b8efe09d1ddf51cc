/* What a backup covers, as the commands show it. */
#ifndef TOOLS_CAIRN_BACKUP_BACKUP_TEXT_H
#define TOOLS_CAIRN_BACKUP_BACKUP_TEXT_H

#include <stdio.h>

#include "server/backup/manifest.h"

void backup_text_note_damage(const struct cairn_error *damage);

/* A line for each range of txids and times that it covers or that damage has cost it, and one for
 * how much of it has not been read. */
void backup_text_print(FILE *out, const struct manifest *manifest);

/* Prints a command's result, and returns its exit status, which is a failure if there is damage. */
int backup_text_conclude(const struct manifest *manifest, bool as_json, const char *if_sound);

#endif
