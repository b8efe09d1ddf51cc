/* `cairn admin cert new-ca` and `drop-ca`: replacing the CA. */
#include "server/io/file.h"
#include "tls/layout.h"
#include "tools/cairn/cert/cert.h"
#include "tools/cairn/cert/handout.h"

static int new_ca(struct cert_run *run, struct cairn_error *err)
{
    struct authority *authority = &run->authority;
    bool is_first = !path_exists(authority_shared_file(authority, TLS_CA_FILE));

    TRY(authority_new_ca(authority, run->validity_ms != 0 ? run->validity_ms : USUAL_CA_VALIDITY_MS,
                         err));
    TRY(cert_show_cas(run, err));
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
    return cert_with_authority(invocation, true, new_ca);
}

const struct command cert_new_ca_command = {
    .name = "new-ca",
    .summary = "Make a CA that signs from now on, and trust it beside the old one",
    .example = "cairn admin cert new-ca",
    .options = OPTIONS(VALID_OPTION("3650d"), CERT_OPTIONS),
    .is_local = true,
    .run = run_new_ca,
};

static int drop_ca(struct cert_run *run, struct cairn_error *err)
{
    TRY(authority_drop_old_ca(&run->authority, err));
    TRY(cert_show_cas(run, err));
    if (run->invocation->options.json)
        return 0;
    printf("\nOnce all have their new certificates, give " TLS_CA_FILE
           " to every client and every node:\n");
    handout_print_shared(&run->authority, TLS_CA_FILE);
    return 0;
}

static int run_drop_ca(struct invocation *invocation)
{
    return cert_with_authority(invocation, true, drop_ca);
}

const struct command cert_drop_ca_command = {
    .name = "drop-ca",
    .summary = "Stop trusting the old CA, at the end of a rotation",
    .example = "cairn admin cert drop-ca",
    .options = OPTIONS(CERT_OPTIONS),
    .is_local = true,
    .run = run_drop_ca,
};
