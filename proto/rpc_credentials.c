/* grpc's credentials, made of a `struct tls`. grpc verifies nothing itself: tls/ does. Callbacks
 * here run on whichever thread has the handshake. */
#include <grpc/grpc_security.h>
#include <grpc/support/string_util.h>
#include <pthread.h>
#include <stdlib.h>

#include "config/address.h"
#include "proto/rpc_private.h"

/* Servers */

/* grpc asks before each handshake. */
static grpc_ssl_certificate_config_reload_status
fetch_certificate(void *context, grpc_ssl_server_certificate_config **config)
{
    struct rpc_server_tls *server = context;

    if (tls_generation(server->tls) == server->generation)
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    struct tls_pem pem = tls_pem_copy(server->tls);
    *config = grpc_ssl_server_certificate_config_create(
        pem.ca, &(grpc_ssl_pem_key_cert_pair){pem.key, pem.certificate}, 1);
    server->generation = pem.generation;
    tls_pem_free(&pem);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

grpc_server_credentials *rpc_server_credentials(struct rpc_server_tls *server)
{
    if (server->tls == NULL)
        return grpc_insecure_server_credentials_create();
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_BUT_DONT_VERIFY, fetch_certificate, server));
}

/* Channels */

struct rpc_guard {
    grpc_tls_certificate_verifier_external verifier;
    atomic_uint references; /* The channel's, and grpc's, which may last longer. */
    struct tls *tls;
    struct tls_expectation expected;
    struct address address;
    char *node, *whom;

    pthread_mutex_t lock;
    struct tls_identity server; /* These two are of the last handshake. */
    struct cairn_error refusal;
};

void rpc_guard_release(struct rpc_guard *guard)
{
    if (guard == NULL || --guard->references > 0)
        return;
    pthread_mutex_destroy(&guard->lock);
    tls_close(guard->tls);
    free(guard->node);
    free(guard->whom);
    free(guard);
}

/* grpc's own locks order its threads after the guard's creation, but TSan cannot see those. */
static struct rpc_guard *guard_from_grpc(void *context)
{
    struct rpc_guard *guard = context;

    CHECK(atomic_load(&guard->references) > 0);
    return guard;
}

static void on_verifier_unused(void *context)
{
    rpc_guard_release(guard_from_grpc(context));
}

/* The channel sends nothing until this has passed. */
static int verify_server(void *context, grpc_tls_custom_verification_check_request *request,
                         grpc_tls_on_custom_verification_check_done_cb later, void *later_context,
                         grpc_status_code *code, char **reason)
{
    struct rpc_guard *guard = guard_from_grpc(context);
    const char *chain = request->peer_info.peer_cert_full_chain;

    (void)later;
    (void)later_context;
    guard->references++; /* Its release shows TSan that this comes before the guard's end. */
    pthread_mutex_lock(&guard->lock);
    (void)tls_refresh(guard->tls);
    guard->refusal.code = CAIRN_OK;
    if (tls_check_pem(guard->tls, bytes_of_string(chain != NULL ? chain : ""), &guard->expected,
                      &guard->server, &guard->refusal) != 0) {
        tls_log_refusal(guard->tls, guard->whom, guard->refusal.message);
        *code = GRPC_STATUS_UNAUTHENTICATED;
        *reason = gpr_strdup(RPC_SERVER_REFUSED);
    }
    pthread_mutex_unlock(&guard->lock);
    rpc_guard_release(guard);
    return true;
}

static void cancel_nothing(void *context, grpc_tls_custom_verification_check_request *request)
{
    (void)context;
    (void)request;
}

struct rpc_guard *rpc_guard_create(const char *address, const struct rpc_security *security)
{
    struct rpc_guard *guard = must_malloc(sizeof *guard);
    struct cairn_error no_host; /* An empty one matches no certificate. */

    *guard = (struct rpc_guard){
        .verifier = {guard, verify_server, cancel_nothing, on_verifier_unused},
        .references = 1,
        .tls = tls_retain(security->tls),
        .node = security->node != NULL ? must_strdup(security->node) : NULL,
        .whom = must_format("the server at %s", address),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    (void)address_parse(address, &guard->address, &no_host);
    guard->expected = (struct tls_expectation){.role = security->is_not_a_node ? TLS_CALLED_OTHER
                                                                               : TLS_CALLED_NODE,
                                               .host = guard->address.host,
                                               .node = guard->node};
    return guard;
}

int rpc_guard_check(struct rpc_guard *guard, struct cairn_error *err)
{
    pthread_mutex_lock(&guard->lock);
    int rc = guard->server.generation != 0 ? tls_check_again(guard->tls, &guard->server, err) : 0;
    pthread_mutex_unlock(&guard->lock);
    return rc;
}

struct cairn_error rpc_guard_refusal(struct rpc_guard *guard)
{
    pthread_mutex_lock(&guard->lock);
    struct cairn_error refusal = guard->refusal;
    pthread_mutex_unlock(&guard->lock);
    return refusal;
}

/* grpc wants CAs although it uses none, and if it is given none it loads the system's. */
static void present(grpc_tls_credentials_options *options, struct tls *tls)
{
    struct tls_pem pem = tls_pem_copy(tls);
    grpc_tls_identity_pairs *pairs = NULL;

    if (pem.certificate != NULL) {
        pairs = grpc_tls_identity_pairs_create();
        grpc_tls_identity_pairs_add_pair(pairs, pem.key, pem.certificate);
        grpc_tls_credentials_options_watch_identity_key_cert_pairs(options);
    }
    grpc_tls_certificate_provider *provider =
        grpc_tls_certificate_provider_static_data_create(pem.ca, pairs);
    grpc_tls_credentials_options_set_certificate_provider(options, provider);
    grpc_tls_credentials_options_watch_root_certs(options);
    grpc_tls_certificate_provider_release(provider);
    tls_pem_free(&pem);
}

grpc_channel_credentials *rpc_channel_credentials(struct tls *tls, struct rpc_guard *guard)
{
    grpc_tls_credentials_options *options = grpc_tls_credentials_options_create();
    grpc_tls_certificate_verifier *verifier =
        guard != NULL ? grpc_tls_certificate_verifier_external_create(&guard->verifier)
                      : grpc_tls_certificate_verifier_no_op_create();

    if (guard != NULL)
        guard->references++;
    if (tls != NULL)
        present(options, tls);
    grpc_tls_credentials_options_set_verify_server_cert(options, false);
    grpc_tls_credentials_options_set_check_call_host(options, false);
    grpc_tls_credentials_options_set_certificate_verifier(options, verifier);
    grpc_tls_certificate_verifier_release(verifier);
    return grpc_tls_credentials_create(options);
}
