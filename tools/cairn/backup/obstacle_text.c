#include "tools/cairn/backup/obstacle_text.h"

#include <inttypes.h>

#include "base/text.h"

#define PRINTED_OF_A_KIND ((size_t)20)

static int leave_out(struct bytes name, enum obstacle_kind first, enum obstacle_kind end,
                     struct obstacles *obstacles)
{
    char choices[256] = "";

    for (enum obstacle_kind kind = first; kind < end; kind++) {
        if (obstacle_texts[kind].loss == NULL)
            continue;
        if (bytes_equal(name, bytes_of_string(obstacle_texts[kind].name))) {
            obstacles->kinds[kind].is_left_out = true;
            return 0;
        }
        text_join(choices, sizeof choices, ", ", obstacle_texts[kind].name);
    }
    return report(EXIT_USAGE, "--leave-out cannot take %s; it takes %s", QUOTED(name), choices);
}

int obstacles_parse_left_out(const struct invocation *invocation, int key, enum obstacle_kind first,
                             enum obstacle_kind end, struct obstacles *obstacles)
{
    for (size_t i = 0; i < invocation->sequence_count; i++) {
        const char *rest = invocation->sequence[i].key == key ? invocation->sequence[i].text : "";
        while (*(rest += strspn(rest, ", ")) != '\0') {
            size_t size = strcspn(rest, ", ");
            TRY(leave_out(bytes_of(rest, size), first, end, obstacles));
            rest += size;
        }
    }
    return 0;
}

static void print_kind(const struct obstacle_list *list, const struct obstacle_text *text)
{
    size_t printed = MIN(list->count, PRINTED_OF_A_KIND);

    printf("%s: %s (%" PRIu64 ")\n", list->is_left_out ? "left out" : "in the way", text->title,
           list->total);
    for (const struct obstacle *item = list->items; item < list->items + printed; item++)
        printf("  %s%s%s\n", item->where, *item->what != '\0' ? ": " : "", item->what);
    if (list->total > printed)
        printf("  and %" PRIu64 " more; --json lists up to %zu\n", list->total - printed,
               OBSTACLES_MAX_LISTED);
    if (!list->is_left_out)
        printf("  next: %s\n", text->remedy);
    if (!list->is_left_out && text->loss != NULL)
        printf("  or: --leave-out %s, and %s\n", text->name, text->loss);
}

void obstacles_print(const struct obstacles *obstacles)
{
    for (size_t kind = 0; kind < OBSTACLE_KINDS; kind++)
        if (obstacles->kinds[kind].total > 0)
            print_kind(&obstacles->kinds[kind], &obstacle_texts[kind]);
    fflush(stdout);
}

json_t *obstacles_json(const struct obstacles *obstacles)
{
    json_t *kinds = json_array();

    for (size_t kind = 0; kind < OBSTACLE_KINDS; kind++) {
        const struct obstacle_list *list = &obstacles->kinds[kind];
        if (list->total == 0)
            continue;
        json_t *items = json_array();
        for (const struct obstacle *item = list->items; item < list->items + list->count; item++)
            json_array_append_new(items,
                                  json_pack("{ss ss}", "where", item->where, "what", item->what));
        json_array_append_new(
            kinds, json_pack("{ss so sb ss so}", "kind", obstacle_texts[kind].name, "count",
                             output_count(list->total), "left_out", list->is_left_out, "next",
                             obstacle_texts[kind].remedy, "items", items));
    }
    return kinds;
}
