/* HOST:PORT addresses and CIDR networks. Nothing here resolves a name. */
#ifndef CONFIG_ADDRESS_H
#define CONFIG_ADDRESS_H

#include <netinet/in.h>

#include "config/config.h"

struct address {
    char host[256]; /* In lower case, without an IPv6 address's brackets. */
    uint16_t port;
    bool is_numeric;
    struct sockaddr_in6 numeric; /* The host if it is numeric, with IPv4 mapped into IPv6. */
};

/* Accepts only what another process can dial, and so no wildcard. */
int address_parse(const char *text, struct address *address, struct cairn_error *err);

/* The same, from a host alone. An IPv6 address needs no brackets. */
int address_of_host(const char *host, uint16_t port, struct address *address,
                    struct cairn_error *err);

struct address_text {
    char text[ADDRESS_SIZE];
};

/* HOST:PORT, with brackets around an IPv6 address. */
struct address_text address_format(const char *host, uint64_t port);

/* The same of a socket's numeric address. It is ":0" if that is not IP. */
struct address_text address_format_socket(const struct sockaddr *address);

/* Can we tell without a resolver that the two reach one machine? One socket? */
bool address_same_machine(const struct address *a, const struct address *b);
bool address_same_socket(const struct address *a, const struct address *b);

/* "10.0.0.0/8", "fd00::/8", or one address. */
int network_parse(const char *text, struct network *network, struct cairn_error *err);
bool network_contains(const struct network *network, const struct in6_addr *ip);

struct in6_addr ip_from_v4(struct in_addr v4);
bool ip_is_loopback(const struct in6_addr *ip);

#endif
