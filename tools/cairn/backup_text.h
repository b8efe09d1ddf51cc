/* What a backup covers, as the commands show it. */
#ifndef TOOLS_CAIRN_BACKUP_TEXT_H
#define TOOLS_CAIRN_BACKUP_TEXT_H

#include <stdio.h>

#include "server/backup/manifest.h"

/* A line for each range of txids and times. */
void backup_text_print(FILE *out, const struct manifest *manifest);

void backup_text_print_json(const struct manifest *manifest);

#endif
