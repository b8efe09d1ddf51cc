/* `cairn admin cert show`. */
#include "server/io/file.h"
#include "tls/layout.h"
#include "tools/cairn/cert/cert.h"
#include "tools/cairn/cert/certificate_text.h"
#include "tools/common/output.h"

int cert_show(void *context, const char *path, X509 *certificate, struct cairn_error *err)
{
    struct cert_run *run = context;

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

int cert_show_file(struct cert_run *run, const char *path, struct cairn_error *err)
{
    certificates *all = NULL;

    TRY(pem_load_certificates(path, &all, err));
    for (int i = 0; i < sk_X509_num(all); i++)
        (void)cert_show(run, path, sk_X509_value(all, i), err);
    certificates_free(all);
    return 0;
}

int cert_show_cas(struct cert_run *run, struct cairn_error *err)
{
    struct authority *authority = &run->authority;

    return cert_show_file(run, authority_shared_file(authority, TLS_CA_FILE), err);
}

static int show_all(struct cert_run *run, struct cairn_error *err)
{
    struct authority *authority = &run->authority;

    for (size_t i = 0; i < run->invocation->operand_count; i++)
        TRY(cert_show_file(run, run->invocation->operands[i], err));
    if (run->invocation->operand_count > 0)
        return 0;
    TRY(cert_show_cas(run, err));
    return path_exists(authority_format(authority, "%s/ca/issued", authority->home))
               ? authority_visit_issued(authority, run, cert_show, err)
               : authority_visit_held(authority, run, cert_show, err);
}

static int run_show(struct invocation *invocation)
{
    return cert_with_authority(invocation, invocation->operand_count == 0, show_all);
}

const struct command cert_show_command = {
    .name = "show",
    .summary = "Show certificates: whose, until when, and their serial numbers",
    .details = "With no FILE: the trusted CAs, and all that the cluster's own CA has issued.",
    .example = "cairn admin cert show",
    .options = OPTIONS(CERT_OPTIONS),
    .operands = "[FILE...]",
    .max_operands = ANY_NUMBER,
    .is_local = true,
    .run = run_show,
};
