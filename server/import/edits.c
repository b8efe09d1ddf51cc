#include "server/import/edits.h"

#include <zlib.h>

#include "base/codec.h"
#include "server/import/fsimage.h"
#include "server/import/window.h"

#define HEADER_SIZE ((size_t)8)
#define PREFIX_SIZE ((size_t)5)
#define CRC_SIZE ((size_t)4)
#define MIN_REST_SIZE (8 + CRC_SIZE)

enum {
    OPERATION_END_SEGMENT = 23,
    OPERATION_START_SEGMENT = 24,
    PADDING = 255,
};

/* Zeros count too: a crash can leave them where the file was growing. */
static int check_padding(struct window *window, struct edits_tally *tally, struct cairn_error *err)
{
    do {
        TRY(window_widen(window, err));
        for (size_t i = 0; i < window->rest.size; i++)
            tally->is_broken |= window->rest.data[i] != PADDING && window->rest.data[i] != 0;
        window->rest.size = 0;
    } while (window->offset < window->end && !tally->is_broken);
    return 0;
}

/* Leaves `record` empty if what comes next is not a sound one. */
static int take_record(struct window *window, struct bytes *record, struct cairn_error *err)
{
    *record = bytes_of(NULL, 0);
    TRY(window_fill(window, PREFIX_SIZE, err));
    struct reader reader = reader_of(window->rest);
    (void)take_bytes(&reader, 1);
    size_t size = __builtin_bswap32(take_u32(&reader));
    if (size < MIN_REST_SIZE || size > FSIMAGE_MAX_MESSAGE_BYTES)
        return 0;

    TRY(window_fill(window, PREFIX_SIZE + size, err));
    reader = reader_of(window->rest);
    struct bytes covered = take_bytes(&reader, PREFIX_SIZE + size - CRC_SIZE);
    uint32_t crc = __builtin_bswap32(take_u32(&reader));
    if (!reader.failed && crc == crc32_z(0, covered.data, covered.size)) {
        *record = covered;
        window->rest = reader.rest;
    }
    return 0;
}

static int count_records(struct window *window, uint64_t image_txid, struct edits_tally *tally,
                         struct cairn_error *err)
{
    TRY(file_size(window->file, &window->end, err));
    window->offset = MIN(HEADER_SIZE, window->end);
    for (struct bytes record;;) {
        TRY(take_record(window, &record, err));
        if (record.size == 0)
            return check_padding(window, tally, err);
        struct reader reader = reader_of(bytes_after(record, PREFIX_SIZE));
        uint8_t operation = record.data[0];
        tally->last_txid = __builtin_bswap64(take_u64(&reader));
        tally->newer += tally->last_txid > image_txid && operation != OPERATION_START_SEGMENT &&
                        operation != OPERATION_END_SEGMENT;
    }
}

int edits_count(const char *path, uint64_t image_txid, struct edits_tally *tally,
                struct cairn_error *err)
{
    struct file file;
    struct window window = {.file = &file, .step_bytes = 256 * KIB};

    *tally = (struct edits_tally){0};
    TRY(file_open(&file, path, FILE_READ, err));
    int rc = count_records(&window, image_txid, tally, err);
    window_free(&window);
    file_close(&file);
    return rc;
}
