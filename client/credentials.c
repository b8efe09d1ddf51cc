#include "client/credentials.h"

#include <stdlib.h>
#include <unistd.h>

#include "tls/layout.h"

/* Absolute, since it is read again, and the process may change its directory meanwhile. */
static char *choose(const char *given, const char *variable)
{
    const char *path = given != NULL && given[0] != '\0' ? given : NULL;

    if (path == NULL && variable != NULL)
        path = secure_getenv(variable);
    if (path == NULL || path[0] == '\0')
        return NULL;
    char *here = path[0] != '/' ? getcwd(NULL, 0) : NULL;
    char *chosen = here != NULL ? must_format("%s/%s", here, path) : must_strdup(path);
    free(here);
    return chosen;
}

static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');

    return must_format("%.*s%s", slash != NULL ? (int)(slash + 1 - path) : 0, path, name);
}

static char *default_certificate(const char *dir)
{
    char *path = must_format("%s/" TLS_CLIENT_FILE, dir);

    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

int credentials_open(const struct cairn_options *options, const struct config *config,
                     struct tls **tls, struct cairn_error *err)
{
    const char *dir = config != NULL && config->tls_dir[0] != '\0' ? config->tls_dir : NULL;
    /* A configuration with no [tls] outweighs the environment, but not an option. */
    bool heeds_environment = config == NULL || dir != NULL;
    char *certificate = choose(options->cert, heeds_environment ? "CAIRN_CERT" : NULL);
    char *key = choose(options->key, heeds_environment ? "CAIRN_KEY" : NULL);
    char *ca = choose(options->ca, heeds_environment ? "CAIRN_CA" : NULL);
    int rc = 0;

    if (certificate == NULL && dir != NULL)
        certificate = default_certificate(dir);
    if (key == NULL && certificate != NULL)
        key = layout_key_of(certificate);
    if (ca == NULL && dir != NULL)
        ca = must_format("%s/" TLS_CA_FILE, dir);
    if (ca == NULL && certificate != NULL)
        ca = beside(certificate, TLS_CA_FILE);

    *tls = NULL;
    if (key != NULL && certificate == NULL) {
        rc = error_set(err, CAIRN_INVALID_ARGUMENT, "a key is given, but no certificate");
    } else if (ca != NULL) {
        char *denied =
            dir != NULL ? must_format("%s/" TLS_DENIED_FILE, dir) : beside(ca, TLS_DENIED_FILE);
        rc = tls_open(&(struct tls_files){ca, certificate, key, denied},
                      dir != NULL ? config->name : NULL, NULL, tls, err);
        free(denied);
    }
    free(ca);
    free(key);
    free(certificate);
    return rc;
}
