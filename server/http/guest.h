/* Who is at the other end of an HTTP connection, and whether they may see data. */
#ifndef SERVER_HTTP_GUEST_H
#define SERVER_HTTP_GUEST_H

#include <netinet/in.h>

#include "server/http/visit.h"

struct guest;

/* For a new connection, before its handshake. With `tls` it gives the connection the certificate
 * that the node has now, and has it ask for the client's. */
struct guest *guest_create(struct MHD_Connection *connection, struct tls *tls);
void guest_destroy(struct guest *guest);

/* IP:PORT, which lasts as long as the guest. */
const char *guest_address(const struct guest *guest);
struct in6_addr guest_ip(const struct guest *guest);

/* Fails with CAIRN_DENIED if the request may have come through another site's name. */
int guest_check_host(const struct visit *visit, struct cairn_error *err);

/* Fills in the visit's user and address, or fails with CAIRN_DENIED. */
int guest_admit(struct guest *guest, struct visit *visit, struct cairn_error *err);

/* Fails with CAIRN_DENIED if a browser says that another site's page has made the request. */
int guest_check_origin(const struct visit *visit, struct cairn_error *err);

#endif
