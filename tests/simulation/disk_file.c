#include "tests/simulation/disk_file.h"

#include <stdlib.h>

enum page_state {
    PAGE_CLEAN,
    PAGE_DIRTY,
    PAGE_LOST, /* It counts as clean, and the disk has something else. */
};

void disk_file_free(struct disk_file *file)
{
    buffer_free(&file->cached);
    buffer_free(&file->durable);
    buffer_free(&file->pages);
    free(file);
}

static void extend(struct buffer *buffer, size_t size)
{
    if (size <= buffer->size)
        return;
    memset(buffer_reserve(buffer, size - buffer->size), 0, size - buffer->size);
    buffer->size = size;
}

static size_t pages_in(uint64_t size)
{
    return (size + DISK_PAGE_SIZE - 1) / DISK_PAGE_SIZE;
}

void disk_file_write(struct disk_file *file, uint64_t offset, struct bytes bytes)
{
    uint64_t end = offset + bytes.size;

    if (bytes.size == 0)
        return;
    extend(&file->cached, end);
    extend(&file->pages, pages_in(end));
    bytes_copy(file->cached.data + offset, bytes);
    for (size_t page = offset / DISK_PAGE_SIZE; page < pages_in(end); page++)
        file->pages.data[page] = PAGE_DIRTY;
    file->size = MAX(file->size, end);
    if (offset <= file->flipped_offset && file->flipped_offset < end)
        file->is_flipped = false;
}

void disk_file_resize(struct disk_file *file, uint64_t size)
{
    file->size = size;
    file->least_size = MIN(file->least_size, size);
    file->cached.size = MIN(file->cached.size, size);
    file->pages.size = pages_in(file->cached.size);
    file->is_miswritten &= size > 0;
}

static void save_size(struct disk_file *file)
{
    file->durable.size = MIN(file->durable.size, file->least_size);
    file->durable_size = file->least_size = file->size;
}

static void save_range(struct disk_file *file, size_t offset, size_t size)
{
    size_t end = MIN(offset + size, file->cached.size);

    end = MIN(end, file->durable_size);
    if (offset >= end)
        return;
    extend(&file->durable, end);
    memcpy(file->durable.data + offset, file->cached.data + offset, end - offset);
}

void disk_file_sync(struct disk_file *file, uint64_t offset, uint64_t end)
{
    save_size(file);
    for (size_t page = offset / DISK_PAGE_SIZE;
         page < file->pages.size && page * DISK_PAGE_SIZE < end; page++) {
        if (file->pages.data[page] != PAGE_DIRTY)
            continue;
        save_range(file, page * DISK_PAGE_SIZE, DISK_PAGE_SIZE);
        file->pages.data[page] = PAGE_CLEAN;
    }
}

void disk_file_leak(struct disk_file *file, struct trial *trial)
{
    static const uint64_t percents[] = {0, 50, 50, 85, 100};
    uint64_t percent = PICK(trial, percents);

    if (one_in(trial, 2))
        save_size(file);
    for (size_t offset = 0; offset < file->cached.size; offset += DISK_SECTOR_SIZE)
        if (file->pages.data[offset / DISK_PAGE_SIZE] == PAGE_DIRTY && roll(trial, 100) < percent)
            save_range(file, offset, DISK_SECTOR_SIZE);
}

void disk_file_fail_sync(struct disk_file *file, struct trial *trial)
{
    disk_file_leak(file, trial);
    for (size_t page = 0; page < file->pages.size; page++)
        if (file->pages.data[page] == PAGE_DIRTY)
            file->pages.data[page] = PAGE_LOST;
}

bool disk_file_drop_cache(struct disk_file *file)
{
    bool has_changed = false;

    for (size_t page = 0; page < file->pages.size; page++) {
        if (file->pages.data[page] != PAGE_LOST)
            continue;
        for (size_t i = page * DISK_PAGE_SIZE;
             i < (page + 1) * DISK_PAGE_SIZE && i < file->cached.size; i++)
            file->cached.data[i] = i < file->durable.size ? file->durable.data[i] : 0;
        file->pages.data[page] = PAGE_CLEAN;
        has_changed = true;
    }
    return has_changed;
}

bool disk_file_cut_power(struct disk_file *file, struct trial *trial)
{
    disk_file_leak(file, trial);
    bool is_torn = !bytes_equal(buffer_bytes(&file->cached), buffer_bytes(&file->durable));

    file->size = file->least_size = file->durable_size;
    file->cached.size = file->pages.size = 0;
    buffer_append(&file->cached, buffer_bytes(&file->durable));
    extend(&file->pages, pages_in(file->cached.size));
    return is_torn;
}

void disk_file_flip(struct disk_file *file, uint64_t offset)
{
    uint8_t bit = (uint8_t)(1U << offset % 8);

    CHECK(offset < file->durable.size && offset < file->cached.size);
    file->durable.data[offset] ^= bit;
    file->cached.data[offset] ^= bit;
    file->is_flipped = !file->is_flipped || file->flipped_offset != offset;
    file->flipped_offset = offset;
}

void disk_file_miswrite(struct disk_file *file, struct trial *trial)
{
    uint64_t offset = roll(trial, file->durable.size);

    file->durable.data[offset] ^= (uint8_t)(1U << roll(trial, 8));
    file->pages.data[offset / DISK_PAGE_SIZE] = PAGE_LOST;
    file->is_miswritten = true;
}
