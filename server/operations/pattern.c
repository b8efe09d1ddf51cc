#include "server/operations/pattern.h"

#include <fnmatch.h>

#include "proto/message.h"
#include "server/operations/plan.h"

#define PATTERN_MAX_SIZE ((size_t)1024)
#define PATTERN_BYTES_PER_COST 16
#define WIDE_MATCH_COST 8

static bool is_ascii(struct bytes text)
{
    uint8_t bits = 0;

    for (size_t i = 0; i < text.size; i++)
        bits |= text.data[i];
    return bits < 0x80;
}

int pattern_open(struct pattern *pattern, struct call *call, ProtobufCBinaryData text,
                 bool ignores_case)
{
    TRY(text_check("pattern", from_pb(text), PATTERN_MAX_SIZE, call->err));
    *pattern = (struct pattern){
        .call = call,
        .text = arena_copy(call->arena, from_pb(text)),
        .flags = ignores_case ? FNM_CASEFOLD : 0,
        .is_ascii = is_ascii(from_pb(text)),
    };
    return 0;
}

void pattern_close(struct pattern *pattern)
{
    if (pattern->utf8 != (locale_t)0)
        freelocale(pattern->utf8);
}

/* In UTF-8 fnmatch is several times slower, and for ASCII it gives the same answer. */
bool pattern_matches(struct pattern *pattern, struct bytes name)
{
    const char *wanted = (const char *)pattern->text.data;
    char text[KEY_MAX_SIZE + 1];

    if (pattern->text.size == 0)
        return true;
    *bytes_copy(text, name) = '\0';
    spend(&pattern->call->budget, pattern->text.size / PATTERN_BYTES_PER_COST);
    if (pattern->is_ascii && is_ascii(name))
        return fnmatch(wanted, text, pattern->flags) == 0;

    spend(&pattern->call->budget, WIDE_MATCH_COST);
    if (pattern->utf8 == (locale_t)0)
        pattern->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    CHECK(pattern->utf8 != (locale_t)0); /* It is built into glibc. */
    locale_t usual = uselocale(pattern->utf8);
    bool matches = fnmatch(wanted, text, pattern->flags) == 0;
    uselocale(usual);
    return matches;
}
