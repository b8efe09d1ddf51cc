/* What `cairn admin doctor` makes of a cluster's answers. No I/O and no clock. */
#ifndef TOOLS_CAIRN_ADMIN_DIAGNOSIS_H
#define TOOLS_CAIRN_ADMIN_DIAGNOSIS_H

#include "cairn.h"

enum severity {
    SEVERITY_NOTE,    /* Somebody may have meant it. */
    SEVERITY_WARNING, /* It leads to an outage, or leaves less margin for one. */
    SEVERITY_ERROR,   /* Something is not working now. */
};

/* The strings last for one call. Users' text in them is quoted. */
struct finding {
    enum severity severity;
    const char *check; /* A fixed name, for scripts. */
    const char *node;  /* NULL if it is about the whole cluster. */
    const char *problem;
    const char *advice;
};

struct examination {
    const struct cairn_report *cluster;              /* From cairn_cluster_health. */
    const struct cairn_subscriptions *subscriptions; /* These three may be NULL. */
    const struct cairn_failovers *history;
    const struct cairn_datanode_summary *datanodes;

    void *context;
    void (*on_finding)(void *context, const struct finding *finding);
};

void diagnose(const struct examination *examination);

#endif
