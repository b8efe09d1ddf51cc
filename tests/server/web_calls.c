#include "tests/server/web_calls.h"

#include <strings.h>

#include "base/text.h"
#include "config/address.h"
#include "server/datanodes/registry.h"

static const char *find_header(const struct web_request *request, const char *name)
{
    const struct web_client *client = CONTAINER_OF(request, struct web_client, request);

    for (struct bytes rest = bytes_of_string(client->headers); rest.size > 0;) {
        struct bytes line = text_take_item(&rest, '\n');
        if (word_is(text_take_item(&line, ':'), name))
            return (const char *)arena_copy(&client->solo->trial->arena, text_trim(line)).data;
    }
    return NULL;
}

static int run_relay(const struct web_request *request, struct relay *relay,
                     struct cairn_error *err)
{
    struct solo *solo = CONTAINER_OF(request, struct web_client, request)->solo;

    (void)err;
    for (int ms = 0; !relay_step(relay, solo->node.gateway, false); ms++) {
        assert_true(ms < RELAY_PATIENCE_MS);
        solo_idle(solo, 1);
    }
    return 0;
}

struct web_client *web_open(struct trial *trial)
{
    struct web_client *client = ARENA_NEW(&trial->arena, struct web_client);
    struct solo *solo = solo_open(trial, &store_default_limits);
    struct network_list *networks = &solo->config->hadoop.client_networks;

    networks->count = 1;
    assert_ok(network_parse("127.0.0.0/8", networks->networks, &trial->err), &trial->err);
    *client = (struct web_client){{.config = solo->config,
                                   .address = "127.0.0.1:1",
                                   .ip = ip_from_v4((struct in_addr){htonl(INADDR_LOOPBACK)}),
                                   .header = find_header,
                                   .run = run_relay},
                                  solo,
                                  .headers = ""};
    return client;
}

void web_add_datanode(struct web_client *client, const char *host, uint16_t data_port,
                      uint16_t https_port)
{
    struct node *node = client->solo->node.node;
    struct cairn_error *err = &client->solo->trial->err;
    struct datanodes_turn turn = node_datanodes_turn(node);
    struct datanode_address address = {.ip = "127.0.0.1",
                                       .data_port = data_port,
                                       .info_port = 9864,
                                       .secure_info_port = https_port};
    struct volume_news volume = {bytes_of_string(host), MEDIUM_DISK,
                                 .capacity = {.total_bytes = 1ULL << 40, .free_bytes = 1ULL << 40}};
    struct datanode *datanode;

    snprintf(address.uuid, sizeof address.uuid, "%u", data_port);
    snprintf(address.host_name, sizeof address.host_name, "%s", host);
    assert_ok(registry_enrol(node->datanodes, &address, "3.4.1", &datanode, err), err);
    assert_ok(registry_heartbeat(node->datanodes, &turn, datanode,
                                 &(struct heartbeat){&volume, .volume_count = 1}, err),
              err);
}

void web_begin(struct web_client *client, const char *line, struct exchange *exchange)
{
    struct trial *trial = client->solo->trial;
    int verb_size = (int)strcspn(line, " ");

    client->request.verb = trial_format(trial, "%.*s", verb_size, line);
    client->request.target = trial_format(trial, WEBHDFS_PREFIX "%s", line + verb_size + 1);
    assert_true(query_is_webhdfs(client->request.target));
    *exchange = (struct exchange){0};
    webhdfs_answer(exchange, &client->request);
}

static void check_form(const struct web_answer *answer)
{
    json_t *json = json_loads(answer->body, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    const char *message;

    for (const char *at = answer->body; *at != '\0'; at++)
        assert_true(*at == '\n' || (*at >= ' ' && (unsigned char)*at < 0x80));
    for (const char *at = answer->location; *at != '\0'; at++)
        assert_in_range(*at, '!', '~');
    assert_int_equal(answer->status == 307, answer->location[0] != '\0');
    if (json == NULL)
        assert_string_equal(answer->body, "");
    assert_int_equal(answer->status >= 400,
                     json_unpack(json, "{s{ss}}", "RemoteException", "message", &message) == 0);
    json_decref(json);
}

struct web_answer web_call(struct web_client *client, const char *line)
{
    struct trial *trial = client->solo->trial;
    struct web_answer answer = {0};
    struct buffer body = {0};
    struct exchange exchange;

    web_begin(client, line, &exchange);
    for (;;) {
        answer.parts++;
        answer.largest_part_bytes = MAX(answer.largest_part_bytes, exchange.body.size);
        buffer_append(&body, buffer_bytes(&exchange.body));
        if (!exchange.has_more)
            break;
        assert_true(webhdfs_continue(&exchange));
    }
    answer.status = exchange.status;
    answer.location = trial_format(trial, "%s", exchange.location != NULL ? exchange.location : "");
    answer.body = (const char *)arena_copy(&trial->arena, buffer_bytes(&body)).data;
    assert_int_equal(strlen(answer.body), body.size);
    buffer_free(&body);
    webhdfs_free(&exchange);
    check_form(&answer);
    return answer;
}
