/* `cairn admin cert issue` and `renew`. */
#include <openssl/rand.h>

#include "config/address.h"
#include "server/io/file.h"
#include "tls/layout.h"
#include "tools/cairn/cert/cert.h"
#include "tools/cairn/cert/certificate_text.h"
#include "tools/cairn/cert/handout.h"
#include "tools/cairn/local_file.h"
#include "tools/common/output.h"

#define PASSWORD_BYTES 15

static int read_hosts(struct cert_run *run, struct request_for_bundle *request,
                      struct cairn_error *err)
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
static int write_pkcs12(struct cert_run *run, const struct bundle *bundle, struct pkcs12 *pkcs12,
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

static json_t *bundle_json(struct cert_run *run, const struct bundle *bundle,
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

static void print_pkcs12(struct cert_run *run, const struct bundle *bundle,
                         const struct pkcs12 *pkcs12)
{
    struct authority *authority = &run->authority;

    if (pkcs12->path != NULL)
        printf("For a browser, import %s with the password %s, and trust %s/%s/" TLS_CA_FILE "\n",
               handout_word(authority, pkcs12->path), pkcs12->password,
               handout_word(authority, bundle->dir), authority->tls);
}

static void print_issued(struct cert_run *run, const struct request_for_bundle *request,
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

static int issue(struct cert_run *run, struct cairn_error *err)
{
    const struct invocation *invocation = run->invocation;
    struct request_for_bundle request = {
        .user = invocation->operand_count > 0 ? invocation->operands[0] : NULL,
        .node = invocation->given[OPTION_NODE],
        .validity_ms = run->validity_ms,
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
    return cert_with_authority(invocation, true, issue);
}

const struct command cert_issue_command = {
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
        VALID_OPTION("365d, or as long as the one replaced"),
        {"out", OPTION_OUT, "DIR", 0, "Where (default users/USER or hosts/ID, by the CA)", 0},
        {"replace", OPTION_REPLACE, NULL, 0, "Even over a certificate that is there", 0},
        {"pkcs12", OPTION_PKCS12, NULL, 0, "Also write client.p12, for a browser", 0},
        CERT_OPTIONS),
    .operands = "[USER]",
    .max_operands = 1,
    .is_local = true,
    .run = run_issue,
};

static int renew_one(void *context, const char *path, X509 *old, struct cairn_error *err)
{
    struct cert_run *run = context;
    struct pkcs12 pkcs12 = {0};
    struct bundle renewed;
    int rc = authority_renew(&run->authority, path, old, run->validity_ms, &renewed, err);

    if (rc == 0)
        rc = write_pkcs12(run, &renewed, &pkcs12, err);
    if (rc == 0 && run->invocation->options.json) {
        output_json(bundle_json(run, &renewed, &pkcs12));
    } else if (rc == 0) {
        rc = cert_show(run, path, key_pair_certificate(&renewed.pair), err);
        print_pkcs12(run, &renewed, &pkcs12);
    }
    key_pair_free(&renewed.pair);
    return rc;
}

static int renew(struct cert_run *run, struct cairn_error *err)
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
    return cert_with_authority(invocation, true, renew);
}

const struct command cert_renew_command = {
    .name = "renew",
    .summary = "Replace every certificate and key that is kept by the CA",
    .details =
        "Those are the administrator's, and the ones in hosts/ and users/ that are not denied.",
    .example = "cairn admin cert renew",
    .options = OPTIONS(VALID_OPTION("each one's present lifetime"), CERT_OPTIONS),
    .is_local = true,
    .run = run_renew,
};
