#include "server/webhdfs/guard.h"

#include <strings.h>

/* Hadoop's own. Another site's page can add it only after a preflight, which never succeeds. */
#define DELIBERATE_HEADER "X-XSRF-Header"

static bool starts_with(const char *text, const char *prefix)
{
    return text != NULL && strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* A browser says where a request comes from only to HTTPS and to localhost. Elsewhere a page's
 * image or link may carry no mark but the browser's name, which a page cannot change across sites.
 */
static bool may_be_forged(const struct web_request *request)
{
    const char *site = request->header(request, "Sec-Fetch-Site");
    const char *agent = request->header(request, "User-Agent");

    if (request->header(request, "Origin") != NULL || request->header(request, "Referer") != NULL)
        return true;
    if (site != NULL)
        return strcmp(site, "none") != 0 || strcmp(request->verb, "GET") != 0;
    return (starts_with(agent, "Mozilla") || starts_with(agent, "Opera")) &&
           request->header(request, DELIBERATE_HEADER) == NULL;
}

int guard_check(const struct web_request *request, struct cairn_error *err)
{
    if (!network_list_contains(&request->config->hadoop.client_networks, &request->ip))
        return error_set(err, CAIRN_DENIED,
                         "WebHDFS is closed to %s; it is open to the client_networks of [hadoop]",
                         request->address);
    if (may_be_forged(request))
        return error_set(err, CAIRN_DENIED,
                         "WebHDFS takes no request that a page in a browser may have made; a "
                         "program that names itself as a browser must send " DELIBERATE_HEADER);
    if (starts_with(request->header(request, "Authorization"), "Negotiate"))
        return error_set(err, CAIRN_DENIED,
                         "Cairn does not offer Kerberos; use simple authentication, and give your "
                         "name as user.name");
    return 0;
}
