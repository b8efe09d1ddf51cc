/* grpc uses OpenSSL on the same threads, so no failure here leaves anything in its error queue. */
#include "tls/pem.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static int read_open_file(int fd, const char *path, bool is_private, struct buffer *text,
                          struct cairn_error *err)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return error_from_errno(err, "cannot read %s", QUOTED_STRING(path));
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size > PEM_MAX_FILE_BYTES)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not a file of at most 1 MiB",
                         QUOTED_STRING(path));
    mode_t allowed = S_IRWXU | (status.st_uid == 0 ? S_IRGRP : 0);
    if (is_private && (status.st_mode & ACCESSPERMS & ~allowed) != 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the key %s is open to other accounts (mode %04o): run `chmod 600` on it, "
                         "and replace it if they may have read it",
                         QUOTED_STRING(path), status.st_mode & ACCESSPERMS);

    uint8_t *to = buffer_reserve(text, (size_t)status.st_size + 1);
    ssize_t size = read(fd, to, (size_t)status.st_size);
    if (size < 0)
        return error_from_errno(err, "cannot read %s", QUOTED_STRING(path));
    to[size] = '\0';
    buffer_end_at(text, to + size);
    return 0;
}

int pem_read_file(const char *path, bool is_private, struct buffer *text, struct cairn_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* Or a FIFO would hang. */

    if (fd < 0 && errno == ENOENT)
        return error_set(err, CAIRN_NOT_FOUND, "there is no file %s", QUOTED_STRING(path));
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", QUOTED_STRING(path));
    int rc = read_open_file(fd, path, is_private, text, err);
    (void)close(fd);
    return rc;
}

static BIO *reader_of(struct bytes text)
{
    BIO *reader = BIO_new_mem_buf(text.size > 0 ? text.data : (const void *)"", (int)text.size);

    CHECK(reader != NULL);
    return reader;
}

/* As a passphrase, it keeps OpenSSL from asking the terminal for one. */
static char no_passphrase[] = "";

certificates *pem_parse_certificates(struct bytes text)
{
    BIO *reader = reader_of(text);
    certificates *all = sk_X509_new_null();

    for (X509 *next; (next = PEM_read_bio_X509(reader, NULL, NULL, no_passphrase)) != NULL;)
        CHECK(sk_X509_push(all, next) > 0);
    bool is_whole = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    ERR_clear_error();
    BIO_free(reader);
    if (is_whole)
        return all;
    certificates_free(all);
    return NULL;
}

void certificates_free(certificates *all)
{
    sk_X509_pop_free(all, X509_free);
}

int pem_load_certificates(const char *path, certificates **all, struct cairn_error *err)
{
    struct buffer text = {0};
    int rc = pem_read_file(path, false, &text, err);

    *all = rc == 0 ? pem_parse_certificates(buffer_bytes(&text)) : NULL;
    buffer_free(&text);
    if (rc != 0 || sk_X509_num(*all) > 0)
        return rc;
    rc = error_set(err, CAIRN_INVALID_ARGUMENT, "%s %s", QUOTED_STRING(path),
                   *all == NULL ? "has a malformed certificate, or is cut short"
                                : "holds no certificate in PEM");
    certificates_free(*all);
    *all = NULL;
    return rc;
}

static int load_key(const char *path, EVP_PKEY **key, struct cairn_error *err)
{
    struct buffer text = {0};
    int rc = pem_read_file(path, true, &text, err);
    BIO *reader = reader_of(buffer_bytes(&text));

    if (rc == 0 && (*key = PEM_read_bio_PrivateKey(reader, NULL, NULL, no_passphrase)) == NULL)
        rc = error_set(err, CAIRN_INVALID_ARGUMENT,
                       "%s holds no whole private key in PEM, or one with a passphrase",
                       QUOTED_STRING(path));
    BIO_free(reader);
    if (text.size > 0)
        explicit_bzero(text.data, text.size);
    buffer_free(&text);
    return rc;
}

int pem_load_pair(const char *certificate, const char *key, struct key_pair *pair,
                  struct cairn_error *err)
{
    *pair = (struct key_pair){0};
    TRY(pem_load_certificates(certificate, &pair->chain, err));
    int rc = load_key(key, &pair->key, err);
    if (rc == 0 && X509_check_private_key(key_pair_certificate(pair), pair->key) != 1)
        rc = error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not the key of the certificate %s",
                       QUOTED_STRING(key), QUOTED_STRING(certificate));
    ERR_clear_error();
    if (rc != 0)
        key_pair_free(pair);
    return rc;
}

void key_pair_free(struct key_pair *pair)
{
    certificates_free(pair->chain);
    EVP_PKEY_free(pair->key);
    *pair = (struct key_pair){0};
}

static char *take_text(BIO *writer)
{
    char *data = NULL;
    long size = BIO_get_mem_data(writer, &data);
    char *text = must_format("%.*s", (int)size, size > 0 ? data : "");

    BIO_free(writer);
    return text;
}

char *pem_of_certificates(const certificates *all)
{
    BIO *writer = BIO_new(BIO_s_mem());

    for (int i = 0; i < sk_X509_num(all); i++)
        CHECK(PEM_write_bio_X509(writer, sk_X509_value(all, i)) == 1);
    return take_text(writer);
}

char *pem_of_key(const EVP_PKEY *key)
{
    BIO *writer = BIO_new(BIO_s_mem());

    CHECK(PEM_write_bio_PrivateKey(writer, key, NULL, NULL, 0, NULL, NULL) == 1);
    return take_text(writer);
}

void pem_free_key(char *text)
{
    if (text != NULL)
        explicit_bzero(text, strlen(text));
    free(text);
}
