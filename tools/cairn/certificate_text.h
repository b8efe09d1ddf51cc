/* A certificate, as `cairn admin cert` shows it. */
#ifndef TOOLS_CAIRN_CERTIFICATE_TEXT_H
#define TOOLS_CAIRN_CERTIFICATE_TEXT_H

#include <jansson.h>

#include "tls/certificate.h"
#include "tls/denials.h"

json_t *certificate_json(X509 *certificate, const char *path, const struct denials *denials);

/* One line, below certificate_print_heading. */
void certificate_print(X509 *certificate, const struct denials *denials);
void certificate_print_heading(void);

#endif
