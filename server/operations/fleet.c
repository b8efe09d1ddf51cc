/* Listing DataNodes, and what operators and readers have to say about them. */
#include <stdlib.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/datanode_rows.h"
#include "server/operations/datanode_status.h"
#include "server/operations/handlers.h"
#include "server/operations/plan.h"

#define PAGE_RECORDS 1000 /* DataNodes and their storages together. */
#define MAX_BAD_REPLICAS 1000
#define DATANODE_NAME_MAX_SIZE (DEPARTURE_TEXT_MAX_SIZE + sizeof ":65535")

static int compare_ids(const void *a, const void *b)
{
    return bytes_compare(((const struct known_datanode *)a)->id,
                         ((const struct known_datanode *)b)->id);
}

static void list_page(struct call *call, Pb__Datanodes *page)
{
    const Pb__ListDatanodesRequest *request = call->request->list_datanodes;
    struct known_datanode *all;
    size_t count = datanodes_gather(call, &all);
    size_t records = 0;

    qsort(all, count, sizeof *all, compare_ids);
    for (size_t i = 0; i < count; i++) {
        if (bytes_compare(all[i].id, from_pb(request->start_after)) <= 0)
            continue;
        page->more = records >= PAGE_RECORDS;
        if (page->more)
            break;
        Pb__DatanodeStatus *status = call_append(call, &pb__datanode_status__descriptor,
                                                 &page->datanodes, &page->n_datanodes);
        datanode_describe(call, &all[i], request->with_storages, status);
        records += 1 + status->n_storages;
    }
    spend(&call->budget, records);
}

int read_datanodes(struct call *call)
{
    bool wants_list = !call->request->list_datanodes->summary_only;

    if (wants_list)
        TRY(call_require_superuser(call, "list DataNodes"));
    Pb__Datanodes *page = call_result(call);
    page->summary = datanodes_summarize(call);
    spend(&call->budget, datanodes_index_limit(call->datanodes) / 8);
    if (wants_list)
        list_page(call, page);
    return 0;
}

/* Decommissioning */

static int find_named(struct call *call, struct bytes name, struct known_datanode *found)
{
    struct known_datanode *all;
    size_t count = datanodes_gather(call, &all);
    size_t matches = 0;

    if (name.size == 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT, "name a DataNode");
    TRY(text_check("DataNode's name", name, DATANODE_NAME_MAX_SIZE, call->err));
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(all[i].id, name)) {
            *found = all[i];
            return 0;
        }
        if (name_fits_host(name, all[i].host, all[i].port) ||
            name_fits_host(name, all[i].ip, all[i].port)) {
            *found = all[i];
            matches++;
        }
    }
    if (matches == 0)
        return error_set(call->err, CAIRN_NOT_FOUND, "no DataNode is known as %s", QUOTED(name));
    if (matches > 1)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "%zu DataNodes are known as %s; give a port or an id", matches,
                         QUOTED(name));
    return 0;
}

int plan_decommission(struct call *call)
{
    const Pb__DecommissionRequest *request = call->request->decommission;
    Edit__Departure *others[MAX_DEPARTURES];
    Edit__Departure departure = EDIT__DEPARTURE__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;
    struct known_datanode datanode = {.host = "", .ip = ""};

    TRY(call_require_superuser(call, "change which DataNodes are in service"));
    TRY(find_named(call, from_pb(request->datanode), &datanode));
    if ((datanode.departure == NULL) == (request->cancel != 0))
        return call_written(call, 0);
    if (!request->cancel && departures_get(call->view, call->arena, others) == MAX_DEPARTURES)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "%d DataNodes are out of service, which is the limit; recommission those "
                         "that are gone for good",
                         MAX_DEPARTURES);
    departure.id = to_pb(datanode.id);
    departure.host = string_to_pb(datanode.host);
    departure.ip = string_to_pb(datanode.ip);
    departure.port = datanode.port;
    change.kind = request->cancel ? EDIT__KIND__DROP_DEPARTURE : EDIT__KIND__SET_DEPARTURE;
    change.departure = &departure;
    draft_add(call->draft, &change);
    return call_written(call, 0);
}

int plan_agree_to_delete(struct call *call)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    TRY(call_require_superuser(call, "agree to delete unknown replicas"));
    change.kind = EDIT__KIND__SET_AGREEMENT;
    if (!call->request->agree_to_delete->withdraw)
        change.agreed_cluster = to_pb(bytes_of(call->cluster_id, sizeof(uuid_t)));
    draft_add(call->draft, &change);
    return call_written(call, 0);
}

/* The next two make no edit. They count as writes since only the active can act on them. */

int plan_set_balancer_bandwidth(struct call *call)
{
    uint64_t rate = call->request->set_balancer_bandwidth->bytes_per_second;

    TRY(call_require_superuser(call, "set the balancer's bandwidth"));
    if (rate == 0 || rate > INT64_MAX)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "a bandwidth is from 1 to 2^63 - 1 bytes a second");
    for (size_t i = 0; i < datanodes_index_limit(call->datanodes); i++) {
        struct datanode *datanode = datanodes_at(call->datanodes, i);

        if (datanode != NULL && datanode->liveness != DATANODE_DEAD)
            datanode->balancer_bandwidth = rate;
    }
    return call_written(call, 0);
}

int plan_report_bad_replicas(struct call *call)
{
    const Pb__ReportBadReplicasRequest *request = call->request->report_bad_replicas;

    if (request->n_replicas > MAX_BAD_REPLICAS)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "a report names %zu replicas; the limit is %d", request->n_replicas,
                         MAX_BAD_REPLICAS);
    for (size_t i = 0; i < request->n_replicas; i++) {
        const Pb__BadReplica *replica = request->replicas[i];
        const struct datanode *datanode =
            datanodes_find(call->datanodes, from_pb(replica->datanode));

        if (datanode != NULL)
            datanodes_mark_corrupt(call->datanodes, replica->block_id, replica->stamp, datanode);
    }
    spend(&call->budget, request->n_replicas);
    return call_written(call, 0);
}
