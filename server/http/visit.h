/* One HTTP request, as its handler sees it. It runs on its connection's thread. */
#ifndef SERVER_HTTP_VISIT_H
#define SERVER_HTTP_VISIT_H

#include <stdio.h>

#include "server/http/desk.h"
#include "tls/tls.h"

struct visit {
    const struct config *config;
    const struct node_config *self;
    struct tls *tls; /* NULL for plain HTTP. */
    struct desk *desk;
    struct MHD_Connection *connection;
    const char *path;
    const char *user;    /* NULL for a probe. */
    const char *address; /* IP:PORT */

    struct arena arena; /* The loop may use it during an errand. */
    FILE *body;         /* A handler that fails writes nothing. */
    const char *type;
};

/* A value from the URL's query; empty if there is none. */
struct bytes visit_argument(const struct visit *visit, const char *name);

/* Handlers */

/* probes.c */
int probe_live(struct visit *visit, struct cairn_error *err);
int probe_ready(struct visit *visit, struct cairn_error *err);
int probe_active(struct visit *visit, struct cairn_error *err);

/* Why the node cannot do its job, or NULL if it can. */
const char *probe_objection(const Pb__NodeStatus *status);

/* metrics.c */
int metrics_write(struct visit *visit, struct cairn_error *err);

/* api.c */
int api_overview(struct visit *visit, struct cairn_error *err);
int api_failovers(struct visit *visit, struct cairn_error *err);
int api_subscriptions(struct visit *visit, struct cairn_error *err);
int api_datanodes(struct visit *visit, struct cairn_error *err);
int api_directory(struct visit *visit, struct cairn_error *err);
void api_write_error(struct visit *visit, const struct cairn_error *err);

/* assets.c */
int assets_write(struct visit *visit, struct cairn_error *err);

#endif
