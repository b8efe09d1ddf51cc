/* Bits flipped at random in the structure of store.mdb, which LMDB trusts. CAIRN_TEST_SCALE
 * multiplies their number. */
#include <inttypes.h>

#include "tests/faults/blows.h"
#include "tests/faults/harm.h"
#include "tests/faults/stock.h"

#define FLIPS 40
#define MOST_EXTRA_FLIPS 200

/* Version 1 of LMDB's file format. */
#define META_PAGES 2
#define META_BYTES 152
#define HEADER_BYTES 16
#define KIND_OFFSET 10
#define FREE_START_OFFSET 12
#define FREE_END_OFFSET 14
#define BRANCH_PAGE 1

/* Draws a byte of the store. */
typedef size_t aim_fn(struct ordeal *ordeal, const struct buffer *store);

static size_t page_field(const struct buffer *store, size_t page, size_t offset)
{
    const uint8_t *field = store->data + page + offset;

    return field[0] | (size_t)field[1] << 8;
}

static size_t draw_page(struct ordeal *ordeal, const struct buffer *store)
{
    return (META_PAGES + ordeal_draw(ordeal, store->size / PAGE_BYTES - META_PAGES)) * PAGE_BYTES;
}

static size_t in_meta_page(struct ordeal *ordeal, const struct buffer *store)
{
    size_t page = ordeal_draw(ordeal, META_PAGES) * PAGE_BYTES;

    (void)store;
    return page + ordeal_draw(ordeal, META_BYTES);
}

static size_t in_page_header(struct ordeal *ordeal, const struct buffer *store)
{
    size_t page = draw_page(ordeal, store);

    return page + ordeal_draw(ordeal, HEADER_BYTES);
}

/* In its header, in the offsets of its nodes, or in the nodes: each as often. */
static size_t in_branch_page(struct ordeal *ordeal, const struct buffer *store)
{
    size_t page = draw_page(ordeal, store);

    while (page_field(store, page, KIND_OFFSET) != BRANCH_PAGE)
        page = draw_page(ordeal, store);
    /* An earlier flip may have done no harm, and still be there. */
    size_t offsets_end = MIN(page_field(store, page, FREE_START_OFFSET), PAGE_BYTES - 1);
    size_t nodes_start = MIN(page_field(store, page, FREE_END_OFFSET), PAGE_BYTES - 1);

    switch (ordeal_draw(ordeal, 3)) {
    case 0:
        return page + ordeal_draw(ordeal, HEADER_BYTES);
    case 1:
        return page + ordeal_draw(ordeal, MAX(offsets_end, HEADER_BYTES));
    default:
        return page + nodes_start + ordeal_draw(ordeal, PAGE_BYTES - nodes_start);
    }
}

static void flip_a_bit(struct ordeal *ordeal, struct node *node, aim_fn *aim)
{
    bool while_running = ordeal_draw(ordeal, 2) == 0;
    unsigned bit = (unsigned)ordeal_draw(ordeal, 8);
    struct victim store;

    victim_seize(&store, node, "store.mdb", NULL);
    if (!while_running)
        kill_server(node);
    size_t offset = aim(ordeal, &store.contents);
    process_note(&node->server, "%s: flipping bit %u of byte %zu of page %zu",
                 while_running ? "running" : "stopped", bit, offset % PAGE_BYTES,
                 offset / PAGE_BYTES);
    victim_flip(&store, offset, bit);
    victim_free(&store);
    revive_all(&ordeal->cluster);
}

/* The node is alone, so every answer is its own, and so must every repair be. */
static void run_campaign(struct ordeal *ordeal, aim_fn *aim)
{
    uint64_t goal = FLIPS * test_scale();
    uint64_t flips = 0;
    uint64_t repairs = 0;
    struct node *node = ordeal_start(ordeal, 1);

    stock_create(&ordeal->cluster);
    /* Many flips do no harm, and a campaign of only those would show nothing. */
    for (; flips < goal || repairs == 0; flips++) {
        assert_true(flips < goal + MOST_EXTRA_FLIPS);
        flip_a_bit(ordeal, node, aim);
        stock_check(node);
        ordeal_await_service(ordeal);
        assert_true(await_repair(node));
        repairs += take_evidence(node);
    }
    print_message("%" PRIu64 " flips, %" PRIu64 " repairs\n", flips, repairs);
}

static void flips_in_page_headers_are_harmless_or_repaired(struct ordeal *ordeal)
{
    run_campaign(ordeal, in_page_header);
}

static void flips_in_branch_pages_are_harmless_or_repaired(struct ordeal *ordeal)
{
    run_campaign(ordeal, in_branch_page);
}

static void flips_in_meta_pages_are_harmless_or_repaired(struct ordeal *ordeal)
{
    run_campaign(ordeal, in_meta_page);
}

/* No scrub is asked for until the reads have met the damage. */
static void altered_bytes_of_a_value_are_never_served(struct ordeal *ordeal)
{
    struct node *active = ordeal_start(ordeal, 3);
    struct victim store;

    stock_create(&ordeal->cluster);
    victim_seize(&store, active, "store.mdb", STOCK_NEEDLE);
    victim_harm(&store, HARM_FLIP, STOCK_NEEDLE);
    victim_free(&store);
    revive_all(&ordeal->cluster);
    stock_check(active);
    assert_true(await_repair(active));
    assert_true(take_evidence(active));
    stock_check(active);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ORDEAL_TEST(altered_bytes_of_a_value_are_never_served),
        ORDEAL_TEST(flips_in_page_headers_are_harmless_or_repaired),
        ORDEAL_TEST(flips_in_branch_pages_are_harmless_or_repaired),
        ORDEAL_TEST(flips_in_meta_pages_are_harmless_or_repaired),
    };

    ordeal_prepare();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
