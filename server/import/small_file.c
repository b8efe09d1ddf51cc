#include "server/import/small_file.h"

#include <stdlib.h>

#include "base/text.h"
#include "server/io/file.h"

static int read_text(struct small_file *small, const struct file *file, struct cairn_error *err)
{
    char raw[sizeof small->text - 1];
    uint64_t size;

    TRY(file_size(file, &size, err));
    if (size > sizeof raw)
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: it has over %zu bytes", file->path,
                         sizeof raw);
    TRY(file_read(file, 0, raw, size, err));
    *bytes_copy(small->text, text_trim(text_skip_byte_order_mark(bytes_of(raw, size)))) = '\0';
    return 0;
}

int small_file_read(struct small_file *small, const char *path, struct cairn_error *err)
{
    struct file file;

    small->text[0] = '\0';
    TRY(file_open(&file, path, FILE_READ, err));
    int rc = read_text(small, &file, err);
    file_close(&file);
    return rc;
}

int small_file_write(char *path, char *text, struct cairn_error *err)
{
    int rc = path_write(path, bytes_of_string(text), err);

    free(text);
    free(path);
    return rc;
}
