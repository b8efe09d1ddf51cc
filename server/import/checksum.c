#include "server/import/checksum.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "server/import/small_file.h"
#include "server/import/window.h"

#define MD5_SIZE ((size_t)16)
#define MD5_DIGITS (2 * MD5_SIZE)

static int digest_with(EVP_MD_CTX *md5, struct window *window, char digits[MD5_DIGITS + 1],
                       struct cairn_error *err)
{
    uint8_t sum[MD5_SIZE];

    if (EVP_DigestInit_ex(md5, EVP_md5(), NULL) != 1)
        return error_set(err, CAIRN_UNSUPPORTED, "this host's OpenSSL refuses to compute MD5");
    TRY(file_size(window->file, &window->end, err));
    for (; window->offset < window->end; window->rest.size = 0) {
        TRY(window_widen(window, err));
        CHECK(EVP_DigestUpdate(md5, window->rest.data, window->rest.size) == 1);
    }
    CHECK(EVP_DigestFinal_ex(md5, sum, NULL) == 1);
    for (size_t i = 0; i < MD5_SIZE; i++)
        (void)snprintf(digits + 2 * i, 3, "%02x", sum[i]);
    return 0;
}

static int digest(const struct file *image, char digits[MD5_DIGITS + 1], struct cairn_error *err)
{
    struct window window = {.file = image, .step_bytes = 256 * KIB};
    EVP_MD_CTX *md5 = EVP_MD_CTX_new();

    CHECK(md5 != NULL);
    int rc = digest_with(md5, &window, digits, err);
    EVP_MD_CTX_free(md5);
    window_free(&window);
    return rc;
}

static int verify(const struct file *image, const char *path, struct cairn_error *err)
{
    char digits[MD5_DIGITS + 1];
    struct small_file stored;

    TRY(small_file_read(&stored, path, err));
    if (strspn(stored.text, "0123456789abcdefABCDEF") != MD5_DIGITS)
        return error_set(err, CAIRN_DAMAGED, "%s is damaged: it does not start with an MD5 sum",
                         path);
    TRY(digest(image, digits, err));
    if (strncasecmp(stored.text, digits, MD5_DIGITS) != 0)
        return error_set(
            err, CAIRN_DAMAGED,
            "%s is damaged or cut short: its MD5 sum is %s, and its .md5 file says %.32s",
            image->path, digits, stored.text);
    return 0;
}

int checksum_verify(const struct file *image, struct cairn_error *err)
{
    char *path = must_format("%s.md5", image->path);
    int rc = verify(image, path, err);

    free(path);
    return rc;
}

int checksum_write(const struct file *image, struct cairn_error *err)
{
    char digits[MD5_DIGITS + 1];

    TRY(digest(image, digits, err));
    return small_file_write(must_format("%s.md5", image->path),
                            must_format("%s *%s\n", digits, basename(image->path)), err);
}
