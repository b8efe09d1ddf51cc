#include "server/io/evidence.h"

#include <libgen.h>
#include <stdlib.h>

#include "base/logger.h"
#include "server/io/file.h"

#define EVIDENCE_DIRECTORY "damaged"

typedef int place_fn(const char *from, const char *to, struct cairn_error *err);

static int keep(const char *data_dir, const char *path, const char *new_name, place_fn *place,
                struct cairn_error *err)
{
    if (!path_exists(path))
        return 0;
    char *directory = must_format("%s/" EVIDENCE_DIRECTORY, data_dir);
    char *to = must_format("%s/%s", directory, new_name);

    path_discard_in(directory, new_name);
    int rc = path_make_directory(directory, err);
    if (rc == 0)
        rc = place(path, to, err);
    free(to);
    free(directory);
    return rc;
}

int evidence_move(const char *data_dir, const char *name, const char *new_name,
                  struct cairn_error *err)
{
    char *path = must_format("%s/%s", data_dir, name);

    int rc = keep(data_dir, path, new_name, path_rename, err);
    if (rc == 0)
        rc = path_sync_name(path, err);
    free(path);
    return rc;
}

void evidence_link(struct host *host, const char *path, const char *new_name)
{
    char *copy = must_strdup(path);
    struct cairn_error err;

    host->given_up_count++;
    if (keep(dirname(dirname(copy)), path, new_name, path_link, &err) != 0)
        LOG_WARNING(host->name, "cannot keep the damaged file: %s", err.message);
    free(copy);
}

bool evidence_exists(const char *data_dir)
{
    return path_exists_in(data_dir, EVIDENCE_DIRECTORY);
}
