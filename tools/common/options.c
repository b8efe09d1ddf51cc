#include "tools/common/options.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "config/quantity.h"
#include "tools/common/report.h"

#define MAX_DURATION_MS (365 * DAY_MS)

/* Above the keys that commands choose. */
enum {
    OPTION_CONFIG = 0x1000,
    OPTION_ENDPOINTS,
    OPTION_TIMEOUT,
    OPTION_USER,
    OPTION_CERT,
    OPTION_KEY,
    OPTION_CA,
    OPTION_NEAREST,
    OPTION_JSON
};

static const struct argp_option client_option_table[] = {
    {"config", OPTION_CONFIG, "FILE", 0, "The cluster's configuration (or $CAIRN_CONFIG)", 0},
    {"endpoints", OPTION_ENDPOINTS, "HOST:PORT,...", 0,
     "Some of its nodes (or $CAIRN_ENDPOINTS); by default those of `cairn dev`", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "How long to wait for each answer (default 30)", 0},
    {"user", OPTION_USER, "NAME", 0,
     "Who is calling; by default the certificate's user, or this account", 0},
    {"cert", OPTION_CERT, "FILE", 0,
     "The certificate (or $CAIRN_CERT); by default client.pem in the configuration's [tls] dir", 0},
    {"key", OPTION_KEY, "FILE", 0, "Its key (or $CAIRN_KEY); by default its name with .key", 0},
    {"ca", OPTION_CA, "FILE", 0,
     "The CAs to trust (or $CAIRN_CA); by default ca.pem in that dir, or beside the certificate",
     0},
    {"nearest", OPTION_NEAREST, NULL, 0, "Read from the nearest node, even a standby", 0},
    {"json", OPTION_JSON, NULL, 0, "Print results as JSON, one object a line", 0},
    {0},
};

uint64_t options_number(const struct argp_state *state, const char *option, const char *text,
                        uint64_t min, uint64_t max)
{
    uint64_t number = 0;

    if (!text_to_number(text, &number) || number < min || number > max)
        argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not %s", option,
                   min, max, QUOTED_STRING(text));
    return number;
}

/* A bare number is in `usual_unit`. */
static int parse_quantity(enum dimension dimension, const char *text, const char *usual_unit,
                          uint64_t *value)
{
    bool has_unit = text[strspn(text, "0123456789.")] != '\0';
    char *with_unit = must_format("%s%s", text, has_unit ? "" : usual_unit);
    struct cairn_error err;
    int rc = quantity_parse(dimension, with_unit, value, &err);

    free(with_unit);
    return rc;
}

uint64_t options_size(const struct argp_state *state, const char *option, const char *text)
{
    uint64_t bytes = 0;

    if (parse_quantity(DIMENSION_BYTES, text, strchr(text, '.') == NULL ? "B" : "", &bytes) != 0)
        argp_error(state, "%s takes a size such as 4096, 1.5M or 10G, not %s", option,
                   QUOTED_STRING(text));
    return bytes;
}

uint64_t options_duration_ms(const struct argp_state *state, const char *option, const char *text)
{
    uint64_t duration_ms = 0;
    int rc = parse_quantity(DIMENSION_MILLISECONDS, text, "s", &duration_ms);

    if (rc != 0 || duration_ms == 0 || duration_ms > MAX_DURATION_MS)
        argp_error(state, "%s takes a time from 1ms to a year, such as 30, 2.5 or 500ms, not %s",
                   option, QUOTED_STRING(text));
    return duration_ms;
}

/* libcairn would take an empty string, as from an unset shell variable, for the default. */
static const char *not_empty(const struct argp_state *state, const char *option, const char *text)
{
    if (*text == '\0')
        argp_error(state, "%s is empty", option);
    return text;
}

static error_t parse_client_option(int key, char *text, struct argp_state *state)
{
    struct client_options *options = state->input;

    switch (key) {
    case OPTION_CONFIG:
        options->cairn.config = not_empty(state, "--config", text);
        break;
    case OPTION_ENDPOINTS:
        options->cairn.endpoints = not_empty(state, "--endpoints", text);
        break;
    case OPTION_TIMEOUT:
        options->cairn.timeout_ms = options_duration_ms(state, "--timeout", text);
        break;
    case OPTION_USER:
        options->cairn.user = not_empty(state, "--user", text);
        break;
    case OPTION_CERT:
        options->cairn.cert = not_empty(state, "--cert", text);
        break;
    case OPTION_KEY:
        options->cairn.key = not_empty(state, "--key", text);
        break;
    case OPTION_CA:
        options->cairn.ca = not_empty(state, "--ca", text);
        break;
    case OPTION_NEAREST:
        options->cairn.read_nearest = true;
        break;
    case OPTION_JSON:
        options->json = true;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    if (options->cairn.config != NULL && options->cairn.endpoints != NULL)
        argp_error(state, "give --config or --endpoints, not both");
    return 0;
}

const struct argp client_argp = {.options = client_option_table, .parser = parse_client_option};

int options_open_client(const struct client_options *options, struct cairn **client)
{
    struct cairn_error err;

    if (cairn_open(&options->cairn, client, &err) == 0)
        return 0;
    return report(EXIT_USAGE, "%s", err.message);
}

const char *options_config_path(const char *given)
{
    const char *path = given != NULL ? given : getenv("CAIRN_CONFIG");

    return path != NULL && *path != '\0' ? path : NULL;
}
