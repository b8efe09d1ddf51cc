/* `cairn admin cert deny`. */
#include "base/text.h"
#include "server/io/file.h"
#include "tls/layout.h"
#include "tools/cairn/cert/cert.h"
#include "tools/cairn/cert/handout.h"
#include "tools/common/output.h"

/* The certificates that the CA has issued to one holder. */
struct holdings {
    struct cert_run *run;
    struct holder holder;
    bool denies;
    size_t count;
    size_t good_count;
};

static int deny_serial(struct cert_run *run, const struct tls_serial *serial, const char *record,
                       struct cairn_error *err)
{
    TRY(authority_deny(&run->authority, serial, err));
    if (run->invocation->options.json)
        output_json(json_pack("{ss sb}", "denied", serial->hex, "is_known", path_exists(record)));
    else if (path_exists(record))
        return cert_show_file(run, record, err);
    else
        printf("%s is denied, though there is no record here that it was issued.\n", serial->hex);
    return 0;
}

static int visit_holding(void *context, const char *path, X509 *certificate,
                         struct cairn_error *err)
{
    struct holdings *holdings = context;
    const struct holder holder = certificate_holder(certificate);
    const struct tls_serial serial = certificate_serial(certificate);

    if (holder.kind != holdings->holder.kind || strcmp(holder.name, holdings->holder.name) != 0)
        return 0;
    holdings->count++;
    holdings->good_count +=
        authority_judge(&holdings->run->authority, certificate) == CERTIFICATE_CURRENT;
    return holdings->denies ? deny_serial(holdings->run, &serial, path, err) : 0;
}

static struct holdings holdings_of(struct cert_run *run, enum holder_kind kind, const char *name)
{
    struct holdings holdings = {.run = run, .holder.kind = kind};

    (void)snprintf(holdings.holder.name, sizeof holdings.holder.name, "%s", name);
    return holdings;
}

static int visit_holdings(struct holdings *holdings, struct cairn_error *err)
{
    return authority_visit_issued(&holdings->run->authority, holdings, visit_holding, err);
}

static int deny_holder(struct cert_run *run, enum holder_kind kind, const char *name,
                       struct cairn_error *err)
{
    struct holdings holdings = holdings_of(run, kind, name);

    holdings.denies = true;
    TRY(visit_holdings(&holdings, err));
    if (holdings.count > 0)
        return 0;
    return error_set(err, CAIRN_NOT_FOUND,
                     "the CA here has issued nothing to %s: see `cairn admin cert show`, or deny a "
                     "serial number",
                     QUOTED_STRING(name));
}

/* A name such as "ada" is a number in hex too. */
static int refuse_user(struct cert_run *run, const char *operand, struct cairn_error *err)
{
    struct holdings holdings = holdings_of(run, HOLDER_USER, operand);

    TRY(visit_holdings(&holdings, err));
    if (holdings.count == 0)
        return 0;
    return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is a user's name: give it with --user",
                     QUOTED_STRING(operand));
}

static int read_serial(const char *operand, struct tls_serial *serial, struct cairn_error *err)
{
    certificates *chain = NULL;

    if (serial_parse(operand, serial))
        return 0;
    if (!path_exists(operand))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s is neither a serial number in hex nor a file; `cairn admin cert show` "
                         "lists the numbers",
                         QUOTED_STRING(operand));
    TRY(pem_load_certificates(operand, &chain, err));
    *serial = certificate_serial(sk_X509_value(chain, 0));
    certificates_free(chain);
    return 0;
}

/* That would lock everyone out at once. */
static int refuse_only_ca(struct authority *authority, const struct tls_serial *serial,
                          struct cairn_error *err)
{
    certificates *cas = NULL;

    TRY(pem_load_certificates(authority_shared_file(authority, TLS_CA_FILE), &cas, err));
    bool is_only_ca = sk_X509_num(cas) == 1 &&
                      strcmp(certificate_serial(sk_X509_value(cas, 0)).hex, serial->hex) == 0;
    certificates_free(cas);
    if (!is_only_ca)
        return 0;
    return error_set(err, CAIRN_WRONG_STATE,
                     "%s is the cluster's only CA; to replace it, run `cairn admin cert new-ca`",
                     serial->hex);
}

/* After a renewal, the certificate that its holder uses may not be the one in the bundle. */
static int warn_of_others(struct cert_run *run, const char *record, struct cairn_error *err)
{
    certificates *chain = NULL;

    TRY(pem_load_certificates(record, &chain, err));
    struct holdings holdings = {.run = run, .holder = certificate_holder(sk_X509_value(chain, 0))};
    certificates_free(chain);
    TRY(visit_holdings(&holdings, err));
    if (holdings.good_count > 0)
        (void)report(0, "other certificates of %s are still good (%zu); --%s denies them all",
                     QUOTED_STRING(holdings.holder.name), holdings.good_count,
                     holdings.holder.kind == HOLDER_NODE ? "node" : "user");
    return 0;
}

static int deny_one(struct cert_run *run, const char *operand, struct cairn_error *err)
{
    struct authority *authority = &run->authority;
    struct tls_serial serial;

    TRY(refuse_user(run, operand, err));
    TRY(read_serial(operand, &serial, err));
    TRY(refuse_only_ca(authority, &serial, err));
    const char *record = authority_record_of(authority, &serial);
    TRY(deny_serial(run, &serial, record, err));
    return path_exists(record) ? warn_of_others(run, record, err) : 0;
}

static int deny(struct cert_run *run, struct cairn_error *err)
{
    const struct invocation *invocation = run->invocation;
    const char *user = invocation->given[OPTION_USER];
    const char *node = invocation->given[OPTION_NODE];

    if (invocation->operand_count + (user != NULL) + (node != NULL) != 1)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "give one of a SERIAL, a FILE, --user and --node");
    if (user != NULL)
        TRY(deny_holder(run, HOLDER_USER, user, err));
    else if (node != NULL)
        TRY(deny_holder(run, HOLDER_NODE, node, err));
    else
        TRY(deny_one(run, invocation->operands[0], err));
    if (run->invocation->options.json)
        return 0;
    printf("\nA node refuses what is denied, on open connections too, as soon as it has the "
           "list:\n");
    handout_print_shared(&run->authority, TLS_DENIED_FILE);
    return 0;
}

static int run_deny(struct invocation *invocation)
{
    return cert_with_authority(invocation, true, deny);
}

const struct command cert_deny_command = {
    .name = "deny",
    .summary = "Put certificates on the list of those that are refused",
    .details =
        "The list is the file `denied` in the [tls] dir, and each node reads its own copy. To "
        "take a denial back, delete its line.",
    .example = "cairn admin cert deny --user alice",
    .options = OPTIONS({"user", OPTION_USER, "NAME", 0, "All that were issued to this user", 0},
                       {"node", OPTION_NODE, "ID", 0, "All that were issued to this node", 0},
                       CERT_OPTIONS),
    .operands = "[SERIAL|FILE]",
    .max_operands = 1,
    .is_local = true,
    .run = run_deny,
};
