/* A cluster's own CA. It lives on the administrator's machine, around the configuration:
 *
 *   cluster.ini
 *   tls/            ca.pem and denied; the administrator's client.pem and client.key
 *   ca/             ca.pem and ca.key, which sign; issued/SERIAL.pem
 *   hosts/ID/       a bundle for each node
 *   users/NAME/     and for each user
 *
 * A bundle is all that its holder needs: cluster.ini, tls/, and for a node, node.env. */
#ifndef TOOLS_CAIRN_CERT_AUTHORITY_H
#define TOOLS_CAIRN_CERT_AUTHORITY_H

#include "base/arena.h"
#include "base/clock.h"
#include "tls/denials.h"
#include "tls/issue.h"

#define USUAL_VALIDITY_MS (365 * DAY_MS)
#define USUAL_CA_VALIDITY_MS (3650 * DAY_MS)

struct authority {
    struct config config;
    const char *config_path;
    const char *home; /* Its directory. */
    const char *tls;  /* The [tls] dir, from there. */
    struct key_pair ca;
    struct denials denials;
    struct arena strings;
};

/* Close it even if this fails. */
int authority_open(struct authority *authority, const char *config_path, struct cairn_error *err);
void authority_close(struct authority *authority);

/* Strings that last until the authority is closed. The first frees `text`. */
const char *authority_keep(struct authority *authority, char *text);
const char *authority_format(struct authority *authority, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* The path of a file in the [tls] dir. */
const char *authority_shared_file(struct authority *authority, const char *name);

/* Fails unless the CA's key is here. What needs it calls this itself. */
int authority_load_ca(struct authority *authority, struct cairn_error *err);

/* Makes a CA that signs from now on, and is trusted beside the one before, if any. */
int authority_new_ca(struct authority *authority, uint64_t validity_ms, struct cairn_error *err);

/* Stops trusting all but the CA that signs. */
int authority_drop_old_ca(struct authority *authority, struct cairn_error *err);

int authority_deny(struct authority *authority, const struct tls_serial *serial,
                   struct cairn_error *err);

struct request_for_bundle {
    const char *user; /* One of these two. */
    const char *node;
    const char *const *more_hosts;
    size_t more_host_count;
    uint64_t validity_ms; /* 0 for that of the one it replaces, or else the usual. */
    const char *dir;      /* NULL for its usual place. */
    bool may_replace;
};

struct bundle {
    const char *dir;
    const char *certificate; /* Its path. */
    struct key_pair pair;    /* For the caller to free. */
};

int authority_issue(struct authority *authority, const struct request_for_bundle *request,
                    struct bundle *bundle, struct cairn_error *err);

typedef int held_fn(void *context, const char *path, X509 *certificate, struct cairn_error *err);

/* Visits the certificates in the bundles, the administrator's too, but for denied ones. */
int authority_visit_held(struct authority *authority, void *context, held_fn *visit,
                         struct cairn_error *err);

/* Visits every certificate that it has issued. */
int authority_visit_issued(struct authority *authority, void *context, held_fn *visit,
                           struct cairn_error *err);

/* The path of its copy of that certificate, if it has issued one. */
const char *authority_record_of(struct authority *authority, const struct tls_serial *serial);

/* CERTIFICATE_DROPPED is one that this authority issued, under a CA that it no longer trusts. */
enum certificate_state {
    CERTIFICATE_CURRENT,
    CERTIFICATE_EARLY,
    CERTIFICATE_EXPIRED,
    CERTIFICATE_DENIED,
    CERTIFICATE_DROPPED,
};

/* The authority may be all zeros. */
enum certificate_state authority_judge(struct authority *authority, const X509 *certificate);

/* Replaces a bundle's certificate at `path`, and its key, by new ones with the same names.
 * With a `validity_ms` of 0 it has the same lifetime too. */
int authority_renew(struct authority *authority, const char *path, X509 *old, uint64_t validity_ms,
                    struct bundle *renewed, struct cairn_error *err);

/* Brings cluster.ini, ca.pem and denied up to date in every bundle. */
int authority_publish(struct authority *authority, struct cairn_error *err);

#endif
