#include "server/webhdfs/listing.h"

#include "files.pb-c.h"
#include "server/webhdfs/answers.h"

/* Of a GetListingResponse, which may be NULL. Throws if there is none. */
static const Hadoop__Listing *existing_page(struct exchange *exchange, const void *response)
{
    const Hadoop__GetListingResponse *found = response;

    if (found != NULL && found->listing != NULL)
        return found->listing;
    return exchange_throw_missing(exchange);
}

static void write_entries(struct exchange *exchange, const Hadoop__Listing *page, bool is_first)
{
    for (size_t i = 0; i < page->n_entries; i++) {
        exchange_write_text(exchange, is_first && i == 0 ? "\n" : ",\n");
        exchange_write(exchange, status_json(page->entries[i]));
    }
}

/* Nothing is kept from one page to the next but a name, and nothing on the node. */
void listing_continue(struct exchange *exchange)
{
    Hadoop__GetListingRequest request = HADOOP__GET_LISTING_REQUEST__INIT;
    struct buffer *last = &exchange->last_entry;

    request.path = to_pb(exchange->query.path);
    request.start_after = to_pb(buffer_bytes(last));
    arena_reset(&exchange->responses);
    const Hadoop__Listing *page =
        existing_page(exchange, exchange_call(exchange, "getListing", &request));
    exchange->has_more = page != NULL && page->n_entries > 0 && page->remaining > 0;
    if (page == NULL)
        return;
    write_entries(exchange, page, last->size == 0);
    last->size = 0;
    if (exchange->has_more)
        buffer_append(last, from_pb(page->entries[page->n_entries - 1]->name));
    else
        exchange_write_text(exchange, "\n]}}\n");
}

json_t *show_listing(struct exchange *exchange, const void *unused)
{
    (void)unused;
    exchange_write_text(exchange, "{\"FileStatuses\":{\"FileStatus\":[");
    listing_continue(exchange);
    return NULL;
}

json_t *show_page(struct exchange *exchange, const void *response)
{
    const Hadoop__Listing *page = existing_page(exchange, response);

    if (page == NULL)
        return NULL;
    exchange_write_text(
        exchange, "{\"DirectoryListing\":{\"partialListing\":{\"FileStatuses\":{\"FileStatus\":[");
    write_entries(exchange, page, true);
    exchange_write_text(exchange, "]}},\"remainingEntries\":");
    exchange_write(exchange, json_integer(page->remaining));
    exchange_write_text(exchange, "}}");
    return NULL;
}
