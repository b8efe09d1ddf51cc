#include "tools/common/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/quantity.h"
#include "tools/common/report.h"

#define MAX_DURATION_MS (365ULL * 24 * 3600 * 1000)

/* Above the keys that commands choose. */
enum {
    OPTION_CONFIG = 0x1000,
    OPTION_ENDPOINTS,
    OPTION_TIMEOUT,
    OPTION_JSON
};

static const struct argp_option client_option_table[] = {
    {"config", OPTION_CONFIG, "FILE", 0, "The cluster's configuration (or $CAIRN_CONFIG)", 0},
    {"endpoints", OPTION_ENDPOINTS, "HOST:PORT,...", 0,
     "Some of its nodes (or $CAIRN_ENDPOINTS); by default those of `cairn dev`", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "How long to wait for each answer (default 30)", 0},
    {"json", OPTION_JSON, NULL, 0, "Print results as JSON, one object a line", 0},
    {0},
};

uint64_t options_number(const struct argp_state *state, const char *option, const char *text,
                        uint64_t min, uint64_t max)
{
    char *end = NULL;

    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != '\0' || errno != 0 || number < min ||
        number > max)
        argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not %s", option,
                   min, max, QUOTED_STRING(text));
    return number;
}

uint64_t options_duration_ms(const struct argp_state *state, const char *option, const char *text)
{
    bool has_unit = text[strspn(text, "0123456789.")] != '\0';
    char *with_unit = must_format("%s%s", text, has_unit ? "" : "s");
    struct cairn_error err;
    uint64_t duration_ms = 0;
    int rc = quantity_parse(DIMENSION_MILLISECONDS, with_unit, &duration_ms, &err);

    free(with_unit);
    if (rc != 0 || duration_ms == 0 || duration_ms > MAX_DURATION_MS)
        argp_error(state, "%s takes a time from 1ms to a year, such as 30, 2.5 or 500ms, not %s",
                   option, QUOTED_STRING(text));
    return duration_ms;
}

/* libcairn would take an empty string, as from an unset shell variable, for the default cluster. */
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
