/* The handlers of the namespace's operations. cairn.proto says what each one does. */
#ifndef SERVER_NAMESPACE_HANDLERS_H
#define SERVER_NAMESPACE_HANDLERS_H

#include "server/namespace/call.h"

/* read.c */
int read_stat(struct call *call);
int read_list(struct call *call);
int read_usage(struct call *call);

/* plan_create.c */
int plan_mkdir(struct call *call);
int plan_create(struct call *call);
int plan_symlink(struct call *call);

/* plan_change.c */
int plan_rename(struct call *call);
int plan_delete(struct call *call);
int plan_set_attributes(struct call *call);

/* plan_session.c */
int plan_open_session(struct call *call);
int plan_close_session(struct call *call);

#endif
