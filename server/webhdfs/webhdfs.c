#include "server/webhdfs/webhdfs.h"

#include <microhttpd.h>

#include "base/text.h"
#include "server/webhdfs/guard.h"
#include "server/webhdfs/listing.h"
#include "server/webhdfs/operations.h"

/* It ends with a NUL. */
static struct bytes read_user(struct query *query, const char *name, struct bytes fallback)
{
    struct bytes user = query_text(query, name);

    if (!text_is_valid(user) || user.size >= PRINCIPAL_SIZE)
        query_refuse(query, name, user, "a name in UTF-8, of 255 bytes at most");
    if (user.size == 0)
        return fallback;
    char *short_name = (char *)arena_copy(query->arena, user).data;
    hadoop_shorten_name(short_name);
    return bytes_of_string(short_name);
}

static void identify(struct exchange *exchange)
{
    const struct web_request *request = exchange->request;
    struct query *query = &exchange->query;
    struct bytes caller =
        read_user(query, "user.name", bytes_of_string(request->config->anonymous_user));
    struct bytes user = read_user(query, "doas", caller);

    exchange->origin = (struct hadoop_origin){
        .user = user,
        .proxy = bytes_equal(user, caller) ? NULL : (const char *)caller.data,
        .address = request->address,
        .ip = request->ip};
    /* To ignore a token would be to act as the anonymous user. */
    if (query_text(query, "delegation").size > 0)
        exchange_throw(exchange, ACCESS_CONTROL_EXCEPTION,
                       "Cairn offers neither Kerberos nor delegation tokens; use simple "
                       "authentication, and give your name as user.name");
}

static const struct web_operation *find_operation(struct exchange *exchange)
{
    struct bytes name = query_required(&exchange->query, "op");

    for (const struct web_operation *row = web_operations; row->name != NULL; row++) {
        if (!word_is(name, row->name))
            continue;
        if (strcmp(row->verb, exchange->request->verb) == 0)
            return row;
        return exchange_throw(exchange, ILLEGAL_ARGUMENT_EXCEPTION, "op=%s needs %s, not %s",
                              row->name, row->verb, QUOTED_STRING(exchange->request->verb));
    }
    return exchange_throw(exchange, ILLEGAL_ARGUMENT_EXCEPTION, "WebHDFS has no op %s",
                          QUOTED(name));
}

static void run(struct exchange *exchange, const struct web_operation *operation)
{
    const void *response = NULL;

    if (operation->method != NULL)
        response = exchange_call(exchange, operation->method, operation->ask(exchange));
    if (!exchange_has_failed(exchange) && operation->show != NULL)
        exchange_write(exchange, operation->show(exchange, response));
}

void webhdfs_answer(struct exchange *exchange, const struct web_request *request)
{
    struct cairn_error err;

    exchange->request = request;
    exchange->status = MHD_HTTP_OK;
    if (guard_check(request, &err) != 0) {
        webhdfs_refuse(exchange, &err);
        return;
    }
    /* This is how Java's client learns that it need not authenticate. */
    if (strcmp(request->verb, MHD_HTTP_METHOD_OPTIONS) == 0)
        return;
    query_parse(&exchange->query, request->target, &exchange->arena);
    identify(exchange);
    const struct web_operation *operation = find_operation(exchange);
    if (operation != NULL)
        run(exchange, operation);
    arena_free(&exchange->responses); /* The client may take its time over the body. */
}

void webhdfs_refuse(struct exchange *exchange, const struct cairn_error *err)
{
    exchange_throw(exchange,
                   err->code == CAIRN_DENIED ? ACCESS_CONTROL_EXCEPTION : RETRIABLE_EXCEPTION, "%s",
                   err->message);
}

bool webhdfs_continue(struct exchange *exchange)
{
    CHECK(exchange->has_more);
    exchange->body.size = 0;
    listing_continue(exchange);
    return !exchange->has_failed;
}

void webhdfs_free(struct exchange *exchange)
{
    buffer_free(&exchange->body);
    buffer_free(&exchange->last_entry);
    arena_free(&exchange->responses);
    arena_free(&exchange->arena);
}
