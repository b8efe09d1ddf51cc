#include "tests/server/hadoop_line.h"

#include "config/address.h"

#define MAX_TURNS 20000

static struct network network_of(const char *ip)
{
    struct network network;
    struct cairn_error err;

    assert_ok(network_parse(ip, &network, &err), &err);
    return network;
}

static void ignore_output(struct conversation *conversation)
{
    (void)conversation;
}

struct switchboard *switchboard_open(struct solo *solo)
{
    struct switchboard *board = ARENA_NEW(&solo->trial->arena, struct switchboard);

    solo->config->hadoop.client_networks = (struct network_list){{network_of(CLIENT_IP)}, 1};
    solo->config->hadoop.datanode_networks = (struct network_list){{network_of(DATANODE_IP)}, 1};
    *board = (struct switchboard){
        .gateway = solo->node.gateway, .node = solo->node.node, .on_output = ignore_output};
    return board;
}

struct line *line_open(struct solo *solo, struct switchboard *board, const char *ip,
                       const char *user, const char *proxy)
{
    struct line *line = ARENA_NEW(&solo->trial->arena, struct line);
    struct in6_addr address;

    *line = (struct line){.solo = solo};
    memcpy(&address, network_of(ip).address, sizeof address);
    hadoop_client_init(&line->client, user, proxy);
    conversation_begin(&line->conversation, board, &address, trial_format(solo->trial, "%s:1", ip));
    return line;
}

void line_close(struct line *line)
{
    conversation_end(&line->conversation);
    hadoop_client_close(&line->client);
}

void line_turn(struct line *line)
{
    struct conversation *conversation = &line->conversation;
    struct buffer *output = &line->client.output;
    struct bytes rest = buffer_bytes(output);

    for (;;) {
        while (conversation_step(conversation))
            continue;
        if (rest.size == 0 || !conversation_wants_input(conversation))
            break;
        size_t size = 1 + roll(line->solo->trial, MIN(rest.size, MODEST_FRAME_BYTES));
        conversation_receive(conversation, bytes_of(rest.data, size));
        rest = bytes_after(rest, size);
    }
    if (rest.size > 0)
        memmove(output->data, rest.data, rest.size);
    output->size = rest.size;
    solo_idle(line->solo, 1);
    if (line->stops_reading)
        return;
    buffer_append(&line->client.input, buffer_bytes(&conversation->output));
    conversation_note_sent(conversation, conversation->output.size);
    conversation->output.size = 0;
}

bool line_has_reply(const struct line *line)
{
    return line->client.taken < line->client.input.size;
}

struct hadoop_reply line_take(struct line *line)
{
    struct cairn_error *err = &line->solo->trial->err;
    struct hadoop_reply reply;

    for (int turns = 0; !line_has_reply(line); turns++) {
        assert_true(turns < MAX_TURNS);
        line_turn(line);
    }
    assert_ok(hadoop_client_take(&line->client, &reply, err), err);
    return reply;
}
