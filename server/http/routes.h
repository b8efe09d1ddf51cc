/* From a request's path to its response. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/guest.h"

/* Runs the visit, and queues its response. Returns false if the connection must be closed. */
bool routes_answer(struct visit *visit, struct guest *guest, const char *method);

struct MHD_Response;

/* Takes the response, adds the headers that all of the port's have, and queues it. */
bool routes_send(struct MHD_Connection *connection, unsigned status, struct MHD_Response *response);

static inline bool method_only_reads(const char *method)
{
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
}

#endif
