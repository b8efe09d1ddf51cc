#include "tools/cairn/cert/certificate_text.h"

#include "base/clock.h"
#include "base/text.h"
#include "tools/common/output.h"

#define COLUMNS "%-32s  %-20s  %-7s  %-4s  "

static const char *const kind_names[] = {
    [HOLDER_USER] = "user", [HOLDER_NODE] = "node", [HOLDER_CA] = "CA"};

static const char *const state_names[] = {
    [CERTIFICATE_CURRENT] = "current", [CERTIFICATE_EARLY] = "early",
    [CERTIFICATE_EXPIRED] = "expired", [CERTIFICATE_DENIED] = "denied",
    [CERTIFICATE_DROPPED] = "dropped",
};

static void append_host(void *array, struct bytes host)
{
    (void)json_array_append_new(array, json_stringn((const char *)host.data, host.size));
}

json_t *certificate_json(X509 *certificate, const char *path, struct authority *authority)
{
    const struct holder holder = certificate_holder(certificate);
    json_t *hosts = json_array();

    certificate_visit_hosts(certificate, hosts, append_host);
    return json_pack("{ss ss ss ss* so ss ss so*}", "serial", certificate_serial(certificate).hex,
                     "kind", kind_names[holder.kind], "name", holder.name, "cluster",
                     holder.kind == HOLDER_NODE ? holder.cluster : NULL, "hosts", hosts, "expires",
                     utc_format(certificate_end_ms(certificate)).text, "state",
                     state_names[authority_judge(authority, certificate)], "file",
                     json_string(path));
}

static void print_host(void *unused, struct bytes host)
{
    (void)unused;
    printf(" %s", QUOTED(host));
}

void certificate_print(X509 *certificate, struct authority *authority)
{
    const struct holder holder = certificate_holder(certificate);

    printf(COLUMNS, certificate_serial(certificate).hex,
           utc_format(certificate_end_ms(certificate)).text,
           state_names[authority_judge(authority, certificate)], kind_names[holder.kind]);
    output_name(holder.name, true);
    if (holder.kind == HOLDER_NODE && holder.name[0] != '\0') {
        printf(" of %s, at", holder.cluster);
        certificate_visit_hosts(certificate, NULL, print_host);
    }
    putchar('\n');
}

void certificate_print_heading(void)
{
    printf(COLUMNS "NAME\n", "SERIAL", "EXPIRES", "STATE", "KIND");
}
