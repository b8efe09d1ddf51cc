#include "server/datanodes/racks.h"

#include <ctype.h>

#include "base/text.h"
#include "server/datanodes/datanode.h"
#include "server/namespace/hash.h"

struct rack_entry {
    struct rack rack;
    UT_hash_handle hh;
};

void racks_free(struct racks *racks)
{
    HASH_CLEAR(hh, racks->hosts);
    HASH_CLEAR(hh, racks->racks);
    arena_free(&racks->arena);
    *racks = (struct racks){0};
}

static struct rack_entry *find(struct rack_entry *table, struct bytes key)
{
    struct rack_entry *entry;

    HASH_FIND(hh, table, key.data, key.size, entry);
    return entry;
}

/* `key` must last as long as the table. */
static void add(struct racks *racks, struct rack_entry **table, struct bytes key, struct rack rack)
{
    struct rack_entry *entry = ARENA_NEW(&racks->arena, struct rack_entry);

    *entry = (struct rack_entry){.rack = rack};
    HASH_ADD_KEYPTR(hh, *table, key.data, key.size, entry);
}

static struct bytes lower_case(struct bytes name, char lower[DATANODE_NAME_SIZE])
{
    name.size = MIN(name.size, DATANODE_NAME_SIZE);
    for (size_t i = 0; i < name.size; i++)
        lower[i] = (char)tolower(name.data[i]);
    return bytes_of(lower, name.size);
}

bool racks_find(const struct racks *racks, const char *host, struct rack *rack)
{
    char lower[DATANODE_NAME_SIZE];
    const struct rack_entry *entry = find(racks->hosts, lower_case(bytes_of_string(host), lower));

    *rack = entry != NULL ? entry->rack : (struct rack){DEFAULT_RACK, 0};
    return entry != NULL;
}

static struct rack intern(struct racks *racks, struct bytes name)
{
    const struct rack_entry *entry = find(racks->racks, name);

    if (entry != NULL)
        return entry->rack;
    name = arena_copy(&racks->arena, name);
    bool is_default = bytes_equal(name, bytes_of_string(DEFAULT_RACK));
    struct rack rack = {(const char *)name.data, is_default ? 0 : ++racks->last_number};
    add(racks, &racks->racks, name, rack);
    return rack;
}

/* Empty at the line's end, or at a comment. */
static struct bytes take_word(struct bytes *line)
{
    size_t size = 0;

    while (line->size > 0 && isspace(line->data[0]))
        *line = bytes_after(*line, 1);
    while (size < line->size && !isspace(line->data[size]) && line->data[size] != '#')
        size++;
    struct bytes word = bytes_of(line->data, size);
    *line = bytes_after(*line, size);
    return word;
}

static int parse_line(struct racks *racks, struct bytes line, struct cairn_error *err)
{
    struct bytes host = take_word(&line);
    struct bytes name = take_word(&line);
    char lower[DATANODE_NAME_SIZE];

    if (host.size == 0)
        return 0;
    if (name.size == 0 || take_word(&line).size > 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "expected a host and then its rack");
    if (!datanode_text_fits(host, DATANODE_NAME_SIZE) ||
        !datanode_text_fits(name, DATANODE_NAME_SIZE))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "a host or a rack is printable ASCII, of at most %d bytes",
                         DATANODE_NAME_SIZE - 1);
    if (name.data[0] != '/')
        return error_set(err, CAIRN_INVALID_ARGUMENT, "the rack %s does not start with a slash",
                         QUOTED(name));
    while (name.size > 1 && name.data[name.size - 1] == '/')
        name.size--;

    struct rack rack = intern(racks, name);
    host = lower_case(host, lower);
    const struct rack_entry *earlier = find(racks->hosts, host);
    if (earlier == NULL)
        add(racks, &racks->hosts, arena_copy(&racks->arena, host), rack);
    else if (earlier->rack.number != rack.number)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is already in %s", QUOTED(host),
                         earlier->rack.name);
    return 0;
}

int racks_parse(struct racks *racks, struct bytes text, struct cairn_error *err)
{
    *racks = (struct racks){0};
    text = text_skip_byte_order_mark(text);
    for (size_t number = 1; text.size > 0; number++) {
        if (parse_line(racks, text_take_field(&text, '\n'), err) != 0) {
            racks_free(racks);
            return error_wrap(err, "line %zu", number);
        }
    }
    return 0;
}
