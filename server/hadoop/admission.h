/* Which connections Hadoop's port has room for. Each party has places of its own, so no crowd of
 * clients keeps a DataNode out, though the two may share a host and say what they are only once
 * they are in. */
#ifndef SERVER_HADOOP_ADMISSION_H
#define SERVER_HADOOP_ADMISSION_H

#include <netinet/in.h>

#include "config/config.h"

enum party {
    PARTY_CLIENT,
    PARTY_DATANODE,
    PARTY_CANDIDATE, /* There is no room for a client, and it may yet turn out a DataNode. */
    PARTY_STRANGER,  /* From outside the networks. It is let in only to be told so. */
    PARTY_COUNT,
};

struct admission {
    size_t counts[PARTY_COUNT], limits[PARTY_COUNT];
    size_t host_limit;
    struct admitted_host *hosts;
};

/* It holds no memory while it is empty. The process may have `descriptors` open files. */
struct admission admission_of(const struct config *config, uint64_t descriptors);

/* Why there is no room for another, or NULL. */
const char *admission_objection(const struct admission *admission, const struct in6_addr *ip,
                                enum party party);

void admission_enter(struct admission *admission, const struct in6_addr *ip, enum party party);
void admission_leave(struct admission *admission, const struct in6_addr *ip, enum party party);

#endif
