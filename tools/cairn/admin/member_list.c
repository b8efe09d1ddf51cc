#include "tools/cairn/admin/member_list.h"

#include <inttypes.h>

#include "config/config.h"
#include "tools/common/output.h"

static bool has_caught_up(const struct cairn_member *member)
{
    return member->duty == CAIRN_DUTY_VOTER ? member->votes : member->has_joined;
}

bool member_is_settled(const struct cairn_member *member)
{
    return has_caught_up(member) && member->replaces[0] == '\0';
}

static const char *state_of(const struct cairn_node_status *status,
                            const struct cairn_member *member)
{
    if (status->active_id[0] == '\0')
        return "unknown";
    if (strcmp(member->id, status->active_id) == 0)
        return "active";
    if (!member->is_in_touch)
        return member->has_joined ? "unreachable" : "awaited";
    return has_caught_up(member) ? "following" : "joining";
}

static json_t *text_or_null(const char *text)
{
    return text[0] != '\0' ? json_string(text) : json_null();
}

static json_t *count_if_heard(const struct cairn_member *member, uint64_t count)
{
    return member->is_in_touch ? output_count(count) : json_null();
}

static void print_json(const struct cairn_node_status *status)
{
    json_t *members = json_array();

    for (size_t i = 0; i < status->member_count; i++) {
        const struct cairn_member *member = &status->members[i];

        json_array_append_new(
            members,
            json_pack("{ss ss ss so ss ss sb sb so so so so so}", "id", member->id, "address",
                      member->address, "peer_address", member->peer_address, "http_address",
                      text_or_null(member->http_address), "role", duty_names[member->duty], "state",
                      state_of(status, member), "votes", member->votes, "in_maintenance",
                      member->in_maintenance, "replaces", text_or_null(member->replaces),
                      "silent_ms", output_count(member->silent_ms), "lag_txids",
                      count_if_heard(member, member->lag_txids), "priority",
                      count_if_heard(member, member->priority), "known_format",
                      count_if_heard(member, member->known_format)));
    }
    output_json(json_pack("{so so sb so}", "active", text_or_null(status->active_id), "format",
                          output_count(status->format), "is_read_only", status->is_read_only,
                          "members", members));
}

static void print_remarks(const struct cairn_node_status *status, const struct cairn_member *member)
{
    if (member->is_in_touch)
        printf("  %8u  %9" PRIu64, member->priority, member->lag_txids);
    else if (status->active_id[0] != '\0')
        printf("  (silent for %" PRIu64 " s)", member->silent_ms / 1000);
    if (member->in_maintenance)
        fputs("  (in maintenance)", stdout);
    if (member->replaces[0] != '\0')
        printf("  (replaces %s)", member->replaces);
    if (member->known_format > status->format)
        printf("  (knows format %u; the cluster writes %u)", member->known_format, status->format);
}

static void print_table(const struct cairn_node_status *status)
{
    int id_width = strlen("ID");
    int address_width = strlen("ADDRESS");

    for (size_t i = 0; i < status->member_count; i++) {
        id_width = MAX(id_width, (int)strlen(status->members[i].id));
        address_width = MAX(address_width, (int)strlen(status->members[i].address));
    }
    printf("%-*s  %-*s  %-8s  %-11s  PRIORITY  LAG TXIDS\n", id_width, "ID", address_width,
           "ADDRESS", "ROLE", "STATE");
    for (size_t i = 0; i < status->member_count; i++) {
        const struct cairn_member *member = &status->members[i];

        printf("%-*s  %-*s  %-8s  %-11s", id_width, member->id, address_width, member->address,
               duty_names[member->duty], state_of(status, member));
        print_remarks(status, member);
        putchar('\n');
    }
}

void member_list_print(const struct cairn_node_status *status, bool as_json)
{
    if (as_json)
        print_json(status);
    else
        print_table(status);
}
