/* The [etcd] section. */
#include <stdlib.h>

#include "config/loader.h"

#define PLAIN "http://"
#define SECURE "https://"

static const char *scheme_of(const char *text)
{
    if (strncasecmp(text, SECURE, strlen(SECURE)) == 0)
        return SECURE;
    return strncasecmp(text, PLAIN, strlen(PLAIN)) == 0 ? PLAIN : "";
}

/* HOST:PORT, or a URL as etcd's own settings have it. */
int loader_add_endpoint(struct loader *loader, void *field, char *text)
{
    struct etcd_config *etcd = field;
    char *last = text + strlen(text) - 1;

    if (etcd->endpoint_count == CONFIG_MAX_ETCD_ENDPOINTS)
        return REFUSE(loader, "there are more than %d", CONFIG_MAX_ETCD_ENDPOINTS);
    if (*last == '/')
        *last = '\0';
    struct etcd_endpoint *endpoint = &etcd->endpoints[etcd->endpoint_count++];
    endpoint->scheme = scheme_of(text);
    return loader_set_address(loader, endpoint->address, text + strlen(endpoint->scheme));
}

int loader_check_etcd(struct loader *loader)
{
    const struct etcd_config *etcd = &loader->config->etcd;
    const int *lines = loader->settings[SECTION_ETCD].keys;
    int identity_line = MAX(lines[KEY_ETCD_CERTIFICATE], lines[KEY_ETCD_KEY]);
    bool has_ca = lines[KEY_ETCD_CA] != 0;

    if ((lines[KEY_ETCD_CERTIFICATE] == 0) != (lines[KEY_ETCD_KEY] == 0))
        return REFUSE_AT(loader, identity_line,
                         "[etcd] needs both certificate and key, or neither");
    if (identity_line != 0 && !has_ca)
        return REFUSE_AT(loader, identity_line, "[etcd] has a certificate, and so needs a ca too");
    if (has_ca && etcd->endpoint_count == 0)
        return REFUSE_AT(loader, lines[KEY_ETCD_CA], "[etcd] has no endpoints");
    for (size_t i = 0; i < etcd->endpoint_count; i++)
        if (strcmp(etcd->endpoints[i].scheme, has_ca ? PLAIN : SECURE) == 0)
            return REFUSE_AT(loader, lines[KEY_ETCD_ENDPOINTS], "%s%s %s",
                             etcd->endpoints[i].scheme, etcd->endpoints[i].address,
                             has_ca ? "is plaintext, but [etcd] has a ca; write " SECURE
                                    : "needs a ca in [etcd] to check it with");
    return 0;
}
