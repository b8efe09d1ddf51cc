/* Whom a node may listen to. */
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

static int check_address(const struct config *config, const char *text, struct cairn_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    struct address address;

    TRY(address_parse(text, &address, err));
    int rc = getaddrinfo(address.host, NULL, &hints, &found);
    if (rc != 0)
        return error_set(err, CAIRN_IO, "cannot resolve %s: %s", text, gai_strerror(rc));
    rc = check_resolved(config, text, found, err);
    freeaddrinfo(found);
    return rc;
}

int config_check_listen(const struct config *config, int node, struct cairn_error *err)
{
    TRY(check_address(config, config->nodes[node].client_address, err));
    return check_address(config, config->nodes[node].peer_address, err);
}
