/* Following the files. The denials, the CAs and the pair are each taken up apart, so that a mistake
 * in one holds up no other. A node takes up no CAs and no pair by which its own certificate would
 * be refused; a denial it always does. */
#include "tls/tls.h"

#include <openssl/err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/logger.h"
#include "base/text.h"
#include "tls/certificate.h"
#include "tls/check.h"
#include "tls/layout.h"
#include "tls/refusals.h"

#define LOOK_PERIOD_MS 200

/* OpenSSL would free its state at exit, while grpc's threads may still be in a handshake. */
__attribute__((constructor)) static void keep_openssl_to_the_end(void)
{
    CHECK(OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL) == 1);
}

struct watched {
    char *path;  /* May be NULL. */
    ino_t inode; /* These two are as it was last read. */
    uint64_t changed_ns;
};

struct tls {
    atomic_uint references;
    char *who, *cluster, *node; /* Each may be NULL. */
    bool logs_changes;
    struct node_hosts hosts; /* Of the node. */

    _Atomic uint64_t next_look_ms;
    _Atomic uint64_t generation;
    _Atomic uint64_t pair_generation;

    pthread_mutex_t lock; /* For the rest. */
    struct watched ca_file, certificate_file, key_file, denied_file;
    certificates *cas, *intermediates;
    struct key_pair pair;
    struct denials denials;
    struct tls_expiry expiry;
    /* Why what is in use is not what is in the files. */
    struct cairn_error credentials_complaint, denials_complaint;
    struct refusals refusals;
};

static struct trust trust_of(const struct tls *tls, certificates *cas)
{
    return (struct trust){cas, &tls->denials, tls->cluster, tls->intermediates};
}

/* Taking up what has changed */

/* A client presents whatever it has, so that the server's log says what is wrong with it. */
static int vet(struct tls *tls, certificates *cas, const struct key_pair *pair,
               struct tls_expiry *expiry, struct cairn_error *err)
{
    const struct trust trust = trust_of(tls, cas);
    struct tls_expectation as_caller = {.role = tls->node != NULL ? TLS_CALLING_NODE : TLS_USER,
                                        .node = tls->node};
    struct tls_identity self;
    int rc = check_chain(&trust, pair->chain, &as_caller, &self, err);

    for (size_t i = 0; rc == 0 && i < tls->hosts.count; i++) {
        struct tls_expectation as_called = {
            .role = TLS_CALLED_NODE, .host = tls->hosts.names[i], .node = tls->node};
        rc = check_chain(&trust, pair->chain, &as_called, &self, err);
    }
    *expiry = self.expiry;
    if (rc == 0 || tls->node == NULL)
        return 0;
    err->code = CAIRN_INVALID_ARGUMENT;
    return error_wrap(err, "%s, checked against %s", QUOTED_STRING(tls->certificate_file.path),
                      QUOTED_STRING(tls->ca_file.path));
}

static bool are_same(const certificates *a, const certificates *b)
{
    for (int i = 0; i < sk_X509_num(a) && i < sk_X509_num(b); i++)
        if (X509_cmp(sk_X509_value(a, i), sk_X509_value(b, i)) != 0)
            return false;
    return sk_X509_num(a) == sk_X509_num(b);
}

static void use_cas(struct tls *tls, const certificates *cas)
{
    if (are_same(cas, tls->cas))
        return;
    certificates_free(tls->cas);
    tls->cas = X509_chain_up_ref((certificates *)cas);
    if (tls->generation++ > 0 && tls->logs_changes)
        LOG_INFO(tls->who, "CAs now trusted: %d", sk_X509_num(cas));
}

static void use_pair(struct tls *tls, const struct key_pair *pair)
{
    if (are_same(pair->chain, tls->pair.chain))
        return;
    key_pair_free(&tls->pair);
    CHECK(EVP_PKEY_up_ref(pair->key) == 1);
    tls->pair = (struct key_pair){X509_chain_up_ref(pair->chain), pair->key};
    tls->generation++;
    if (tls->pair_generation++ > 0 && tls->logs_changes)
        LOG_INFO(tls->who, "now presents the certificate with serial %s, which expires at %s",
                 certificate_serial(key_pair_certificate(pair)).hex,
                 utc_format(certificate_end_ms(key_pair_certificate(pair))).text);
}

static int try_to_use(struct tls *tls, certificates *cas, const struct key_pair *pair,
                      struct cairn_error *err)
{
    struct tls_expiry expiry;

    TRY(vet(tls, cas, pair, &expiry, err));
    use_cas(tls, cas);
    use_pair(tls, pair);
    tls->expiry = expiry;
    return 0;
}

static int load_credentials(struct tls *tls, struct cairn_error *err)
{
    struct cairn_error ignored;
    struct key_pair pair = {0};
    certificates *cas = NULL;
    int rc = pem_load_certificates(tls->ca_file.path, &cas, err);

    if (tls->certificate_file.path != NULL &&
        pem_load_pair(tls->certificate_file.path, tls->key_file.path, &pair,
                      rc == 0 ? err : &ignored) != 0)
        rc = (int)err->code;
    if (rc == 0)
        rc = try_to_use(tls, cas, &pair, err);
    if (rc != 0 && tls->cas != NULL && cas != NULL)
        (void)try_to_use(tls, cas, &tls->pair, &ignored);
    if (rc != 0 && tls->cas != NULL && pair.chain != NULL)
        (void)try_to_use(tls, tls->cas, &pair, &ignored);
    certificates_free(cas);
    key_pair_free(&pair);
    return rc;
}

/* A list that is gone lets nobody back in: tar, for one, removes a file before it writes it. */
static int load_denials(struct tls *tls, struct cairn_error *err)
{
    const char *path = tls->denied_file.path;
    struct denials denials = {0};
    int rc = path != NULL ? denials_load(path, &denials, err) : 0;

    if (rc != 0 && (rc != CAIRN_NOT_FOUND || tls->denials.count > 0))
        return rc;
    if (tls->generation > 0 && tls->logs_changes && denials.count + tls->denials.count > 0)
        LOG_INFO(tls->who, "serial numbers now denied: %zu", denials.count);
    denials_free(&tls->denials);
    tls->denials = denials;
    tls->generation += tls->generation > 0;
    return 0;
}

/* A file that has not settled counts only `at_once`, and then counts again when it has: a second
 * change might come too soon to move its time. */
static bool has_changed(struct watched *file, bool at_once)
{
    struct stat status = {0};

    if (file->path != NULL)
        (void)stat(file->path, &status);
    uint64_t changed_ns =
        (uint64_t)status.st_ctim.tv_sec * 1000000000 + (uint64_t)status.st_ctim.tv_nsec;
    if (status.st_ino == file->inode && changed_ns == file->changed_ns)
        return false;
    if (clock_wall_ms() - changed_ns / 1000000 < TLS_SETTLE_MS)
        return at_once;
    file->inode = status.st_ino;
    file->changed_ns = changed_ns;
    return true;
}

static bool credentials_have_changed(struct tls *tls, bool at_once)
{
    bool cas = has_changed(&tls->ca_file, at_once);
    bool certificate = has_changed(&tls->certificate_file, at_once);

    return has_changed(&tls->key_file, at_once) || certificate || cas;
}

/* Returns how it went. The same complaint is logged only once. */
static int take_up(struct tls *tls, int (*load)(struct tls *tls, struct cairn_error *err),
                   struct cairn_error *complaint)
{
    struct cairn_error err;
    int rc = load(tls, &err);

    if (rc != 0 && tls->logs_changes && strcmp(err.message, complaint->message) != 0)
        LOG_WARNING(tls->who, "%s; going on with what was read before", err.message);
    *complaint = rc != 0 ? err : (struct cairn_error){0};
    return rc;
}

/* What time alone may mend is tried again: a list that could not be read, as when the process has
 * no descriptor to spare, and any credentials. */
static uint64_t look(struct tls *tls, bool at_once)
{
    pthread_mutex_lock(&tls->lock);
    if (has_changed(&tls->denied_file, false) &&
        take_up(tls, load_denials, &tls->denials_complaint) == CAIRN_IO)
        tls->denied_file.changed_ns = UINT64_MAX;
    if (credentials_have_changed(tls, at_once) || tls->credentials_complaint.code != CAIRN_OK)
        (void)take_up(tls, load_credentials, &tls->credentials_complaint);
    pthread_mutex_unlock(&tls->lock);
    return tls->generation;
}

uint64_t tls_refresh(struct tls *tls)
{
    return look(tls, true);
}

uint64_t tls_generation(struct tls *tls)
{
    uint64_t now_ms = clock_now_ms();

    if (now_ms < tls->next_look_ms)
        return tls->generation;
    tls->next_look_ms = now_ms + LOOK_PERIOD_MS;
    return look(tls, false);
}

uint64_t tls_pair_generation(struct tls *tls)
{
    (void)tls_generation(tls);
    return tls->pair_generation;
}

/* Opening and closing */

static char *copy_or_null(const char *text)
{
    return text != NULL ? must_strdup(text) : NULL;
}

static int open_for(const struct node_config *node, const struct tls_files *files,
                    const char *cluster, const char *who, struct tls **tls, struct cairn_error *err)
{
    struct tls *opened = must_malloc(sizeof *opened);

    *opened = (struct tls){
        .references = 1,
        .who = copy_or_null(who),
        .cluster = copy_or_null(cluster),
        .node = node != NULL ? must_strdup(node->id) : NULL,
        .logs_changes = who != NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .intermediates = sk_X509_new_null(),
        .ca_file = {.path = must_strdup(files->ca)},
        .certificate_file = {.path = copy_or_null(files->certificate)},
        .key_file = {.path = copy_or_null(files->key)},
        .denied_file = {.path = copy_or_null(files->denied)},
    };
    if (node != NULL)
        opened->hosts = layout_hosts_of(node);
    (void)has_changed(&opened->denied_file, true);
    (void)credentials_have_changed(opened, true);
    *tls = opened;
    if (load_denials(opened, err) == 0 && load_credentials(opened, err) == 0)
        return 0;
    tls_close(opened);
    *tls = NULL;
    if (err->code == CAIRN_NOT_FOUND)
        err->code = CAIRN_INVALID_ARGUMENT;
    return (int)err->code;
}

int tls_open(const struct tls_files *files, const char *cluster, const char *who, struct tls **tls,
             struct cairn_error *err)
{
    return open_for(NULL, files, cluster, who, tls, err);
}

int tls_open_node(const struct config *config, int node, struct tls **tls, struct cairn_error *err)
{
    const struct node_config *self = &config->nodes[node];

    *tls = NULL;
    if (config->tls_dir[0] == '\0')
        return 0;
    char *ca = must_format("%s/" TLS_CA_FILE, config->tls_dir);
    char *denied = must_format("%s/" TLS_DENIED_FILE, config->tls_dir);
    char *certificate = layout_node_certificate(config->tls_dir, self->id);
    char *key = layout_key_of(certificate);
    int rc = open_for(self, &(struct tls_files){ca, certificate, key, denied}, config->name,
                      self->id, tls, err);
    free(key);
    free(certificate);
    free(denied);
    free(ca);
    return rc == 0 ? 0 : error_wrap(err, "node %s cannot use TLS", self->id);
}

void tls_log_only_refusals(struct tls *tls)
{
    if (tls != NULL)
        tls->logs_changes = false;
}

struct tls *tls_retain(struct tls *tls)
{
    if (tls != NULL)
        tls->references++;
    return tls;
}

void tls_close(struct tls *tls)
{
    if (tls == NULL || --tls->references > 0)
        return;
    denials_free(&tls->denials);
    key_pair_free(&tls->pair);
    certificates_free(tls->intermediates);
    certificates_free(tls->cas);
    free(tls->denied_file.path);
    free(tls->key_file.path);
    free(tls->certificate_file.path);
    free(tls->ca_file.path);
    pthread_mutex_destroy(&tls->lock);
    free(tls->node);
    free(tls->cluster);
    free(tls->who);
    free(tls);
}

/* What is in use */

static void lock_when_fresh(struct tls *tls)
{
    (void)tls_generation(tls);
    pthread_mutex_lock(&tls->lock);
}

struct tls_pem tls_pem_copy(struct tls *tls)
{
    lock_when_fresh(tls);
    struct tls_pem pem = {.ca = pem_of_certificates(tls->cas), .generation = tls->generation};
    if (tls->pair.chain != NULL) {
        pem.certificate = pem_of_certificates(tls->pair.chain);
        pem.key = pem_of_key(tls->pair.key);
    }
    pthread_mutex_unlock(&tls->lock);
    return pem;
}

void tls_pem_free(struct tls_pem *pem)
{
    free(pem->ca);
    free(pem->certificate);
    pem_free_key(pem->key);
    *pem = (struct tls_pem){0};
}

struct tls_expiry tls_expiry(struct tls *tls)
{
    lock_when_fresh(tls);
    struct tls_expiry expiry = tls->expiry;
    pthread_mutex_unlock(&tls->lock);
    return expiry;
}

/* Checking the other end */

static int check_and_free(struct tls *tls, certificates *chain,
                          const struct tls_expectation *expected, struct tls_identity *identity,
                          struct cairn_error *err)
{
    lock_when_fresh(tls);
    const struct trust trust = trust_of(tls, tls->cas);
    int rc = check_chain(&trust, chain, expected, identity, err);
    identity->generation = rc == 0 ? tls->generation : 0;
    pthread_mutex_unlock(&tls->lock);
    certificates_free(chain);
    return rc;
}

int tls_check_pem(struct tls *tls, struct bytes chain, const struct tls_expectation *expected,
                  struct tls_identity *identity, struct cairn_error *err)
{
    return check_and_free(tls, pem_parse_certificates(chain), expected, identity, err);
}

int tls_check_der(struct tls *tls, const struct bytes *chain, size_t count,
                  const struct tls_expectation *expected, struct tls_identity *identity,
                  struct cairn_error *err)
{
    certificates *parsed = sk_X509_new_null();

    for (size_t i = 0; parsed != NULL && i < MIN(count, TLS_MAX_CHAIN + 1); i++) {
        const unsigned char *der = chain[i].data;
        X509 *certificate = d2i_X509(NULL, &der, (long)chain[i].size);

        if (certificate == NULL || sk_X509_push(parsed, certificate) <= 0) {
            certificates_free(parsed);
            parsed = NULL;
        }
    }
    ERR_clear_error();
    return check_and_free(tls, parsed, expected, identity, err);
}

bool tls_still_holds(struct tls *tls, const struct tls_identity *identity)
{
    return identity->generation == tls_generation(tls) &&
           clock_wall_ms() < tls_expiry_first_ms(identity->expiry);
}

int tls_check_again(struct tls *tls, struct tls_identity *identity, struct cairn_error *err)
{
    CHECK(identity->generation != 0);
    if (tls_still_holds(tls, identity))
        return 0;
    pthread_mutex_lock(&tls->lock);
    const struct trust trust = trust_of(tls, tls->cas);
    int rc = check_again(&trust, identity, err);
    if (rc == 0)
        identity->generation = tls->generation;
    pthread_mutex_unlock(&tls->lock);
    return rc;
}

void tls_log_refusal(struct tls *tls, const char *whom, const char *reason)
{
    if (tls->who == NULL)
        return;
    pthread_mutex_lock(&tls->lock);
    refusals_log(&tls->refusals, tls->who, whom, reason);
    pthread_mutex_unlock(&tls->lock);
}
