/* HAServiceProtocol: which node is active. */
#include "ha.pb-c.h"
#include "server/hadoop/tables.h"

static int get_service_status(struct hadoop_call *call)
{
    Hadoop__ServiceStatusResponse *response = call->response;

    response->state = call->node->is_leading           ? HADOOP__SERVICE_STATE__ACTIVE
                      : hadoop_is_observer(call->node) ? HADOOP__SERVICE_STATE__OBSERVER
                                                       : HADOOP__SERVICE_STATE__STANDBY;
    return HADOOP_ANSWERED;
}

static const struct hadoop_method rows[] = {
    {"getServiceStatus", HADOOP_MESSAGES(service_status), .begin = get_service_status},
};

const struct hadoop_table hadoop_ha_table = {HADOOP_HA_PROTOCOL, rows, COUNT_OF(rows)};
