/* Loopback ports for tests' servers. */
#ifndef TESTS_PROTO_PORT_H
#define TESTS_PROTO_PORT_H

/* While a port is reserved the kernel gives it to nobody, as a free port or as the source of a
 * connection. A server that names it can listen there, stop, and listen again. */
struct port {
    int fd;
    unsigned number;
    char address[sizeof "127.0.0.1:65535"];
};

struct port port_reserve(void);
void port_release(struct port *port);

#endif
