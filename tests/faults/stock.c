#include "tests/faults/stock.h"

#include <stdlib.h>

#include "tests/cluster/calls.h"
#include "tests/faults/harm.h"

#define FILE_COUNT 4000
#define DIRECTORY "/stock"

struct item {
    char path[96];
    char content[32];
    uint64_t length;
    bool is_right;
    enum cairn_code code;
};

static struct item *describe_items(void)
{
    struct item *items = must_calloc(FILE_COUNT, sizeof *items);

    for (unsigned i = 0; i < FILE_COUNT; i++) {
        (void)snprintf(items[i].path, sizeof items[i].path, DIRECTORY "/%064u", i);
        (void)snprintf(items[i].content, sizeof items[i].content, "stock://%u/", i);
        items[i].length = 7919 * (uint64_t)i;
    }
    return items;
}

static bool matches(const struct item *item, const struct cairn_inode *inode)
{
    return inode->type == CAIRN_FILE && inode->length == item->length &&
           strcmp(inode->content, item->content) == 0;
}

static void on_created(void *context, const struct cairn_error *err,
                       const struct cairn_written *written)
{
    struct item *item = context;

    item->code = err != NULL ? err->code : CAIRN_OK;
    item->is_right = written != NULL;
}

static void on_found(void *context, const struct cairn_error *err, const struct cairn_inode *inode)
{
    struct item *item = context;

    item->code = err != NULL ? err->code : CAIRN_OK;
    item->is_right = inode != NULL && matches(item, inode);
}

static void await_right_answers(struct cairn *client, const struct item *items)
{
    cairn_drain(client);
    for (const struct item *item = items; item < items + FILE_COUNT; item++)
        if (!item->is_right)
            fail_msg("a wrong answer for %s, with the code %s", item->path,
                     cairn_code_name(item->code));
}

void stock_create(struct cluster *cluster)
{
    struct item *items = describe_items();

    for (struct item *item = items; item < items + FILE_COUNT; item++)
        cairn_create_async(cluster->client,
                           &(struct cairn_create_request){item->path, .parents = true,
                                                          .length = item->length,
                                                          .content = item->content},
                           item, on_created);
    await_right_answers(cluster->client, items);
    FOR_EACH_NODE (node, cluster) {
        if (node->server.pid == 0)
            continue;
        node_checkpoint(node);
        AWAIT(node_file_holds(node, "store.mdb", items[FILE_COUNT - 1].content));
    }
    free(items);
}

static void check_listing(struct cairn *client, const struct item *items)
{
    const struct item *item = items;

    for (bool more = true; more;) {
        struct cairn_listing *page = NULL;

        must_call(client, list, &page, DIRECTORY,
                  .start_after = item > items ? basename(item[-1].path) : NULL);
        assert_in_range(page->count, 0, items + FILE_COUNT - item);
        for (size_t i = 0; i < page->count; i++, item++) {
            assert_string_equal(page->entries[i].name, basename(item->path));
            assert_true(matches(item, &page->entries[i]));
        }
        more = page->more;
        cairn_free(page);
    }
    assert_int_equal(item - items, FILE_COUNT);
}

void stock_check(const struct node *node)
{
    const struct cairn_options options = {.config = node->cluster->config,
                                          .timeout_ms = PATIENCE_MS,
                                          .read_from = node->client_port.address};
    struct item *items = describe_items();
    struct cairn *client = NULL;
    struct cairn_error err;

    assert_ok(cairn_open(&options, &client, &err), &err);
    for (struct item *item = items; item < items + FILE_COUNT; item++)
        cairn_stat_async(client, &(struct cairn_stat_request){.path = item->path}, item, on_found);
    await_right_answers(client, items);
    check_listing(client, items);
    cairn_close(client);
    free(items);
}
