/* What the `cairn admin cert` commands share. They work on files, and call no node. */
#ifndef TOOLS_CAIRN_CERT_CERT_H
#define TOOLS_CAIRN_CERT_CERT_H

#include "tools/cairn/cert/authority.h"
#include "tools/cairn/commands.h"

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
#define CERT_OPTIONS                                                                             \
    {"config", OPTION_CONFIG, "FILE", 0, "The configuration by the CA (or $CAIRN_CONFIG)", 0},     \
    JSON_OPTION("Print results as JSON, one object a line")
#define VALID_OPTION(usual) {"valid", OPTION_VALID, "TIME", 0, "For how long (default " usual ")", 0}
/* clang-format on */

struct cert_run {
    struct invocation *invocation;
    struct authority authority;

    uint64_t validity_ms; /* 0 for the usual. */
};

typedef int cert_work_fn(struct cert_run *run, struct cairn_error *err);

/* Opens the authority, does the work and returns the exit status. Unless it `needs_config`, the
 * work may get an authority that is all zeros. */
int cert_with_authority(struct invocation *invocation, bool needs_config, cert_work_fn *work);

/* show.c. The first takes the run as its context. */
held_fn cert_show;
int cert_show_file(struct cert_run *run, const char *path, struct cairn_error *err);
int cert_show_cas(struct cert_run *run, struct cairn_error *err);

extern const struct command cert_show_command;                         /* show.c */
extern const struct command cert_issue_command, cert_renew_command;    /* issue.c */
extern const struct command cert_deny_command;                         /* deny.c */
extern const struct command cert_new_ca_command, cert_drop_ca_command; /* rotate.c */

#endif
