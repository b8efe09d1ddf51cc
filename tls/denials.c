#include "tls/denials.h"

#include <stdlib.h>

#include "base/text.h"
#include "tls/certificate.h"

#define BLANKS " \t\r"

static int compare_serials(const void *a, const void *b)
{
    return strcmp(((const struct tls_serial *)a)->hex, ((const struct tls_serial *)b)->hex);
}

static int parse(char *text, struct denials *denials, struct cairn_error *err)
{
    size_t capacity = 0;

    text = (char *)text_skip_byte_order_mark(bytes_of_string(text)).data;
    for (int number = 1; text != NULL; number++) {
        char *line = strsep(&text, "\n");
        char *rest = NULL;
        const char *word = strtok_r(strsep(&line, "#"), BLANKS, &rest);

        if (word == NULL)
            continue;
        denials->serials =
            must_grow(denials->serials, denials->count, &capacity, sizeof *denials->serials);
        if (!serial_parse(word, &denials->serials[denials->count++]) ||
            strtok_r(NULL, BLANKS, &rest) != NULL)
            return error_set(err, CAIRN_INVALID_ARGUMENT, "line %d is not one serial number in hex",
                             number);
    }
    if (denials->count > 0)
        qsort(denials->serials, denials->count, sizeof *denials->serials, compare_serials);
    return 0;
}

int denials_load(const char *path, struct denials *denials, struct cairn_error *err)
{
    struct buffer text = {0};
    int rc = pem_read_file(path, false, &text, err);

    *denials = (struct denials){0};
    if (rc == 0 && !text_is_valid(buffer_bytes(&text)))
        rc = error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not UTF-8 text", QUOTED_STRING(path));
    if (rc == 0 && parse((char *)text.data, denials, err) != 0) {
        rc = error_wrap(err, "%s", QUOTED_STRING(path));
        denials_free(denials);
    }
    buffer_free(&text);
    return rc;
}

void denials_free(struct denials *denials)
{
    free(denials->serials);
    *denials = (struct denials){0};
}

bool denials_include(const struct denials *denials, const struct tls_serial *serial)
{
    return denials->count > 0 && bsearch(serial, denials->serials, denials->count,
                                         sizeof *denials->serials, compare_serials) != NULL;
}
