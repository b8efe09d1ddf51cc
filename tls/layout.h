/* The files in the directory that [tls] names. */
#ifndef TLS_LAYOUT_H
#define TLS_LAYOUT_H

#include "config/config.h"

#define TLS_CA_FILE "ca.pem"
#define TLS_DENIED_FILE "denied"
#define TLS_CLIENT_FILE "client.pem"

/* Release these two with free(). */
char *layout_node_certificate(const char *dir, const char *id);

/* "x.pem" and "x.crt" have their key in "x.key". */
char *layout_key_of(const char *certificate);

/* The hosts of a node's addresses, each once: what its certificate must name. */
struct node_hosts {
    char names[3][ADDRESS_SIZE];
    size_t count;
};

struct node_hosts layout_hosts_of(const struct node_config *node);

#endif
