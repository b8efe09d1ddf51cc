/* Finding DataNodes and their volumes. */
#include <stdio.h>
#include <strings.h>

#include "server/datanodes/internal.h"

size_t datanodes_index_limit(const struct datanodes *datanodes)
{
    return datanodes->index_limit;
}

struct datanode *datanodes_at(const struct datanodes *datanodes, size_t index)
{
    struct registrant *registrant =
        index < datanodes->index_limit ? datanodes->registrants[index] : NULL;

    return registrant != NULL ? &registrant->datanode : NULL;
}

struct datanode *datanodes_next(const struct datanodes *datanodes, size_t *index)
{
    struct datanode *datanode = NULL;

    while (datanode == NULL && *index < datanodes->index_limit)
        datanode = datanodes_at(datanodes, (*index)++);
    return datanode;
}

struct datanode *datanodes_find(const struct datanodes *datanodes, struct bytes uuid)
{
    struct registrant *registrant = NULL;

    if (uuid.size > 0)
        HASH_FIND(by_uuid, datanodes->by_uuid, uuid.data, uuid.size, registrant);
    return registrant != NULL ? &registrant->datanode : NULL;
}

const struct datanode *lookup_ip(const struct datanodes *datanodes, const char *ip)
{
    struct registrant *registrant;

    HASH_FIND(by_ip, datanodes->by_ip, ip, strlen(ip), registrant);
    return registrant != NULL ? &registrant->datanode : NULL;
}

bool name_fits_host(struct bytes name, const char *host, uint16_t port)
{
    size_t size = strlen(host);
    char suffix[sizeof ":65535"];

    if (name.size < size || size == 0 || strncasecmp((const char *)name.data, host, size) != 0)
        return false;
    snprintf(suffix, sizeof suffix, ":%u", port);
    return name.size == size || bytes_equal(bytes_after(name, size), bytes_of_string(suffix));
}

struct datanode *datanodes_find_named(const struct datanodes *datanodes, struct bytes name)
{
    struct datanode *found = NULL;

    FOR_EACH_DATANODE (datanodes, datanode) {
        const struct datanode_address *address = &datanode->address;
        if ((found == NULL || datanode->liveness < found->liveness) &&
            (name_fits_host(name, address->ip, address->data_port) ||
             name_fits_host(name, address->host_name, address->data_port)))
            found = datanode;
    }
    return found;
}

struct volume *datanode_find_volume(const struct datanode *datanode, struct bytes id)
{
    for (size_t i = 0; i < datanode->volume_count; i++)
        if (bytes_equal(bytes_of_string(datanode->volumes[i]->id), id))
            return datanode->volumes[i];
    return NULL;
}

struct volume *lookup_volume(const struct datanodes *datanodes, uint32_t datanode_index,
                             uint64_t serial)
{
    const struct datanode *datanode = datanodes_at(datanodes, datanode_index);

    for (size_t i = 0; datanode != NULL && i < datanode->volume_count; i++)
        if (datanode->volumes[i]->serial == serial)
            return datanode->volumes[i];
    return NULL;
}
