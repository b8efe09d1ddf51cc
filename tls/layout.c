#include "tls/layout.h"

#include "config/address.h"

char *layout_node_certificate(const char *dir, const char *id)
{
    return must_format("%s/node-%s.pem", dir, id);
}

char *layout_key_of(const char *certificate)
{
    const char *dot = strrchr(certificate, '.');
    bool has_extension = dot != NULL && strchr(dot, '/') == NULL;
    size_t stem_size = has_extension ? (size_t)(dot - certificate) : strlen(certificate);

    return must_format("%.*s.key", (int)stem_size, certificate);
}

static void add_host(struct node_hosts *hosts, const char *text)
{
    struct address address;
    struct cairn_error empty;

    if (address_parse(text, &address, &empty) != 0)
        return;
    for (size_t i = 0; i < hosts->count; i++)
        if (strcmp(hosts->names[i], address.host) == 0)
            return;
    bytes_copy(hosts->names[hosts->count++], bytes_of_string(address.host));
}

struct node_hosts layout_hosts_of(const struct node_config *node)
{
    struct node_hosts hosts = {0};

    add_host(&hosts, node->client_address);
    add_host(&hosts, node->peer_address);
    add_host(&hosts, node->http_address);
    return hosts;
}
