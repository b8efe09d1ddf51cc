#include "server/node/verdict.h"

#include <stdlib.h>

#include "base/text.h"
#include "server/io/evidence.h"
#include "server/io/file.h"

static char *verdict_path(const char *data_dir, const char *verdict)
{
    return must_format("%s/%s", data_dir, verdict);
}

int verdict_record(const char *data_dir, const char *verdict, const char *cause,
                   struct cairn_error *err)
{
    char *path = verdict_path(data_dir, verdict);
    char *line = must_format("%s\n", cause);
    struct cairn_error ignored; /* A full disk may have room for an empty file only. */
    struct file file;

    int rc = file_open(&file, path, FILE_CREATE, err);
    if (rc == 0 && file_write(&file, 0, bytes_of_string(line), &ignored) == 0)
        (void)file_sync(&file, &ignored);
    if (rc == 0)
        rc = path_sync_name(path, err);
    file_close(&file);
    free(line);
    free(path);
    return rc;
}

/* Leaves `cause` empty unless the file holds a line of text. */
static void read_cause(const char *path, char cause[CAIRN_MESSAGE_SIZE])
{
    struct cairn_error ignored;
    struct file file;
    uint64_t size = 0;

    bool is_read = file_open(&file, path, FILE_READ, &ignored) == 0 &&
                   file_size(&file, &size, &ignored) == 0 && size > 0 &&
                   size <= CAIRN_MESSAGE_SIZE && file_read(&file, 0, cause, size, &ignored) == 0;
    cause[is_read && text_is_valid(bytes_of(cause, size - 1)) ? size - 1 : 0] = '\0';
    file_close(&file);
}

int verdict_check(const char *data_dir, const char *verdict, struct cairn_error *err)
{
    char *path = verdict_path(data_dir, verdict);
    char cause[CAIRN_MESSAGE_SIZE];
    int rc = 0;

    if (path_exists(path)) {
        read_cause(path, cause);
        rc = error_set(err, CAIRN_DAMAGED, "%s (as noted in %s)",
                       cause[0] != '\0' ? cause : "an earlier run found damage", path);
    }
    free(path);
    return rc;
}

int verdict_close(const char *data_dir, const char *verdict, struct cairn_error *err)
{
    return evidence_move(data_dir, verdict, "report", err);
}

void verdict_discard(const char *data_dir, const char *verdict)
{
    char *path = verdict_path(data_dir, verdict);
    struct cairn_error ignored; /* The next start syncs the directory again. */

    path_discard(path);
    (void)path_sync_name(path, &ignored);
    free(path);
}
