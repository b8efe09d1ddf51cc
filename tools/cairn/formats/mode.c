#include "tools/cairn/formats/mode.h"

#include <stdlib.h>
#include <string.h>

#define ALL_BITS 07777U

static bool is_one_of(char letter, const char *letters)
{
    return letter != '\0' && strchr(letters, letter) != NULL;
}

/* Consumes a run of `letters`, and returns the union of their `bits`. */
static uint32_t take_letters(const char **text, const char *letters, const uint32_t *bits)
{
    uint32_t taken = 0;

    for (; is_one_of(**text, letters); ++*text)
        taken |= bits[strchr(letters, **text) - letters];
    return taken;
}

/* Consumes what follows an operator, and returns those bits for user, group and others alike. */
static uint32_t take_permissions(const char **text, bool is_directory, uint32_t mode)
{
    if (is_one_of(**text, "ugo")) {
        char source = *(*text)++;
        unsigned shift = 3 * (unsigned)strcspn("ogu", (char[]){source, '\0'});
        return (mode >> shift & 07) * 0111;
    }
    uint32_t search = is_directory || (mode & 0111) != 0 ? 0111 : 0;
    return take_letters(text, "rwxXst", (uint32_t[]){0444, 0222, 0111, search, 06000, 01000});
}

static bool apply_clause(const char **text, bool is_directory, uint32_t mask, uint32_t *mode)
{
    uint32_t whom = take_letters(text, "ugoa", (uint32_t[]){04700, 02070, 01007, ALL_BITS});

    if (!is_one_of(**text, "+-="))
        return false;
    while (is_one_of(**text, "+-=")) {
        char action = *(*text)++;
        uint32_t bits = take_permissions(text, is_directory, *mode) & (whom != 0 ? whom : ~mask);
        if (action == '=')
            *mode &= whom != 0 ? ~whom : 0;
        *mode = action == '-' ? *mode & ~bits : *mode | bits;
    }
    return true;
}

bool mode_is_octal(const char *change)
{
    return *change != '\0' && change[strspn(change, "01234567")] == '\0';
}

bool mode_apply(const char *change, bool is_directory, uint32_t mask, uint32_t *mode)
{
    if (mode_is_octal(change)) {
        unsigned long bits = strtoul(change, NULL, 8);
        *mode = (uint32_t)bits;
        return bits <= ALL_BITS;
    }
    while (apply_clause(&change, is_directory, mask, mode)) {
        if (*change != ',')
            return *change == '\0';
        change++;
    }
    return false;
}

struct mode_text mode_format(enum cairn_inode_type type, uint32_t mode)
{
    struct mode_text shown = {"-rwxrwxrwx"};

    if (type != CAIRN_FILE)
        shown.text[0] = type == CAIRN_DIRECTORY ? 'd' : 'l';
    for (unsigned bit = 0; bit < 9; bit++)
        if ((mode & 0400U >> bit) == 0)
            shown.text[1 + bit] = '-';
    for (unsigned whom = 0; whom < 3; whom++) {
        char *search = &shown.text[3 + 3 * whom];
        if (mode & 04000U >> whom)
            *search = (*search == 'x' ? "sst" : "SST")[whom];
    }
    return shown;
}

struct mode_text mode_format_octal(uint32_t mode)
{
    struct mode_text shown = {"0000"};

    for (size_t i = strlen(shown.text); i-- > 0; mode /= 8)
        shown.text[i] = (char)('0' + mode % 8);
    return shown;
}
