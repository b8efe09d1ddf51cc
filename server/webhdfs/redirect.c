#include "server/webhdfs/redirect.h"

#include <ctype.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "base/text.h"
#include "blocks.pb-c.h"
#include "config/address.h"
#include "server/webhdfs/answers.h"
#include "server/webhdfs/courier.h"
#include "server/webhdfs/requests.h"

/* The URL, which must share the room for a request's headers with the URL that came. */
#define MAX_LOCATION_BYTES (32 * KIB)

struct redirect {
    struct exchange *exchange;
    const char *operation;
    char *parameters;
    size_t size;
    FILE *out; /* To `parameters`. */
    struct courier_request choice;
};

/* Only these can mean nothing but themselves, in a URL and in a header. */
static void print_escaped(FILE *out, struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_plain = isalnum(byte) || (byte != '\0' && strchr("/-._~", byte) != NULL);

        fprintf(out, is_plain ? "%c" : "%%%02X", byte);
    }
}

static void pass_text(struct redirect *redirect, const char *name, struct bytes value)
{
    fprintf(redirect->out, "&%s=", name);
    print_escaped(redirect->out, value);
}

/* These check a parameter and pass it on, so that a mistake is found before any data is sent. */

static int64_t pass_number(struct redirect *redirect, const char *name, int64_t min, int64_t max,
                           int64_t fallback)
{
    int64_t number = query_number(&redirect->exchange->query, name, min, max, fallback);

    if (number >= 0)
        fprintf(redirect->out, "&%s=%" PRId64, name, number);
    return number;
}

static void pass_mode(struct redirect *redirect, const char *name)
{
    int mode = query_mode(&redirect->exchange->query, name, -1);

    if (mode >= 0)
        fprintf(redirect->out, "&%s=%o", name, (unsigned)mode);
}

static void pass_boolean(struct redirect *redirect, const char *name, bool fallback)
{
    fprintf(redirect->out, "&%s=%s", name,
            query_boolean(&redirect->exchange->query, name, fallback) ? "true" : "false");
}

static void read_excluded(struct query *query, struct courier_request *choice)
{
    struct bytes rest = query_text(query, "excludedatanodes");

    if (count_items(rest, ',') > COURIER_MAX_EXCLUDED)
        query_refuse(query, "excludedatanodes", rest, "a list of 64 DataNodes at most");
    while (rest.size > 0 && choice->excluded_count < COURIER_MAX_EXCLUDED)
        choice->excluded[choice->excluded_count++] = text_take_field(&rest, ',');
}

/* The DataNode calls the nameservice as any client does, in the name of this user. */
static void begin(struct redirect *redirect, struct exchange *exchange, const char *operation)
{
    const struct hadoop_origin *origin = &exchange->origin;

    *redirect = (struct redirect){exchange, .operation = operation};
    redirect->out = open_memstream(&redirect->parameters, &redirect->size);
    CHECK(redirect->out != NULL);
    if (origin->proxy != NULL)
        pass_text(redirect, "doas", origin->user);
    pass_text(redirect, "user.name",
              origin->proxy != NULL ? bytes_of_string(origin->proxy) : origin->user);
    pass_text(redirect, "namenoderpcaddress",
              bytes_of_string(config_nameservice(exchange->request->config)));
    (void)pass_number(redirect, "buffersize", 1, INT32_MAX, -1);
    read_excluded(&exchange->query, &redirect->choice);
}

/* A DataNode names itself, and that name might be anything. */
static void print_host(FILE *out, const Hadoop__DatanodeId *id)
{
    char *name = must_format("%.*s", PB_TEXT(id->host));
    struct cairn_error err;
    struct address address;
    ProtobufCBinaryData host =
        address_of_host(name, 1, &address, &err) == 0 && name[0] != '[' ? id->host : id->ip;

    fprintf(out, memchr(host.data, ':', host.len) != NULL ? "[%.*s]" : "%.*s", PB_TEXT(host));
    free(name);
}

/* The caller frees it. */
static char *location_of(const struct redirect *redirect, const Hadoop__DatanodeId *id)
{
    const struct exchange *exchange = redirect->exchange;
    bool is_secure = id->https_port != 0 && (exchange->request->is_secure || id->http_port == 0);
    char *url = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&url, &size);

    CHECK(out != NULL);
    fputs(is_secure ? "https://" : "http://", out);
    print_host(out, id);
    fprintf(out, ":%u" WEBHDFS_PREFIX, is_secure ? id->https_port : id->http_port);
    print_escaped(out, exchange->query.path);
    fprintf(out, "?op=%s%s", redirect->operation, redirect->parameters);
    CHECK(fclose(out) == 0);
    return url;
}

static json_t *send_to(struct exchange *exchange, const char *url, bool only_tells)
{
    if (only_tells)
        return json_pack("{ss}", "Location", url);
    if (strlen(url) > MAX_LOCATION_BYTES)
        return exchange_throw(exchange, ILLEGAL_ARGUMENT_EXCEPTION,
                              "the path is too long for a redirect; use noredirect=true");
    exchange->status = MHD_HTTP_TEMPORARY_REDIRECT;
    exchange->location = (const char *)arena_copy(&exchange->arena, bytes_of_string(url)).data;
    return NULL;
}

static json_t *finish(struct redirect *redirect)
{
    struct exchange *exchange = redirect->exchange;
    bool only_tells = query_boolean(&exchange->query, "noredirect", false);
    const Hadoop__DatanodeId *id = exchange_call_own(exchange, &choose_courier, &redirect->choice);
    json_t *json = NULL;

    CHECK(fclose(redirect->out) == 0);
    if (id != NULL) {
        char *url = location_of(redirect, id);
        json = send_to(exchange, url, only_tells);
        free(url);
    }
    free(redirect->parameters);
    return json;
}

/* Aims at the block that has the byte at `offset`, or at the last if that is negative. A file with
 * no bytes, or a directory, is left for any DataNode to deal with. */
static void aim_at(struct redirect *redirect, int64_t offset)
{
    struct exchange *exchange = redirect->exchange;
    const Hadoop__FileStatus *status =
        existing_status(exchange, exchange_call(exchange, "getFileInfo", ask_path(exchange)));
    int64_t length = status != NULL ? (int64_t)status->length : 0;

    if (length == 0)
        return;
    if (offset >= length)
        exchange_throw(exchange, IO_EXCEPTION,
                       "Offset=%" PRId64 " out of the range [0, %" PRId64 ") of %s", offset, length,
                       QUOTED(exchange->query.path));
    const Hadoop__LocationsResponse *found =
        exchange_call(exchange, "getBlockLocations",
                      ask_for_blocks(exchange, offset >= 0 ? offset : length - 1, 1));
    if (found != NULL && found->locations->n_blocks > 0)
        redirect->choice.block = found->locations->blocks[0];
}

json_t *redirect_open(struct exchange *exchange, const void *unused)
{
    struct redirect redirect;

    (void)unused;
    begin(&redirect, exchange, "OPEN");
    (void)pass_number(&redirect, "length", 0, INT64_MAX, -1);
    aim_at(&redirect, pass_number(&redirect, "offset", 0, INT64_MAX, 0));
    return finish(&redirect);
}

static json_t *redirect_to_last_block(struct exchange *exchange, const char *operation)
{
    struct redirect redirect;

    begin(&redirect, exchange, operation);
    aim_at(&redirect, -1);
    return finish(&redirect);
}

json_t *redirect_checksum(struct exchange *exchange, const void *unused)
{
    (void)unused;
    return redirect_to_last_block(exchange, "GETFILECHECKSUM");
}

json_t *redirect_append(struct exchange *exchange, const void *unused)
{
    (void)unused;
    return redirect_to_last_block(exchange, "APPEND");
}

json_t *redirect_create(struct exchange *exchange, const void *unused)
{
    static const char *const flags[] = {"CREATE",
                                        "OVERWRITE",
                                        "APPEND",
                                        "SYNC_BLOCK",
                                        "LAZY_PERSIST",
                                        "NEW_BLOCK",
                                        "NO_LOCAL_WRITE",
                                        "SHOULD_REPLICATE",
                                        "IGNORE_CLIENT_LOCALITY",
                                        "NO_LOCAL_RACK",
                                        NULL};
    struct redirect redirect;

    (void)unused;
    begin(&redirect, exchange, "CREATE");
    (void)pass_number(&redirect, "blocksize", 1, INT64_MAX, -1);
    (void)query_choices(&exchange->query, "createflag", flags);
    pass_text(&redirect, "createflag", query_text(&exchange->query, "createflag"));
    pass_boolean(&redirect, "createparent", true);
    pass_boolean(&redirect, "overwrite", false);
    pass_mode(&redirect, "permission");
    (void)pass_number(&redirect, "replication", 1, INT16_MAX, -1);
    pass_mode(&redirect, "unmaskedpermission");
    redirect.choice.new_path = exchange->query.path;
    return finish(&redirect);
}
