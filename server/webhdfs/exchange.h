/* What an operation does with its exchange. After a failure, one of the query's too, the functions
 * that call or reply do nothing, so an operation need check only for what it goes on to read. */
#ifndef SERVER_WEBHDFS_EXCHANGE_H
#define SERVER_WEBHDFS_EXCHANGE_H

#include <jansson.h>

#include "server/hadoop/exceptions.h"
#include "server/webhdfs/webhdfs.h"

/* Empty messages, in the exchange's arena: as in NEW_MESSAGE(exchange, path_request). */
#define NEW_MESSAGE(exchange, stem) message_new(&hadoop__##stem##__descriptor, &(exchange)->arena)

/* Has a mistake been found? One in the query becomes the answer here. */
bool exchange_has_failed(struct exchange *exchange);

/* Both return the response, or NULL if the exchange has failed. */
const void *exchange_call(struct exchange *exchange, const char *method, const void *request);
const void *exchange_call_own(struct exchange *exchange, const struct hadoop_method *method,
                              const void *request);

/* Answers with a RemoteException, and returns NULL. Pass users' text through QUOTED. */
void *exchange_throw(struct exchange *exchange, const char *exception, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The same, for a path that does not exist. */
void *exchange_throw_missing(struct exchange *exchange);

/* Takes `json`, which may be NULL, and appends it to the body. */
void exchange_write(struct exchange *exchange, json_t *json);

/* For what surrounds a list that is written a piece at a time. */
void exchange_write_text(struct exchange *exchange, const char *text);

#endif
