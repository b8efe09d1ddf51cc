/* The options that every client command takes. */
#ifndef TOOLS_COMMON_OPTIONS_H
#define TOOLS_COMMON_OPTIONS_H

#include <argp.h>

#include "cairn.h"

/* All zeros is the defaults. The strings are borrowed from argv. */
struct client_options {
    struct cairn_options cairn;
    bool json;
};

/* An argp child for --config, --user, --json and the like. In ARGP_KEY_INIT, point its
 * `state->child_inputs` entry at a `struct client_options`. */
extern const struct argp client_argp;

/* Returns 0, or says what is wrong and returns the exit status. */
int options_open_client(const struct client_options *options, struct cairn **client);

/* `given`, or else $CAIRN_CONFIG; NULL if there is neither. */
const char *options_config_path(const char *given);

/* For argp parsers. Each ends the process with a usage error unless `text`, the argument of
 * `option`, is a whole number within the bounds; a size such as "4096" or "10G"; or a positive time
 * such as "2.5" (seconds) or "500ms", which is returned in milliseconds. */
uint64_t options_number(const struct argp_state *state, const char *option, const char *text,
                        uint64_t min, uint64_t max);
uint64_t options_size(const struct argp_state *state, const char *option, const char *text);
uint64_t options_duration_ms(const struct argp_state *state, const char *option, const char *text);

#endif
