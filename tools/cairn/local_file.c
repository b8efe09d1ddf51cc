#include "tools/cairn/local_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

int local_make_parents(const char *path, struct cairn_error *err)
{
    char *prefix = must_strdup(path);
    int rc = 0;

    for (char *slash = prefix; rc == 0 && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            rc = error_from_errno(err, "cannot make the directory %s", QUOTED_STRING(prefix));
        *slash = '/';
    }
    free(prefix);
    return rc;
}

int local_write_file(const char *path, const char *text, struct cairn_error *err)
{
    char *draft = must_format("%s.new", path);
    FILE *file = fopen(draft, "we");
    int rc = 0;

    if (file == NULL || fputs(text, file) < 0 || fflush(file) != 0 || fsync(fileno(file)) != 0 ||
        rename(draft, path) != 0)
        rc = error_from_errno(err, "cannot write %s", QUOTED_STRING(path));
    if (file != NULL)
        fclose(file);
    free(draft);
    return rc;
}
