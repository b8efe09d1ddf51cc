#include "tools/cairn/cert/cert.h"

#include <stdlib.h>

#include "base/text.h"
#include "config/quantity.h"

#define MAX_VALIDITY_DAYS 36500

static int read_validity(const char *text, uint64_t *validity_ms, struct cairn_error *err)
{
    if (text != NULL && (quantity_parse(DIMENSION_MILLISECONDS, text, validity_ms, err) != 0 ||
                         *validity_ms < 1000 || *validity_ms > MAX_VALIDITY_DAYS * DAY_MS))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "--valid takes a time from 1s to %dd, such as 12h or 90d, not %s",
                         MAX_VALIDITY_DAYS, QUOTED_STRING(text));
    return 0;
}

int cert_with_authority(struct invocation *invocation, bool needs_config, cert_work_fn *work)
{
    const char *path = options_config_path(invocation->given[OPTION_CONFIG]);
    struct cairn_error err;

    TRY(invocation_refuse_empty_options(invocation));
    if (path == NULL && needs_config)
        return report(EXIT_USAGE,
                      "give --config or $CAIRN_CONFIG: the file that `cairn init` wrote");

    struct cert_run *run = must_calloc(1, sizeof *run);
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

const struct command cert_command = {
    .name = "cert",
    .summary = "Issue, show, renew and deny certificates",
    .details = "Run these where `cairn init` ran. They change files there, and say what to copy.",
    .example = "cairn admin cert issue alice",
    .subcommands = SUBCOMMANDS(&cert_issue_command, &cert_show_command, &cert_renew_command,
                               &cert_deny_command, &cert_new_ca_command, &cert_drop_ca_command),
};
