#include "tests/server/damage.h"

#include "server/io/file.h"
#include "server/io/sealed.h"

struct bytes read_contents(struct trial *trial, const char *path)
{
    struct cairn_error *err = &trial->err;
    struct file file;
    uint64_t size;

    assert_ok(file_open(&file, path, FILE_READ, err), err);
    assert_ok(file_size(&file, &size, err), err);
    void *data = arena_alloc(&trial->arena, size);
    assert_ok(file_read(&file, 0, data, size, err), err);
    file_close(&file);
    return bytes_of(data, size);
}

static void write_at(const char *path, enum file_mode mode, size_t offset, struct bytes bytes)
{
    struct cairn_error err;
    struct file file;

    assert_ok(file_open(&file, path, mode, &err), &err);
    assert_ok(file_write(&file, offset, bytes, &err), &err);
    file_close(&file);
}

void write_contents(const char *path, struct bytes contents)
{
    write_at(path, FILE_CREATE, 0, contents);
}

void overwrite(const char *path, size_t offset, struct bytes bytes)
{
    write_at(path, FILE_UPDATE, offset, bytes);
}

void flip_byte(const char *path, size_t offset)
{
    struct cairn_error err;
    struct file file;
    uint8_t byte;

    assert_ok(file_open(&file, path, FILE_READ, &err), &err);
    assert_ok(file_read(&file, offset, &byte, 1, &err), &err);
    file_close(&file);
    byte ^= 1U << offset % 8;
    overwrite(path, offset, bytes_of(&byte, 1));
}

void flip_each(struct trial *trial, const char *path, const char *text)
{
    struct bytes file = read_contents(trial, path);

    for (size_t offset = 0; offset < file.size; offset++)
        if (bytes_start_with(bytes_after(file, offset), bytes_of_string(text)))
            flip_byte(path, offset);
}

void raise_format_version(struct trial *trial, const char *path)
{
    struct reader reader = reader_of(read_contents(trial, path));
    struct format format = {0};

    bytes_copy(format.magic, take_bytes(&reader, sizeof format.magic - 1));
    format.version = take_u32(&reader) + 1;
    struct bytes body = take_bytes(&reader, take_u32(&reader));
    uint8_t *record = arena_alloc(&trial->arena, SEALED_SIZE(body.size));
    put_sealed(record, &format, body);
    overwrite(path, 0, bytes_of(record, SEALED_SIZE(body.size)));
}
