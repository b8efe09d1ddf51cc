#ifndef SERVER_SERVICE_TRANSACTION_H
#define SERVER_SERVICE_TRANSACTION_H

#include "server/operations/call.h"

/* Runs each step's own handler within one edit, and takes all of it back if one fails. */
int plan_transaction(struct call *call);

/* If `rc` is an error in a transaction, adds the step that it has come to. Returns `rc`. */
int transaction_name_step(struct call *call, int rc);

#endif
