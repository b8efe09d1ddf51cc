/* A certificate, as `cairn admin cert` shows it. */
#ifndef TOOLS_CAIRN_CERT_CERTIFICATE_TEXT_H
#define TOOLS_CAIRN_CERT_CERTIFICATE_TEXT_H

#include <jansson.h>

#include "tls/certificate.h"
#include "tools/cairn/cert/authority.h"

json_t *certificate_json(X509 *certificate, const char *path, struct authority *authority);

/* One line, below certificate_print_heading. */
void certificate_print(X509 *certificate, struct authority *authority);
void certificate_print_heading(void);

#endif
