#include "tools/cairn/local_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "tls/pem.h"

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

/* The draft is new and private, so nobody else has it open when a key goes in. */
int local_write_bytes(const char *path, struct bytes bytes, mode_t mode, struct cairn_error *err)
{
    char *draft = must_format("%s.XXXXXX", path);
    int fd = mkstemp(draft);
    FILE *file = fd >= 0 ? fdopen(fd, "w") : NULL;
    int rc = 0;

    if (file == NULL || (bytes.size > 0 && fwrite(bytes.data, bytes.size, 1, file) != 1) ||
        fflush(file) != 0 || fchmod(fd, mode) != 0 || fsync(fd) != 0 || rename(draft, path) != 0)
        rc = error_from_errno(err, "cannot write %s", QUOTED_STRING(path));
    if (rc != 0 && fd >= 0)
        (void)unlink(draft);
    if (file != NULL)
        fclose(file);
    free(draft);
    return rc;
}

int local_write_file(const char *path, const char *text, struct cairn_error *err)
{
    return local_write_bytes(path, bytes_of_string(text), PUBLIC_FILE, err);
}

int local_append_lines(const char *path, const char *lines, struct cairn_error *err)
{
    struct buffer text = {0};
    int rc = pem_read_file(path, false, &text, err);

    if (text.size > 0 && text.data[text.size - 1] != '\n')
        buffer_append_string(&text, "\n");
    buffer_append_string(&text, lines);
    if (rc == 0 || rc == CAIRN_NOT_FOUND)
        rc = local_write_bytes(path, buffer_bytes(&text), PUBLIC_FILE, err);
    buffer_free(&text);
    return rc;
}
