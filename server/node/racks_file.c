#include "server/node/racks_file.h"

#include <stdlib.h>

#include "base/logger.h"
#include "base/text.h"
#include "server/datanodes/registry.h"
#include "server/io/file.h"

#define INTERVAL_MS 5000

struct racks_file {
    struct job job;
    struct host *host;
    struct datanodes *datanodes;
    const char *path;
    uint64_t due_ms; /* UINT64_MAX while the job runs. */
    bool has_complained;

    struct buffer text; /* As last parsed. */
    struct racks racks;
    bool has_new_racks;
};

static int read_text(const struct file *file, struct buffer *text, struct cairn_error *err)
{
    uint64_t size;

    TRY(file_size(file, &size, err));
    if (size > MAX_RACKS_FILE_SIZE)
        return error_set(err, CAIRN_LIMIT_EXCEEDED, "it is larger than %zu MiB",
                         MAX_RACKS_FILE_SIZE / MIB);
    TRY(file_read(file, 0, buffer_reserve(text, size), size, err));
    text->size = size;
    return 0;
}

static int load(struct job *job, struct cairn_error *err)
{
    struct racks_file *racks_file = CONTAINER_OF(job, struct racks_file, job);
    struct buffer text = {0};
    struct file file = {0};

    int rc = file_open(&file, racks_file->path, FILE_READ, err);
    if (rc == 0)
        rc = read_text(&file, &text, err);
    file_close(&file);
    if (rc == 0 && !bytes_equal(buffer_bytes(&text), buffer_bytes(&racks_file->text))) {
        rc = racks_parse(&racks_file->racks, buffer_bytes(&text), err);
        racks_file->has_new_racks = rc == 0;
    }
    if (racks_file->has_new_racks) {
        racks_file->text.size = 0;
        buffer_append(&racks_file->text, buffer_bytes(&text));
    }
    buffer_free(&text);
    if (rc == 0)
        return 0;
    /* Whatever is wrong with it, it is no damage to the node's own files. */
    err->code = CAIRN_INVALID_ARGUMENT;
    return error_wrap(err, "cannot use the racks_file %s", QUOTED_STRING(racks_file->path));
}

static void loaded(struct job *job)
{
    struct racks_file *file = CONTAINER_OF(job, struct racks_file, job);

    if (job->result != 0 && !file->has_complained)
        LOG_WARNING(file->host->name, "the racks stay as they were: %s", job->error.message);
    file->has_complained = job->result != 0;
    if (file->has_new_racks) {
        LOG_INFO(file->host->name, "read the racks from %s", QUOTED_STRING(file->path));
        registry_set_racks(file->datanodes, &file->racks);
    }
    file->has_new_racks = false;
    file->due_ms = file->host->now_ms(file->host) + INTERVAL_MS;
}

int racks_file_open(struct host *host, const char *path, struct datanodes *datanodes,
                    struct racks_file **opened, struct cairn_error *err)
{
    *opened = NULL;
    if (path[0] == '\0')
        return 0;
    struct racks_file *file = must_malloc(sizeof *file);
    *file = (struct racks_file){
        .job = {.run = load, .done = loaded}, .host = host, .datanodes = datanodes, .path = path};
    int rc = load(&file->job, err);
    if (rc != 0) {
        racks_file_close(file);
        return rc;
    }
    loaded(&file->job);
    *opened = file;
    return 0;
}

void racks_file_close(struct racks_file *file)
{
    if (file == NULL)
        return;
    racks_free(&file->racks);
    buffer_free(&file->text);
    free(file);
}

void racks_file_step(struct racks_file *file)
{
    if (file == NULL || file->host->now_ms(file->host) < file->due_ms)
        return;
    file->due_ms = UINT64_MAX;
    file->host->submit(file->host, LANE_ACCOUNTS, &file->job);
}
