#include "server/hadoop/admission.h"

#include <stdlib.h>

#include "server/datanodes/datanode.h"
#include "server/namespace/hash.h"

#define MAX_CANDIDATES 1024U
#define MAX_STRANGERS 16U

struct admitted_host {
    struct in6_addr ip;
    size_t counts[PARTY_COUNT], total;
    UT_hash_handle hh;
};

/* Clients must not use up the descriptors either, which DataNodes and the log need too. */
struct admission admission_of(const struct config *config, uint64_t descriptors)
{
    return (struct admission){
        .limits = {[PARTY_CLIENT] = MIN(config->max_connections, descriptors / 2),
                   [PARTY_DATANODE] = (size_t)2 * MAX_DATANODES,
                   [PARTY_CANDIDATE] = MIN(MAX_CANDIDATES, 1 + descriptors / 8),
                   [PARTY_STRANGER] = MAX_STRANGERS},
        .host_limit = config->max_user_connections,
    };
}

static struct admitted_host *find(const struct admission *admission, const struct in6_addr *ip)
{
    struct admitted_host *host;

    HASH_FIND(hh, admission->hosts, ip, sizeof *ip, host);
    return host;
}

const char *admission_objection(const struct admission *admission, const struct in6_addr *ip,
                                enum party party)
{
    const struct admitted_host *host = find(admission, ip);

    if (admission->counts[party] >= admission->limits[party])
        return party == PARTY_CLIENT ? "Hadoop's port has too many clients; see connections "
                                       "in [limits], and ulimit -Hn"
                                     : "Hadoop's port has too many connections of its kind";
    if (party != PARTY_CANDIDATE && host != NULL && host->counts[party] >= admission->host_limit)
        return "its host has too many connections; see connections_per_user in [limits]";
    return NULL;
}

void admission_enter(struct admission *admission, const struct in6_addr *ip, enum party party)
{
    struct admitted_host *host = find(admission, ip);

    if (host == NULL) {
        host = must_calloc(1, sizeof *host);
        host->ip = *ip;
        HASH_ADD(hh, admission->hosts, ip, sizeof host->ip, host);
    }
    admission->counts[party]++;
    host->counts[party]++;
    host->total++;
}

void admission_leave(struct admission *admission, const struct in6_addr *ip, enum party party)
{
    struct admitted_host *host = find(admission, ip);

    CHECK(host != NULL && host->counts[party] > 0);
    admission->counts[party]--;
    host->counts[party]--;
    if (--host->total == 0) {
        HASH_DELETE(hh, admission->hosts, host);
        free(host);
    }
}
