#include "tools/cairn/admin/cluster_report.h"

#include "base/error.h"

/* Of two nodes that both say so, the one in the older epoch has yet to hear that it is not. */
const struct cairn_node_report *cluster_find_active(const struct cairn_report *cluster)
{
    const struct cairn_node_report *active = NULL;

    for (size_t i = 0; i < cluster->count; i++) {
        const struct cairn_node_status *status = cluster->nodes[i].status;
        if (status != NULL && status->role == CAIRN_ACTIVE &&
            (active == NULL || status->epoch > active->status->epoch))
            active = &cluster->nodes[i];
    }
    return active;
}

static bool is_voter(const struct cairn_report *cluster, const char *id)
{
    for (size_t i = 0; i < cluster->count; i++) {
        const struct cairn_node_status *status = cluster->nodes[i].status;
        const struct cairn_member *member = status != NULL ? cairn_find_member(status, id) : NULL;

        if (member != NULL && member->duty != CAIRN_DUTY_VOTER)
            return false;
    }
    return true;
}

int cluster_explain_no_active(const struct cairn_report *cluster, struct cairn_error *err)
{
    size_t count = 0;
    size_t answered = 0;
    size_t formatted = 0;
    size_t voters = 0;
    size_t controllers = 0;
    size_t with_room = 0;

    for (size_t i = 0; i < cluster->count; i++) {
        const struct cairn_node_status *status = cluster->nodes[i].status;

        formatted += status != NULL && status->role != CAIRN_UNFORMATTED;
        if (!is_voter(cluster, cluster->nodes[i].id))
            continue;
        count++;
        answered += status != NULL;
        voters +=
            status != NULL && status->role != CAIRN_UNFORMATTED && status->role != CAIRN_REBUILDING;
        controllers += status != NULL && status->has_controller;
        with_room += status != NULL && !status->disk_is_full;
    }
    if (formatted == 0)
        return error_set(
            err, CAIRN_NOT_FORMATTED,
            "no node that answered is formatted: if the cluster is new, run `cairn admin format`");
    if (answered <= count / 2)
        return error_set(err, CAIRN_NOT_ACTIVE,
                         "there is no active: %zu of %zu nodes answered, and it takes a majority",
                         answered, count);
    if (voters <= count / 2)
        return error_set(err, CAIRN_NOT_ACTIVE,
                         "there is no active: only %zu of %zu nodes can vote, and it takes a "
                         "majority; a node that has lost its data has no vote until an active "
                         "rebuilds it",
                         voters, count);
    if (controllers == 0 && count > 1)
        return error_set(err, CAIRN_NOT_ACTIVE,
                         "there is no active, and no `cairn controller` is running to elect one");
    if (with_room <= count / 2)
        return error_set(err, CAIRN_NO_SPACE,
                         "there is no active: a new one needs a majority to take its log, and "
                         "only %zu of %zu nodes are up with room on their disks",
                         with_room, count);
    return error_set(err, CAIRN_NOT_ACTIVE, "there is no active; an election may be under way");
}
