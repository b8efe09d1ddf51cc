/* `cairn admin cert`. It works on files, and calls no node. */
#include <openssl/rand.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/address.h"
#include "config/quantity.h"
#include "server/io/file.h"
#include "tls/layout.h"
#include "tools/cairn/certificate_text.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/handout.h"
#include "tools/cairn/local_file.h"
#include "tools/common/output.h"

#define MAX_VALIDITY_DAYS 36500
#define PASSWORD_BYTES 15

enum {
    OPTION_CONFIG = 1,
    OPTION_VALID,
    OPTION_USER,
    OPTION_NODE,
    OPTION_HOST,
    OPTION_OUT,
    OPTION_REPLACE,
    OPTION_PKCS12,
};

/* clang-format off */
#define COMMON_OPTIONS                                                                             \
    {"config", OPTION_CONFIG, "FILE", 0, "The configuration by the CA (or $CAIRN_CONFIG)", 0},     \
    JSON_OPTION("Print results as JSON, one object a line")
#define VALID_OPTION(usual) {"valid", OPTION_VALID, "TIME", 0, "For how long (default " usual ")", 0}
/* clang-format on */

struct run {
    struct invocation *invocation;
    struct authority authority;

    uint64_t validity_ms; /* 0 for the usual. */
};

typedef int work_fn(struct run *run, struct cairn_error *err);

static int read_validity(const char *text, uint64_t *validity_ms, struct cairn_error *err)
{
    if (text != NULL && (quantity_parse(DIMENSION_MILLISECONDS, text, validity_ms, err) != 0 ||
                         *validity_ms < 1000 || *validity_ms > MAX_VALIDITY_DAYS * DAY_MS))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "--valid takes a time from 1s to %dd, such as 12h or 90d, not %s",
                         MAX_VALIDITY_DAYS, QUOTED_STRING(text));
    return 0;
}

static uint64_t validity_or(const struct run *run, uint64_t usual_ms)
{
    return run->validity_ms != 0 ? run->validity_ms : usual_ms;
}

/* Unless it `needs_config`, the work may get an authority that is all zeros. */
static int with_authority(struct invocation *invocation, bool needs_config, work_fn *work)
{
    const char *path = options_config_path(invocation->given[OPTION_CONFIG]);
    struct cairn_error err;

    TRY(invocation_refuse_empty_options(invocation));
    if (path == NULL && needs_config)
        return report(EXIT_USAGE,
                      "give --config or $CAIRN_CONFIG: the file that `cairn init` wrote");

    struct run *run = must_calloc(1, sizeof *run);
    run->invocation = invocation;

    int rc = path != NULL ? authority_open(&run->authority, path, &err) : 0;
    if (rc == 0 || !needs_config)
        rc = read_validity(invocation->given[OPTION_VALID], &run->validity_ms, &err);
    if (rc == 0)
        rc = work(run, &err);
    authority_close(&run->authority);
    free(run);
    return rc == 0 ? 0 : report_local_error(&err);
}

/* show */

static int show(void *context, const char *path, X509 *certificate, struct cairn_error *err)
{
    struct run *run = context;

    (void)err;
    if (run->invocation->options.json) {
        output_json(certificate_json(certificate, path, &run->authority));
        return 0;
    }
    if (!run->invocation->has_printed)
        certificate_print_heading();
    run->invocation->has_printed = true;
    certificate_print(certificate, &run->authority);
    return 0;
}

static int show_file(struct run *run, const char *path, struct cairn_error *err)
{
    certificates *all = NULL;

    TRY(pem_load_certificates(path, &all, err));
    for (int i = 0; i < sk_X509_num(all); i++)
        (void)show(run, path, sk_X509_value(all, i), err);
    certificates_free(all);
    return 0;
}

static int show_cas(struct run *run, struct cairn_error *err)
{
    struct authority *authority = &run->authority;

    return show_file(run, authority_shared_file(authority, TLS_CA_FILE), err);
}

static int show_all(struct run *run, struct cairn_error *err)
{
    struct authority *authority = &run->authority;

    for (size_t i = 0; i < run->invocation->operand_count; i++)
        TRY(show_file(run, run->invocation->operands[i], err));
    if (run->invocation->operand_count > 0)
        return 0;
    TRY(show_cas(run, err));
    return path_exists(authority_format(authority, "%s/ca/issued", authority->home))
               ? authority_visit_issued(authority, run, show, err)
               : authority_visit_held(authority, run, show, err);
}

static int run_show(struct invocation *invocation)
{
    return with_authority(invocation, invocation->operand_count == 0, show_all);
}

static const struct command show_command = {
    .name = "show",
    .summary = "Show certificates: whose, until when, and their serial numbers",
    .details = "With no FILE: the trusted CAs, and all that the cluster's own CA has issued.",
    .example = "cairn admin cert show",
    .options = OPTIONS(COMMON_OPTIONS),
    .operands = "[FILE...]",
    .max_operands = ANY_NUMBER,
    .is_local = true,
    .run = run_show,
};

/* issue */

static int read_hosts(struct run *run, struct request_for_bundle *request, struct cairn_error *err)
{
    const struct invocation *invocation = run->invocation;
    const char **hosts =
        arena_alloc(&run->authority.strings, (invocation->sequence_count + 1) * sizeof *hosts);

    request->more_hosts = hosts;
    for (size_t i = 0; i < invocation->sequence_count; i++) {
        struct address address;

        if (invocation->sequence[i].key != OPTION_HOST)
            continue;
        if (address_of_host(invocation->sequence[i].text, 1, &address, err) != 0)
            return error_wrap(err, "--host");
        hosts[request->more_host_count++] = authority_format(&run->authority, "%s", address.host);
    }
    return 0;
}

struct pkcs12 {
    const char *path; /* NULL if none was written. */
    char password[PASSWORD_BYTES / 3 * 4 + 1];
};

/* One that is there already is replaced even if it is not asked for, or it would be left behind. */
static int write_pkcs12(struct run *run, const struct bundle *bundle, struct pkcs12 *pkcs12,
                        struct cairn_error *err)
{
    const struct holder holder = certificate_holder(key_pair_certificate(&bundle->pair));
    const char *path = authority_format(&run->authority, "%s/client.p12", bundle->dir);
    unsigned char secret[PASSWORD_BYTES];
    struct buffer file = {0};

    if (holder.kind != HOLDER_USER ||
        !(invocation_has(run->invocation, OPTION_PKCS12) || path_exists(path)))
        return 0;
    CHECK(RAND_bytes(secret, sizeof secret) == 1);
    (void)EVP_EncodeBlock((unsigned char *)pkcs12->password, secret, sizeof secret);
    pkcs12->path = path;
    issue_pkcs12(&bundle->pair, holder.name, pkcs12->password, &file);
    int rc = local_write_bytes(path, buffer_bytes(&file), PRIVATE_FILE, err);
    buffer_free(&file);
    return rc;
}

static json_t *bundle_json(struct run *run, const struct bundle *bundle,
                           const struct pkcs12 *pkcs12)
{
    json_t *facts =
        certificate_json(key_pair_certificate(&bundle->pair), bundle->certificate, &run->authority);

    (void)json_object_set_new(facts, "dir", json_string(bundle->dir));
    if (pkcs12->path != NULL) {
        (void)json_object_set_new(facts, "pkcs12", json_string(pkcs12->path));
        (void)json_object_set_new(facts, "password", json_string(pkcs12->password));
    }
    return facts;
}

static void print_pkcs12(struct run *run, const struct bundle *bundle, const struct pkcs12 *pkcs12)
{
    struct authority *authority = &run->authority;

    if (pkcs12->path != NULL)
        printf("For a browser, import %s with the password %s, and trust %s/%s/" TLS_CA_FILE "\n",
               handout_word(authority, pkcs12->path), pkcs12->password,
               handout_word(authority, bundle->dir), authority->tls);
}

static void print_issued(struct run *run, const struct request_for_bundle *request,
                         const struct bundle *bundle, const struct pkcs12 *pkcs12)
{
    struct authority *authority = &run->authority;
    X509 *certificate = key_pair_certificate(&bundle->pair);
    const char *dir = handout_word(authority, bundle->dir);

    if (run->invocation->options.json) {
        output_json(bundle_json(run, bundle, pkcs12));
        return;
    }
    certificate_print_heading();
    certificate_print(certificate, authority);
    if (request->node != NULL) {
        printf("\nCopy it to its host, which needs no restart:\n");
        handout_print_update(authority, request->node, bundle->dir, "node-*");
        return;
    }
    printf("\nGive %s to its user, who then needs only:\n  export CAIRN_CONFIG=%s/cluster.ini\n",
           dir, dir);
    print_pkcs12(run, bundle, pkcs12);
}

static int issue(struct run *run, struct cairn_error *err)
{
    const struct invocation *invocation = run->invocation;
    struct request_for_bundle request = {
        .user = invocation->operand_count > 0 ? invocation->operands[0] : NULL,
        .node = invocation->given[OPTION_NODE],
        .validity_ms = validity_or(run, USUAL_VALIDITY_MS),
        .dir = invocation->given[OPTION_OUT],
        .may_replace = invocation_has(invocation, OPTION_REPLACE),
    };
    struct pkcs12 pkcs12 = {0};
    struct bundle bundle;

    if ((request.user == NULL) == (request.node == NULL))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "give either a USER or --node");
    if (invocation_has(invocation, request.user != NULL ? OPTION_HOST : OPTION_PKCS12))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "--host is for nodes, and --pkcs12 for users");
    TRY(read_hosts(run, &request, err));
    int rc = authority_issue(&run->authority, &request, &bundle, err);
    if (rc == 0)
        rc = write_pkcs12(run, &bundle, &pkcs12, err);
    if (rc == 0)
        print_issued(run, &request, &bundle, &pkcs12);
    key_pair_free(&bundle.pair);
    return rc;
}

static int run_issue(struct invocation *invocation)
{
    return with_authority(invocation, true, issue);
}

static const struct command issue_command = {
    .name = "issue",
    .summary = "Make a certificate for a user or a node",
    .details =
        "It writes a directory with all that the holder needs: the certificate, its key, the "
        "trusted CAs and the configuration. A certificate that is replaced stays good until "
        "it expires or is denied.",
    .example = "cairn admin cert issue alice",
    .options = OPTIONS(
        {"node", OPTION_NODE, "ID", 0, "For this node of the configuration", 0},
        {"host", OPTION_HOST, "HOST", 0, "Another name or address of the node; may be repeated", 0},
        VALID_OPTION("365d"),
        {"out", OPTION_OUT, "DIR", 0, "Where (default users/USER or hosts/ID, by the CA)", 0},
        {"replace", OPTION_REPLACE, NULL, 0, "Even over a certificate that is there", 0},
        {"pkcs12", OPTION_PKCS12, NULL, 0, "Also write client.p12, for a browser", 0},
        COMMON_OPTIONS),
    .operands = "[USER]",
    .max_operands = 1,
    .is_local = true,
    .run = run_issue,
};

/* renew */

static int renew_one(void *context, const char *path, X509 *old, struct cairn_error *err)
{
    struct run *run = context;
    struct pkcs12 pkcs12 = {0};
    struct bundle renewed;
    int rc = authority_renew(&run->authority, path, old, run->validity_ms, &renewed, err);

    if (rc == 0)
        rc = write_pkcs12(run, &renewed, &pkcs12, err);
    if (rc == 0 && run->invocation->options.json) {
        output_json(bundle_json(run, &renewed, &pkcs12));
    } else if (rc == 0) {
        rc = show(run, path, key_pair_certificate(&renewed.pair), err);
        print_pkcs12(run, &renewed, &pkcs12);
    }
    key_pair_free(&renewed.pair);
    return rc;
}

static int renew(struct run *run, struct cairn_error *err)
{
    TRY(authority_visit_held(&run->authority, run, renew_one, err));
    if (run->invocation->options.json)
        return 0;
    printf("\nGive each user their directory in users/ again, and copy the nodes' to their hosts. "
           "Nothing needs a restart.\n");
    handout_print_updates(&run->authority, "node-*");
    return 0;
}

static int run_renew(struct invocation *invocation)
{
    return with_authority(invocation, true, renew);
}

static const struct command renew_all_command = {
    .name = "renew",
    .summary = "Replace every certificate and key that is kept by the CA",
    .details =
        "Those are the administrator's, and the ones in hosts/ and users/ that are not denied.",
    .example = "cairn admin cert renew",
    .options = OPTIONS(VALID_OPTION("each one's present lifetime"), COMMON_OPTIONS),
    .is_local = true,
    .run = run_renew,
};

/* deny */

/* The certificates that the CA has issued to one holder. */
struct holdings {
    struct run *run;
    struct holder holder;
    bool denies;
    size_t count;
    size_t good_count;
};

static int deny_serial(struct run *run, const struct tls_serial *serial, const char *record,
                       struct cairn_error *err)
{
    TRY(authority_deny(&run->authority, serial, err));
    if (run->invocation->options.json)
        output_json(json_pack("{ss sb}", "denied", serial->hex, "is_known", path_exists(record)));
    else if (path_exists(record))
        return show_file(run, record, err);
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

static struct holdings holdings_of(struct run *run, enum holder_kind kind, const char *name)
{
    struct holdings holdings = {.run = run, .holder.kind = kind};

    (void)snprintf(holdings.holder.name, sizeof holdings.holder.name, "%s", name);
    return holdings;
}

static int visit_holdings(struct holdings *holdings, struct cairn_error *err)
{
    return authority_visit_issued(&holdings->run->authority, holdings, visit_holding, err);
}

static int deny_holder(struct run *run, enum holder_kind kind, const char *name,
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
static int refuse_user(struct run *run, const char *operand, struct cairn_error *err)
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
static int warn_of_others(struct run *run, const char *record, struct cairn_error *err)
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

static int deny_one(struct run *run, const char *operand, struct cairn_error *err)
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

static int deny(struct run *run, struct cairn_error *err)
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
    return with_authority(invocation, true, deny);
}

static const struct command deny_command = {
    .name = "deny",
    .summary = "Put certificates on the list of those that are refused",
    .details =
        "The list is the file `denied` in the [tls] dir, and each node reads its own copy. To "
        "take a denial back, delete its line.",
    .example = "cairn admin cert deny --user alice",
    .options = OPTIONS({"user", OPTION_USER, "NAME", 0, "All that were issued to this user", 0},
                       {"node", OPTION_NODE, "ID", 0, "All that were issued to this node", 0},
                       COMMON_OPTIONS),
    .operands = "[SERIAL|FILE]",
    .max_operands = 1,
    .is_local = true,
    .run = run_deny,
};

/* new-ca and drop-ca */

static int new_ca(struct run *run, struct cairn_error *err)
{
    struct authority *authority = &run->authority;
    bool is_first = !path_exists(authority_shared_file(authority, TLS_CA_FILE));

    TRY(authority_new_ca(authority, validity_or(run, USUAL_CA_VALIDITY_MS), err));
    TRY(show_cas(run, err));
    if (run->invocation->options.json)
        return 0;
    if (is_first) {
        printf("\nNext, run `cairn admin cert issue` for each node and user.\n");
        return 0;
    }
    printf("\nGive " TLS_CA_FILE " to every client and every node:\n");
    handout_print_shared(authority, TLS_CA_FILE);
    printf("Only then run `cairn admin cert renew`, and last `cairn admin cert drop-ca`.\n");
    return 0;
}

static int run_new_ca(struct invocation *invocation)
{
    return with_authority(invocation, true, new_ca);
}

static const struct command new_ca_command = {
    .name = "new-ca",
    .summary = "Make a CA that signs from now on, and trust it beside the old one",
    .example = "cairn admin cert new-ca",
    .options = OPTIONS(VALID_OPTION("3650d"), COMMON_OPTIONS),
    .is_local = true,
    .run = run_new_ca,
};

static int drop_ca(struct run *run, struct cairn_error *err)
{
    TRY(authority_drop_old_ca(&run->authority, err));
    TRY(show_cas(run, err));
    if (run->invocation->options.json)
        return 0;
    printf("\nOnce all have their new certificates, give " TLS_CA_FILE
           " to every client and every node:\n");
    handout_print_shared(&run->authority, TLS_CA_FILE);
    return 0;
}

static int run_drop_ca(struct invocation *invocation)
{
    return with_authority(invocation, true, drop_ca);
}

static const struct command drop_ca_command = {
    .name = "drop-ca",
    .summary = "Stop trusting the old CA, at the end of a rotation",
    .example = "cairn admin cert drop-ca",
    .options = OPTIONS(COMMON_OPTIONS),
    .is_local = true,
    .run = run_drop_ca,
};

const struct command cert_command = {
    .name = "cert",
    .summary = "Issue, show, renew and deny certificates",
    .details = "Run these where `cairn init` ran. They change files there, and say what to copy.",
    .example = "cairn admin cert issue alice",
    .subcommands = SUBCOMMANDS(&issue_command, &show_command, &renew_all_command, &deny_command,
                               &new_ca_command, &drop_ca_command),
};
