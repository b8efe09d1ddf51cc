/* Whom a node may listen to, and where. */
#include "config/config.h"

#include <netdb.h>

#include "config/address.h"

bool ip_of_socket(const struct sockaddr *address, struct in6_addr *ip)
{
    if (address->sa_family == AF_INET)
        *ip = ip_from_v4(((const struct sockaddr_in *)address)->sin_addr);
    else if (address->sa_family == AF_INET6)
        *ip = ((const struct sockaddr_in6 *)address)->sin6_addr;
    else
        return false;
    return true;
}

bool network_list_contains(const struct network_list *list, const struct in6_addr *ip)
{
    for (size_t i = 0; i < list->count; i++)
        if (network_contains(&list->networks[i], ip))
            return true;
    return false;
}

bool config_trusts(const struct config *config, const struct sockaddr *address)
{
    struct in6_addr ip;

    if (config->tls_dir[0] != '\0' && config->trusted_networks.count == 0)
        return true;
    return ip_of_socket(address, &ip) &&
           (network_list_contains(&config->trusted_networks, &ip) || ip_is_loopback(&ip));
}

static int check_resolved(const struct config *config, const char *text,
                          const struct addrinfo *found, struct cairn_error *err)
{
    while (found != NULL && config_trusts(config, found->ai_addr))
        found = found->ai_next;
    if (found == NULL)
        return 0;

    char ip[NI_MAXHOST] = "";
    getnameinfo(found->ai_addr, found->ai_addrlen, ip, sizeof ip, NULL, 0, NI_NUMERICHOST);
    return error_set(err, CAIRN_INVALID_ARGUMENT,
                     "will not listen at %s: %s is neither loopback nor in trusted_networks; add "
                     "its network to that key in [cluster]",
                     text, ip);
}

static int resolve(const char *text, struct addrinfo **found, struct cairn_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct address address;

    TRY(address_parse(text, &address, err));
    int rc = getaddrinfo(address.host, NULL, &hints, found);
    if (rc != 0)
        return error_set(err, CAIRN_IO, "cannot resolve %s: %s", text, gai_strerror(rc));
    return 0;
}

static int check_address(const struct config *config, const char *text, struct cairn_error *err)
{
    struct addrinfo *found = NULL;

    TRY(resolve(text, &found, err));
    int rc = check_resolved(config, text, found, err);
    freeaddrinfo(found);
    return rc;
}

/* False too if it cannot be resolved. */
static bool leads_off_loopback(const char *text)
{
    struct addrinfo *found = NULL;
    struct cairn_error ignored;
    struct in6_addr ip;
    bool does = false;

    if (resolve(text, &found, &ignored) != 0)
        return false;
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next)
        does |= ip_of_socket(each->ai_addr, &ip) && !ip_is_loopback(&ip);
    freeaddrinfo(found);
    return does;
}

/* Debian's installer gives a host's own name the address 127.0.1.1. */
static int check_peers_can_call(const struct config *config, const char *text,
                                struct cairn_error *err)
{
    struct address own;

    TRY(address_parse(text, &own, err));
    if (own.is_numeric || leads_off_loopback(text))
        return 0;
    for (size_t i = 0; i < config->node_count; i++)
        if (leads_off_loopback(config->nodes[i].peer_address))
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "will not listen at %s: on this host that name means loopback, where "
                             "%s could not reach it; give it the host's real address in /etc/hosts",
                             text, config->nodes[i].id);
    return 0;
}

int config_check_listen(const struct config *config, int node, struct cairn_error *err)
{
    TRY(check_address(config, config->nodes[node].client_address, err));
    TRY(check_address(config, config->nodes[node].peer_address, err));
    return check_peers_can_call(config, config->nodes[node].peer_address, err);
}
