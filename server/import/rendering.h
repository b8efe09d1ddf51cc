/* Turning the namespace's live tree into the sections of a NameNode's image. */
#ifndef SERVER_IMPORT_RENDERING_H
#define SERVER_IMPORT_RENDERING_H

#include "server/backup/workbench.h"
#include "server/import/export.h"
#include "server/import/fsimage_writer.h"

/* Fills in the export's counts and obstacles. */
int rendering_run(struct export_job *job, struct workbench *bench, struct fsimage_writer *writer,
                  struct cairn_error *err);

#endif
