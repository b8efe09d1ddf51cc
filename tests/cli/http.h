/* Shell functions that call the HTTP port of `cairn dev`'s node N. Put HTTP before a command line.
 *
 *   get N PATH [CURL_OPTION...]      prints the body
 *   status N PATH [CURL_OPTION...]   prints the status and a space, and leaves the body in `body`
 *   say N PATH [CURL_OPTION...]      prints both
 *   await N PATH PATTERN [CURL_OPTION...]
 *
 * They use HTTPS if $scheme says so. */
#ifndef TESTS_CLI_HTTP_H
#define TESTS_CLI_HTTP_H

#include "tests/cli/shell.h"

#define HTTP                                                                      \
    "get() { curl --disable --silent --noproxy '*' --max-time 30 \"${@:3}\" \\\n" \
    "    \"${scheme:-http}://127.0.0.1:$((PORT + 10 * $1 - 8))$2\"; }\n"          \
    "status() { get \"$@\" --output body --write-out '%{http_code} '; }\n"        \
    "say() { status \"$@\"; cat body; }\n"                                        \
    "await() { until get $1 $2 \"${@:4}\" | grep \"$3\" > /dev/null; do\n"        \
    "    ((SECONDS < 60)) || { echo \"$2 never said $3\"; exit 1; }; sleep 0.01; done; }\n"

#endif
