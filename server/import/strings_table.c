#include "server/import/strings_table.h"

#include "proto/message.h"
#include "server/import/fsimage_writer.h"
#include "server/namespace/hash.h"

#define MAX_KIND_BITS 8U

struct numbered_string {
    uint32_t number;
    struct bytes text;
    UT_hash_handle hh;
};

static struct numbered_string *new_string(struct strings *strings, uint32_t number,
                                          struct bytes text)
{
    struct numbered_string *string = ARENA_NEW(&strings->arena, struct numbered_string);

    *string = (struct numbered_string){.number = number, .text = arena_copy(&strings->arena, text)};
    strings->count++;
    return string;
}

static const struct numbered_string *find(const struct strings *strings, uint32_t number)
{
    const struct numbered_string *string;

    HASH_FIND(hh, strings->table, &number, sizeof number, string);
    return string;
}

int strings_read(void *context, struct section *section, struct cairn_error *err)
{
    struct strings *strings = context;
    const Fsimage__StringsHeader *header;
    const Fsimage__NumberedString *given;

    TRY(section_expect(section, &fsimage__strings_header__descriptor, &header, err));
    if (header->kind_bits > MAX_KIND_BITS)
        return section_damaged(section, "has a malformed header", err);
    strings->kind_bits = header->kind_bits;
    for (uint32_t count = header->count; count > 0; count--) {
        TRY(section_expect(section, &fsimage__numbered_string__descriptor, &given, err));
        if (find(strings, given->number) != NULL || given->text.len > STRING_MAX_SIZE)
            return section_damaged(section, "has a number twice, or a string of over 64 KiB", err);
        struct numbered_string *string = new_string(strings, given->number, from_pb(given->text));
        HASH_ADD(hh, strings->table, number, sizeof string->number, string);
    }
    return section_expect_end(section, err);
}

void strings_free(struct strings *strings)
{
    HASH_CLEAR(hh, strings->table);
    arena_free(&strings->arena);
}

bool strings_find(const struct strings *strings, enum string_kind kind, uint32_t number,
                  struct bytes *text)
{
    uint32_t top = strings->kind_bits > 0 ? (uint32_t)kind << (32 - strings->kind_bits) : 0;
    const struct numbered_string *string = number > 0 ? find(strings, top | number) : NULL;

    *text = string != NULL ? string->text : bytes_of(NULL, 0);
    return string != NULL || number == 0;
}

uint32_t strings_number(struct strings *strings, struct bytes text)
{
    struct numbered_string *string;

    if (text.size == 0)
        return 0;
    HASH_FIND(hh, strings->table, text.data, text.size, string);
    if (string == NULL) {
        string = new_string(strings, strings->count + 1, text);
        HASH_ADD_KEYPTR(hh, strings->table, string->text.data, text.size, string);
    }
    return string->number;
}

/* With one run of numbers for all kinds, which every Hadoop reads. */
int strings_write(const struct strings *strings, struct fsimage_writer *writer,
                  struct cairn_error *err)
{
    Fsimage__StringsHeader header = FSIMAGE__STRINGS_HEADER__INIT;
    Fsimage__NumberedString written = FSIMAGE__NUMBERED_STRING__INIT;

    SET(header, count, strings->count);
    TRY(fsimage_writer_add(writer, &header.base, err));
    for (const struct numbered_string *string = strings->table; string != NULL;
         string = string->hh.next) {
        SET(written, number, string->number);
        SET(written, text, to_pb(string->text));
        TRY(fsimage_writer_add(writer, &written.base, err));
    }
    fsimage_writer_end_section(writer, section_names[SECTION_STRINGS]);
    return 0;
}
