#include "tls/certificate.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <openssl/x509v3.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"

static struct bytes bytes_of_asn1(const ASN1_STRING *string)
{
    return bytes_of(ASN1_STRING_get0_data(string), (size_t)ASN1_STRING_length(string));
}

static void read_common_name(const X509 *certificate, struct holder *holder)
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    int at = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    unsigned char *utf8 = NULL;

    if (at < 0 || X509_NAME_get_index_by_NID(subject, NID_commonName, at) >= 0)
        return;
    int size =
        ASN1_STRING_to_UTF8(&utf8, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
    if (size > 0 && size < PRINCIPAL_SIZE && text_is_valid(bytes_of(utf8, (size_t)size)))
        bytes_copy(holder->name, bytes_of(utf8, (size_t)size));
    OPENSSL_free(utf8);
}

/* `path` is "CLUSTER/node/ID". */
static void read_node(struct bytes path, struct holder *holder)
{
    const struct bytes middle = bytes_of_string("/node/");
    const uint8_t *found = memmem(path.data, path.size, middle.data, middle.size);

    if (found == NULL)
        return;
    struct bytes cluster = bytes_of(path.data, (size_t)(found - path.data));
    struct bytes id = bytes_after(path, cluster.size + middle.size);
    if (config_is_name(cluster) && config_is_name(id)) {
        bytes_copy(holder->cluster, cluster);
        bytes_copy(holder->name, id);
    }
}

struct holder certificate_holder(X509 *certificate)
{
    const struct bytes scheme = bytes_of_string(NODE_URI_SCHEME);
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    struct holder holder = {.kind = HOLDER_USER};

    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);

        if (name->type != GEN_URI || !bytes_start_with(bytes_of_asn1(name->d.ia5), scheme))
            continue;
        bool is_first = holder.kind != HOLDER_NODE;
        holder = (struct holder){.kind = HOLDER_NODE};
        if (is_first)
            read_node(bytes_after(bytes_of_asn1(name->d.ia5), scheme.size), &holder);
    }
    GENERAL_NAMES_free(names);
    if (X509_check_ca(certificate) != 0)
        holder = (struct holder){.kind = HOLDER_CA};
    if (holder.kind != HOLDER_NODE)
        read_common_name(certificate, &holder);
    return holder;
}

/* RFC 5280 allows 20 bytes. A longer one goes by its end. */
struct tls_serial certificate_serial(const X509 *certificate)
{
    struct bytes number = bytes_of_asn1(X509_get0_serialNumber(certificate));
    struct tls_serial serial = {"0"};
    char hex[sizeof serial.hex] = "";

    number = bytes_after(number, number.size - MIN(number.size, sizeof hex / 2));
    for (size_t i = 0; i < number.size; i++)
        (void)snprintf(hex + 2 * i, 3, "%02X", number.data[i]);
    (void)serial_parse(hex, &serial);
    return serial;
}

static const char *without_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

bool serial_parse(const char *text, struct tls_serial *serial)
{
    struct tls_serial parsed = {"0"};
    bool has_digits = false;
    size_t size = 0;

    for (text = without_prefix(without_prefix(text, "serial="), "0x"); *text != '\0'; text++) {
        if (*text == ':')
            continue;
        if (!isxdigit((unsigned char)*text) || size == sizeof parsed.hex - 1)
            return false;
        has_digits = true;
        if (size > 0 || *text != '0')
            parsed.hex[size++] = (char)toupper((unsigned char)*text);
    }
    if (has_digits)
        *serial = parsed;
    return has_digits;
}

static uint64_t wall_ms_of(const ASN1_TIME *time)
{
    struct tm parts;
    time_t seconds = ASN1_TIME_to_tm(time, &parts) == 1 ? timegm(&parts) : 0;

    return (uint64_t)MAX(seconds, 0) * 1000;
}

uint64_t certificate_start_ms(const X509 *certificate)
{
    return wall_ms_of(X509_get0_notBefore(certificate));
}

uint64_t certificate_end_ms(const X509 *certificate)
{
    return wall_ms_of(X509_get0_notAfter(certificate));
}

void certificate_visit_hosts(X509 *certificate, void *context,
                             void (*visit)(void *context, struct bytes host))
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);

    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
        char text[INET6_ADDRSTRLEN];

        if (name->type == GEN_DNS)
            visit(context, bytes_of_asn1(name->d.dNSName));
        if (name->type != GEN_IPADD)
            continue;
        struct bytes ip = bytes_of_asn1(name->d.iPAddress);
        if ((ip.size == 4 || ip.size == 16) &&
            inet_ntop(ip.size == 4 ? AF_INET : AF_INET6, ip.data, text, sizeof text) != NULL)
            visit(context, bytes_of_string(text));
    }
    GENERAL_NAMES_free(names);
}

bool certificate_names_host(X509 *certificate, const char *host)
{
    const int not_an_ip = -2;
    int as_ip = X509_check_ip_asc(certificate, host, 0);
    size_t size = strlen(host);

    if (as_ip != not_an_ip)
        return as_ip == 1;
    size -= size > 1 && host[size - 1] == '.';
    return X509_check_host(certificate, host, size,
                           X509_CHECK_FLAG_NEVER_CHECK_SUBJECT |
                               X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS,
                           NULL) == 1;
}
