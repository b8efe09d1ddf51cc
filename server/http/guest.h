/* Who is at the other end of an HTTP connection, and whether they may see data. */
#ifndef SERVER_HTTP_GUEST_H
#define SERVER_HTTP_GUEST_H

#include "server/http/visit.h"

struct guest;

/* For a new connection, before its handshake. With `tls` it gives the connection the certificate
 * that the node has now, and has it ask for the client's. */
struct guest *guest_create(struct MHD_Connection *connection, struct tls *tls);
void guest_destroy(struct guest *guest);

/* Fills in the visit's user and address, or fails with CAIRN_DENIED. */
int guest_admit(struct guest *guest, struct visit *visit, struct cairn_error *err);

/* Fails with CAIRN_DENIED if a browser says that another site's page has made the request. */
int guest_check_origin(const struct visit *visit, struct cairn_error *err);

#endif
