#include "server/webhdfs/courier.h"

#include "server/datanodes/datanodes.h"
#include "server/hadoop/exceptions.h"
#include "server/hadoop/inodes.h"
#include "server/hadoop/located.h"

static bool is_excluded(const struct placement *placement, const struct datanode *datanode)
{
    for (size_t i = 0; i < placement->excluded_count; i++)
        if (placement->excluded[i] == datanode)
            return true;
    return false;
}

/* The locations come nearest first. */
static const struct datanode *first_holder(const struct datanodes *datanodes,
                                           const Hadoop__LocatedBlock *block,
                                           const struct placement *placement)
{
    for (size_t i = 0; i < block->n_locations; i++) {
        const struct datanode *holder =
            datanodes_find(datanodes, from_pb(block->locations[i]->id->uuid));
        if (holder != NULL && !is_excluded(placement, holder))
            return holder;
    }
    return NULL;
}

/* Where the caller's own first replica would go. */
static const struct datanode *nearest_writer(struct hadoop_call *call, struct placement placement)
{
    struct volume *volume;

    placement.wanted = 1;
    placement.writer_ip = (const char *)hadoop_client_ip(call).data;
    return datanodes_choose(call->node->datanodes, &placement, &volume) > 0 ? volume->datanode
                                                                            : NULL;
}

static int begin(struct hadoop_call *call)
{
    const struct courier_request *request = call->request;
    struct datanode *excluded[COURIER_MAX_EXCLUDED];
    struct placement placement = {.excluded = excluded};
    Hadoop__DatanodeId *id = call->response;
    struct user *user;

    TRY(hadoop_require_active(call));
    TRY(hadoop_find_user(call, &user));
    if (request->new_path.size > 0)
        TRY(hadoop_check_new_path(call, to_pb(request->new_path)));
    struct datanodes *datanodes = call->node->datanodes;
    for (size_t i = 0; i < request->excluded_count; i++) {
        excluded[placement.excluded_count] = datanodes_find_named(datanodes, request->excluded[i]);
        placement.excluded_count += excluded[placement.excluded_count] != NULL;
    }
    const struct datanode *courier = request->block != NULL
                                         ? first_holder(datanodes, request->block, &placement)
                                         : nearest_writer(call, placement);
    if (courier == NULL)
        return hadoop_throw(call,
                            datanodes_are_heard(datanodes) ? IO_EXCEPTION : RETRIABLE_EXCEPTION,
                            "no live DataNode%s %s; see `cairn admin datanodes`",
                            placement.excluded_count > 0 ? " that is not excluded" : "",
                            request->block != NULL ? "has the block" : "is in service, with room");
    id->ip = string_to_pb(courier->address.ip);
    id->host = string_to_pb(courier->address.host_name);
    id->http_port = courier->address.info_port;
    id->has_https_port = true;
    id->https_port = courier->address.secure_info_port;
    return HADOOP_ANSWERED;
}

const struct hadoop_method choose_courier = {
    "chooseCourier", .response = &hadoop__datanode_id__descriptor, .begin = begin};
