#include "tools/cairn/cert/authority.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "server/io/file.h"
#include "tls/layout.h"
#include "tools/cairn/local_file.h"

#define MAX_HOSTS 64

const char *authority_keep(struct authority *authority, char *text)
{
    const char *kept = (const char *)arena_copy(&authority->strings, bytes_of_string(text)).data;

    free(text);
    return kept;
}

const char *authority_format(struct authority *authority, const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    CHECK(vasprintf(&text, format, args) >= 0);
    va_end(args);
    return authority_keep(authority, text);
}

const char *authority_shared_file(struct authority *authority, const char *name)
{
    return authority_format(authority, "%s/%s", authority->config.tls_dir, name);
}

/* A bundle's copy of the configuration must find its files too. */
static const char *tls_dir_from_home(const struct authority *authority)
{
    const char *dir = authority->config.tls_dir;
    char *home = realpath(authority->home, NULL);
    size_t size = home != NULL ? strlen(home) : 0;
    bool is_inside = home != NULL && strncmp(dir, home, size) == 0 && dir[size] == '/';

    free(home);
    return is_inside ? dir + size + 1 : "tls";
}

int authority_open(struct authority *authority, const char *config_path, struct cairn_error *err)
{
    const char *slash = strrchr(config_path, '/');

    *authority = (struct authority){.config_path = config_path};
    TRY(config_load(&authority->config, config_path, err));
    if (authority->config.tls_dir[0] == '\0')
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s has no [tls] section: add one with `dir = tls`, or start with "
                         "`cairn init`",
                         QUOTED_STRING(config_path));
    authority->home =
        slash != NULL ? authority_format(authority, "%.*s", (int)(slash - config_path), config_path)
                      : ".";
    authority->tls = tls_dir_from_home(authority);
    int rc =
        denials_load(authority_shared_file(authority, TLS_DENIED_FILE), &authority->denials, err);
    return rc == CAIRN_NOT_FOUND ? 0 : rc;
}

void authority_close(struct authority *authority)
{
    key_pair_free(&authority->ca);
    denials_free(&authority->denials);
    arena_free(&authority->strings);
}

/* Files */

static int write_public(const char *path, struct bytes text, struct cairn_error *err)
{
    TRY(local_make_parents(path, err));
    return local_write_bytes(path, text, PUBLIC_FILE, err);
}

static int write_certificates(const char *path, const certificates *all, struct cairn_error *err)
{
    char *text = pem_of_certificates(all);
    int rc = write_public(path, bytes_of_string(text), err);

    free(text);
    return rc;
}

static int write_pair(struct authority *authority, const char *path, const struct key_pair *pair,
                      struct cairn_error *err)
{
    TRY(local_make_parents(path, err));
    char *key = pem_of_key(pair->key);
    int rc = local_write_bytes(authority_keep(authority, layout_key_of(path)), bytes_of_string(key),
                               PRIVATE_FILE, err);
    pem_free_key(key);
    return rc != 0 ? rc : write_certificates(path, pair->chain, err);
}

/* What is not there is copied as empty. */
static int copy_file(const char *from, const char *to, struct cairn_error *err)
{
    struct buffer text = {0};
    int rc = pem_read_file(from, false, &text, err);

    if (rc == 0 || rc == CAIRN_NOT_FOUND)
        rc = write_public(to, buffer_bytes(&text), err);
    buffer_free(&text);
    return rc;
}

/* Bundles */

typedef int path_fn(struct authority *authority, const char *path, void *context,
                    struct cairn_error *err);

/* In the order of their names. A directory that is not there has none. */
static int visit_entries(struct authority *authority, const char *dir, const char *pattern,
                         void *context, path_fn *visit, struct cairn_error *err)
{
    struct dirent **entries = NULL;
    int count = path_exists(dir) ? scandir(dir, &entries, NULL, versionsort) : 0;
    int rc = count < 0 ? error_from_errno(err, "cannot list %s", QUOTED_STRING(dir)) : 0;

    for (int i = 0; i < count; i++) {
        if (rc == 0 && fnmatch(pattern, entries[i]->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0)
            rc = visit(authority, authority_format(authority, "%s/%s", dir, entries[i]->d_name),
                       context, err);
        free(entries[i]);
    }
    free(entries);
    return rc;
}

static int visit_bundles(struct authority *authority, void *context, path_fn *visit,
                         struct cairn_error *err)
{
    TRY(visit_entries(authority, authority_format(authority, "%s/hosts", authority->home), "*",
                      context, visit, err));
    return visit_entries(authority, authority_format(authority, "%s/users", authority->home), "*",
                         context, visit, err);
}

static const char *bundle_file(struct authority *authority, const char *dir, const char *name)
{
    return authority_format(authority, "%s/%s/%s", dir, authority->tls, name);
}

static int copy_trust(struct authority *authority, const char *dir, struct cairn_error *err)
{
    TRY(copy_file(authority_shared_file(authority, TLS_CA_FILE),
                  bundle_file(authority, dir, TLS_CA_FILE), err));
    return copy_file(authority_shared_file(authority, TLS_DENIED_FILE),
                     bundle_file(authority, dir, TLS_DENIED_FILE), err);
}

static int update_bundle(struct authority *authority, const char *dir, void *unused,
                         struct cairn_error *err)
{
    (void)unused;
    if (!path_exists(bundle_file(authority, dir, TLS_CA_FILE)))
        return 0;
    TRY(copy_trust(authority, dir, err));
    return copy_file(authority->config_path, authority_format(authority, "%s/cluster.ini", dir),
                     err);
}

int authority_publish(struct authority *authority, struct cairn_error *err)
{
    return visit_bundles(authority, NULL, update_bundle, err);
}

struct visitor {
    void *context;
    held_fn *visit;
    bool skips_denied;
};

static int visit_certificate(struct authority *authority, const char *path, void *context,
                             struct cairn_error *err)
{
    const struct visitor *visitor = context;
    certificates *chain = NULL;
    int rc = 0;

    TRY(pem_load_certificates(path, &chain, err));
    struct tls_serial serial = certificate_serial(sk_X509_value(chain, 0));
    if (!visitor->skips_denied || !denials_include(&authority->denials, &serial))
        rc = visitor->visit(visitor->context, path, sk_X509_value(chain, 0), err);
    certificates_free(chain);
    return rc;
}

static int visit_bundle(struct authority *authority, const char *dir, void *visitor,
                        struct cairn_error *err)
{
    return visit_entries(authority, authority_format(authority, "%s/%s", dir, authority->tls),
                         "@(node-*.pem|" TLS_CLIENT_FILE ")", visitor, visit_certificate, err);
}

int authority_visit_held(struct authority *authority, void *context, held_fn *visit,
                         struct cairn_error *err)
{
    struct visitor visitor = {context, visit, .skips_denied = true};

    TRY(visit_bundle(authority, authority->home, &visitor, err));
    return visit_bundles(authority, &visitor, visit_bundle, err);
}

int authority_visit_issued(struct authority *authority, void *context, held_fn *visit,
                           struct cairn_error *err)
{
    return visit_entries(authority, authority_format(authority, "%s/ca/issued", authority->home),
                         "*.pem", &(struct visitor){context, visit, false}, visit_certificate, err);
}

/* The CA */

static const char *ca_path(struct authority *authority)
{
    return authority_format(authority, "%s/ca/ca.pem", authority->home);
}

int authority_load_ca(struct authority *authority, struct cairn_error *err)
{
    const char *key = authority_keep(authority, layout_key_of(ca_path(authority)));

    if (authority->ca.key != NULL)
        return 0;
    if (!path_exists(key))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "there is no %s: give the configuration that `cairn init` wrote, not a "
                         "copy; or if the cluster has no CA yet, run `cairn admin cert new-ca`",
                         QUOTED_STRING(key));
    return pem_load_pair(ca_path(authority), key, &authority->ca, err);
}

static int add_ca(struct authority *authority, certificates *trusted, uint64_t validity_ms,
                  struct cairn_error *err)
{
    const struct order order = {.kind = HOLDER_CA,
                                .cluster = authority->config.name,
                                .end_ms = clock_wall_ms() + validity_ms};

    if (sk_X509_num(trusted) > 1)
        return error_set(err, CAIRN_WRONG_STATE,
                         "%d CAs are trusted already; finish that rotation with `cairn admin cert "
                         "renew` and `cairn admin cert drop-ca`",
                         sk_X509_num(trusted));
    key_pair_free(&authority->ca);
    TRY(issue_certificate(&order, NULL, &authority->ca, err));
    TRY(write_pair(authority, ca_path(authority), &authority->ca, err));
    CHECK(X509_add_cert(trusted, key_pair_certificate(&authority->ca), X509_ADD_FLAG_UP_REF) == 1);
    TRY(write_certificates(authority_shared_file(authority, TLS_CA_FILE), trusted, err));
    return authority_publish(authority, err);
}

int authority_new_ca(struct authority *authority, uint64_t validity_ms, struct cairn_error *err)
{
    const char *path = authority_shared_file(authority, TLS_CA_FILE);
    certificates *trusted = NULL;

    if (path_exists(path))
        TRY(pem_load_certificates(path, &trusted, err));
    else
        trusted = sk_X509_new_null();
    int rc = add_ca(authority, trusted, validity_ms, err);
    certificates_free(trusted);
    return rc;
}

static bool is_from(const X509 *certificate, const X509 *ca)
{
    return X509_NAME_cmp(X509_get_issuer_name(certificate), X509_get_subject_name(ca)) == 0;
}

static int check_renewed(void *ca, const char *path, X509 *certificate, struct cairn_error *err)
{
    if (is_from(certificate, ca))
        return 0;
    return error_set(err, CAIRN_WRONG_STATE,
                     "%s is still from the old CA: run `cairn admin cert renew`, and hand out what "
                     "it writes",
                     QUOTED_STRING(path));
}

int authority_drop_old_ca(struct authority *authority, struct cairn_error *err)
{
    TRY(authority_load_ca(authority, err));
    TRY(authority_visit_held(authority, key_pair_certificate(&authority->ca), check_renewed, err));
    TRY(write_certificates(authority_shared_file(authority, TLS_CA_FILE), authority->ca.chain,
                           err));
    return authority_publish(authority, err);
}

int authority_deny(struct authority *authority, const struct tls_serial *serial,
                   struct cairn_error *err)
{
    const char *path = authority_shared_file(authority, TLS_DENIED_FILE);

    if (!denials_include(&authority->denials, serial)) {
        TRY(local_append_lines(path,
                               authority_format(authority, "%s  # since %s\n", serial->hex,
                                                utc_format(clock_wall_ms()).text),
                               err));
        denials_free(&authority->denials);
        TRY(denials_load(path, &authority->denials, err));
    }
    return authority_publish(authority, err);
}

const char *authority_record_of(struct authority *authority, const struct tls_serial *serial)
{
    return authority_format(authority, "%s/ca/issued/%s.pem", authority->home, serial->hex);
}

/* When the trusted CA that signed it expires; 0 if there is none. */
static uint64_t trusted_until_ms(struct authority *authority, const X509 *certificate)
{
    struct cairn_error ignored;
    certificates *trusted = NULL;
    uint64_t end_ms = 0;

    (void)pem_load_certificates(authority_shared_file(authority, TLS_CA_FILE), &trusted, &ignored);
    for (int i = 0; i < sk_X509_num(trusted); i++)
        if (is_from(certificate, sk_X509_value(trusted, i)))
            end_ms = certificate_end_ms(sk_X509_value(trusted, i));
    certificates_free(trusted);
    return end_ms;
}

static bool has_dropped_ca_of(struct authority *authority, const X509 *certificate)
{
    const struct tls_serial serial = certificate_serial(certificate);

    return authority->home != NULL && path_exists(authority_record_of(authority, &serial)) &&
           trusted_until_ms(authority, certificate) == 0;
}

enum certificate_state authority_judge(struct authority *authority, const X509 *certificate)
{
    const struct tls_serial serial = certificate_serial(certificate);

    if (denials_include(&authority->denials, &serial))
        return CERTIFICATE_DENIED;
    if (certificate_end_ms(certificate) <= clock_wall_ms())
        return CERTIFICATE_EXPIRED;
    if (has_dropped_ca_of(authority, certificate))
        return CERTIFICATE_DROPPED;
    return certificate_start_ms(certificate) > clock_wall_ms() ? CERTIFICATE_EARLY
                                                               : CERTIFICATE_CURRENT;
}

/* Issuing */

struct hosts {
    struct authority *authority;
    const char *names[MAX_HOSTS];
    size_t count; /* May be too many. */
};

static void add_host(void *context, struct bytes host)
{
    struct hosts *hosts = context;

    for (size_t i = 0; i < MIN(hosts->count, MAX_HOSTS); i++)
        if (bytes_equal(host, bytes_of_string(hosts->names[i])))
            return;
    if (hosts->count < MAX_HOSTS)
        hosts->names[hosts->count] =
            (const char *)arena_copy(&hosts->authority->strings, host).data;
    hosts->count++;
}

static void add_hosts_of(struct hosts *hosts, const char *id)
{
    const struct config *config = &hosts->authority->config;
    int node = config_find_node(config, id);
    struct node_hosts own =
        node >= 0 ? layout_hosts_of(&config->nodes[node]) : (struct node_hosts){0};

    for (size_t i = 0; i < own.count; i++)
        add_host(hosts, bytes_of_string(own.names[i]));
}

/* No certificate outlasts its CA. */
static int sign(struct authority *authority, const struct holder *holder, const struct hosts *hosts,
                uint64_t validity_ms, const char *path, struct key_pair *pair,
                struct cairn_error *err)
{
    TRY(authority_load_ca(authority, err));
    uint64_t ca_end_ms = certificate_end_ms(key_pair_certificate(&authority->ca));
    const struct order order = {holder->kind, authority->config.name,
                                holder->name, hosts->names,
                                hosts->count, MIN(clock_wall_ms() + validity_ms, ca_end_ms)};

    if (ca_end_ms <= clock_wall_ms())
        return error_set(err, CAIRN_WRONG_STATE,
                         "the CA expired at %s: run `cairn admin cert new-ca`",
                         utc_format(ca_end_ms).text);
    if (hosts->count > MAX_HOSTS)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a certificate names at most %d hosts",
                         MAX_HOSTS);
    TRY(issue_certificate(&order, &authority->ca, pair, err));
    const struct tls_serial serial = certificate_serial(key_pair_certificate(pair));
    TRY(write_certificates(authority_record_of(authority, &serial), pair->chain, err));
    return write_pair(authority, path, pair, err);
}

/* One that ends with its CA was cut short, and does not show what was asked for. */
static uint64_t lifetime_to_keep(struct authority *authority, const X509 *old)
{
    bool was_cut_short = certificate_end_ms(old) == trusted_until_ms(authority, old);

    return MAX(issue_lifetime_ms(old), was_cut_short ? USUAL_VALIDITY_MS : 0);
}

int authority_renew(struct authority *authority, const char *path, X509 *old, uint64_t validity_ms,
                    struct bundle *renewed, struct cairn_error *err)
{
    const struct holder holder = certificate_holder(old);
    struct hosts hosts = {.authority = authority};
    int dir_size = (int)(strrchr(path, '/') - path) - (int)strlen(authority->tls) - 1;

    *renewed = (struct bundle){.dir = authority_format(authority, "%.*s", dir_size, path),
                               .certificate = path};
    if (holder.kind == HOLDER_CA)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is a CA's", QUOTED_STRING(path));
    if (holder.kind == HOLDER_NODE) {
        add_hosts_of(&hosts, holder.name);
        certificate_visit_hosts(old, &hosts, add_host);
    }
    if (validity_ms == 0)
        validity_ms = lifetime_to_keep(authority, old);
    return sign(authority, &holder, &hosts, validity_ms, path, &renewed->pair, err);
}

static int place_bundle(struct authority *authority, const struct request_for_bundle *request,
                        struct bundle *bundle, struct cairn_error *err)
{
    const char *name = request->node != NULL ? request->node : request->user;

    if (request->dir == NULL && (name[0] == '.' || strchr(name, '/') != NULL))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s cannot name a directory: give --out",
                         QUOTED_STRING(name));
    bundle->dir = request->dir != NULL
                      ? request->dir
                      : authority_format(authority, "%s/%s/%s", authority->home,
                                         request->node != NULL ? "hosts" : "users", name);
    const char *tls = authority_format(authority, "%s/%s", bundle->dir, authority->tls);
    bundle->certificate = request->node != NULL
                              ? authority_keep(authority, layout_node_certificate(tls, name))
                              : bundle_file(authority, bundle->dir, TLS_CLIENT_FILE);
    if (!request->may_replace &&
        (path_exists(bundle->certificate) ||
         path_exists(authority_keep(authority, layout_key_of(bundle->certificate)))))
        return error_set(err, CAIRN_EXISTS, "%s is there already: give --replace, or another --out",
                         QUOTED_STRING(bundle->certificate));
    return 0;
}

/* It replaces no file: one that is there may be another cluster's. */
static int complete_bundle(struct authority *authority, const char *dir, const char *node,
                           struct cairn_error *err)
{
    const char *config = authority_format(authority, "%s/cluster.ini", dir);
    const char *environment = authority_format(authority, "%s/node.env", dir);

    if (!path_exists(bundle_file(authority, dir, TLS_CA_FILE)))
        TRY(copy_trust(authority, dir, err));
    if (!path_exists(config))
        TRY(copy_file(authority->config_path, config, err));
    if (node == NULL || path_exists(environment))
        return 0;
    return write_public(environment,
                        bytes_of_string(authority_format(authority, "CAIRN_NODE=%s\n", node)), err);
}

/* That of the certificate which is about to be replaced, if there is one. */
static uint64_t lifetime_at(struct authority *authority, const char *path)
{
    certificates *old = NULL;
    struct cairn_error ignored;

    if (pem_load_certificates(path, &old, &ignored) != 0)
        return USUAL_VALIDITY_MS;
    uint64_t lifetime_ms = lifetime_to_keep(authority, sk_X509_value(old, 0));
    certificates_free(old);
    return lifetime_ms;
}

int authority_issue(struct authority *authority, const struct request_for_bundle *request,
                    struct bundle *bundle, struct cairn_error *err)
{
    struct holder holder = {.kind = request->node != NULL ? HOLDER_NODE : HOLDER_USER};
    const char *name = request->node != NULL ? request->node : request->user;
    struct hosts hosts = {.authority = authority};

    *bundle = (struct bundle){0};
    if (request->node != NULL && config_find_node(&authority->config, name) < 0)
        return error_set(
            err, CAIRN_INVALID_ARGUMENT,
            "%s has no node %s; `cairn init --add HOST` adds one, with its certificate",
            QUOTED_STRING(authority->config_path), QUOTED_STRING(name));
    TRY(issue_check_name(name, err));
    (void)snprintf(holder.name, sizeof holder.name, "%s", name);
    if (request->node != NULL)
        add_hosts_of(&hosts, name);
    for (size_t i = 0; i < request->more_host_count; i++)
        add_host(&hosts, bytes_of_string(request->more_hosts[i]));

    TRY(place_bundle(authority, request, bundle, err));
    uint64_t validity_ms = request->validity_ms != 0 ? request->validity_ms
                                                     : lifetime_at(authority, bundle->certificate);
    TRY(sign(authority, &holder, &hosts, validity_ms, bundle->certificate, &bundle->pair, err));
    TRY(complete_bundle(authority, bundle->dir, request->node, err));
    return request->dir == NULL ? update_bundle(authority, bundle->dir, NULL, err) : 0;
}
