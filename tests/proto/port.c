#include "tests/proto/port.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

#include "base/check.h"

/* With SO_REUSEADDR, sockets may share a port as long as at most one of them listens. */
struct port port_reserve(void)
{
    struct port port = {.fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int on = 1;

    CHECK(port.fd >= 0);
    CHECK(bind(port.fd, (struct sockaddr *)&address, size) == 0);
    CHECK(setsockopt(port.fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0);
    CHECK(getsockname(port.fd, (struct sockaddr *)&address, &size) == 0);
    port.number = ntohs(address.sin_port);
    (void)snprintf(port.address, sizeof port.address, "127.0.0.1:%u", port.number);
    return port;
}

void port_release(struct port *port)
{
    CHECK(close(port->fd) == 0);
}
