#include "config/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define V4_OFFSET 12 /* Of an IPv4 address within the IPv6 address that it maps to. */

struct in6_addr ip_from_v4(struct in_addr v4)
{
    struct in6_addr ip = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

    memcpy(ip.s6_addr + V4_OFFSET, &v4, sizeof v4);
    return ip;
}

bool ip_is_loopback(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_LOOPBACK(ip) ||
           (IN6_IS_ADDR_V4MAPPED(ip) && ip->s6_addr[V4_OFFSET] == IN_LOOPBACKNET);
}

static bool ip_is_wildcard(const struct in6_addr *ip)
{
    struct in6_addr any_v4 = ip_from_v4((struct in_addr){INADDR_ANY});

    return IN6_IS_ADDR_UNSPECIFIED(ip) || IN6_ARE_ADDR_EQUAL(ip, &any_v4);
}

static bool parse_ip(const char *text, struct in6_addr *ip)
{
    struct in_addr v4;

    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, ip) == 1;
    *ip = ip_from_v4(v4);
    return true;
}

static bool consists_of(const char *text, const char *allowed)
{
    return *text != '\0' && text[strspn(text, allowed)] == '\0';
}

static int refuse(struct cairn_error *err, const char *text, const char *why)
{
    return error_set(err, CAIRN_INVALID_ARGUMENT, "%s %s", QUOTED_STRING(text), why);
}

/* A resolver would read digits and dots, such as "010.1", as some other address. */
static bool is_host_name(const char *host)
{
    return consists_of(host, DIGITS "abcdefghijklmnopqrstuvwxyz.-_") &&
           !consists_of(host, DIGITS ".");
}

int address_parse(const char *text, struct address *address, struct cairn_error *err)
{
    const char *colon = strrchr(text, ':');

    *address = (struct address){.numeric.sin6_family = AF_INET6};
    if (strstr(text, "://") != NULL)
        return refuse(err, text, "is a URL; write only HOST:PORT");
    if (colon == NULL || strchr(colon, ']') != NULL)
        return refuse(err, text, "has no port; write HOST:PORT, as in 127.0.0.1:7400");
    uint64_t port = 0;
    if (!text_to_number(colon + 1, &port) || port < 1 || port > UINT16_MAX)
        return refuse(err, text, "must end in a port from 1 to 65535");
    address->port = (uint16_t)port;

    struct bytes host = bytes_of(text, (size_t)(colon - text));
    if (host.size >= sizeof address->host)
        return refuse(err, text, "has a host of over 255 bytes");
    bool in_brackets = text[0] == '[' && colon[-1] == ']';
    if (in_brackets)
        host = bytes_of(text + 1, host.size - 2);
    for (size_t i = 0; i < host.size; i++)
        address->host[i] = (char)tolower(host.data[i]);
    if (in_brackets != (strchr(address->host, ':') != NULL))
        return refuse(err, text, "must be one HOST:PORT, with brackets only for IPv6: [::1]:7400");

    address->is_numeric = parse_ip(address->host, &address->numeric.sin6_addr);
    if (!address->is_numeric && !is_host_name(address->host))
        return refuse(err, text, "does not start with a host name or an IP address");
    if (address->is_numeric && ip_is_wildcard(&address->numeric.sin6_addr))
        return refuse(err, text, "is a wildcard; give the address at which others reach the node");
    return 0;
}

/* The host's IP address, if that is known without a resolver. */
static bool known_ip(const struct address *address, struct in6_addr *ip)
{
    return parse_ip(strcmp(address->host, "localhost") == 0 ? "127.0.0.1" : address->host, ip);
}

static bool same_host(const struct address *a, const struct address *b)
{
    struct in6_addr a_ip;
    struct in6_addr b_ip;

    if (known_ip(a, &a_ip) && known_ip(b, &b_ip))
        return IN6_ARE_ADDR_EQUAL(&a_ip, &b_ip);
    return strcmp(a->host, b->host) == 0;
}

static bool is_loopback(const struct address *address)
{
    struct in6_addr ip;

    return known_ip(address, &ip) && ip_is_loopback(&ip);
}

int address_of_host(const char *host, uint16_t port, struct address *address,
                    struct cairn_error *err)
{
    bool needs_brackets = host[0] != '[' && strchr(host, ':') != strrchr(host, ':');
    char *text = must_format(needs_brackets ? "[%s]:%u" : "%s:%u", host, port);
    int rc = address_parse(text, address, err);

    free(text);
    return rc == 0 ? 0
                   : error_set(err, CAIRN_INVALID_ARGUMENT,
                               "%s is not the name or the IP address of one host, with no port",
                               QUOTED_STRING(host));
}

struct address_text address_format(const char *host, uint64_t port)
{
    struct address_text formatted;

    (void)snprintf(formatted.text, sizeof formatted.text,
                   strchr(host, ':') != NULL ? "[%s]:%" PRIu64 : "%s:%" PRIu64, host, port);
    return formatted;
}

struct address_text address_format_socket(const struct sockaddr *address)
{
    bool is_ipv6 = address->sa_family == AF_INET6;
    char host[NI_MAXHOST];

    if (getnameinfo(address, is_ipv6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in),
                    host, sizeof host, NULL, 0, NI_NUMERICHOST) != 0)
        return address_format("", 0);
    return address_format(host, ntohs(is_ipv6 ? ((const struct sockaddr_in6 *)address)->sin6_port
                                              : ((const struct sockaddr_in *)address)->sin_port));
}

bool address_same_machine(const struct address *a, const struct address *b)
{
    return same_host(a, b) || (is_loopback(a) && is_loopback(b));
}

bool address_same_socket(const struct address *a, const struct address *b)
{
    return a->port == b->port && same_host(a, b);
}

bool network_contains(const struct network *network, const struct in6_addr *ip)
{
    size_t whole_bytes = network->prefix_bits / 8;
    unsigned extra_bits = network->prefix_bits % 8;

    if (memcmp(network->address, ip->s6_addr, whole_bytes) != 0)
        return false;
    return extra_bits == 0 ||
           (network->address[whole_bytes] ^ ip->s6_addr[whole_bytes]) >> (8 - extra_bits) == 0;
}

static bool has_host_bits(const struct network *network)
{
    for (unsigned bit = network->prefix_bits; bit < 128; bit++)
        if (network->address[bit / 8] & (0x80 >> bit % 8))
            return true;
    return false;
}

int network_parse(const char *text, struct network *network, struct cairn_error *err)
{
    const char *slash = strchrnul(text, '/');
    char host[INET6_ADDRSTRLEN + 1]; /* So that what is cut short is no address. */
    struct in6_addr ip;

    snprintf(host, sizeof host, "%.*s", (int)(slash - text), text);
    uint64_t width = strchr(host, ':') != NULL ? 128 : 32;
    uint64_t bits = width;
    if (!parse_ip(host, &ip) || (*slash == '/' && !text_to_number(slash + 1, &bits)) ||
        bits > width)
        return refuse(err, text, "is not a network such as 10.0.0.0/24 or fd00::/64");
    memcpy(network->address, &ip, sizeof ip);
    network->prefix_bits = (unsigned)(128 - width + bits);
    if (has_host_bits(network))
        return refuse(err, text,
                      "could mean a host or its network; drop the /BITS, or give the network's "
                      "first address");
    return 0;
}
