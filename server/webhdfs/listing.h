/* Directories, a page at a time. */
#ifndef SERVER_WEBHDFS_LISTING_H
#define SERVER_WEBHDFS_LISTING_H

#include "server/webhdfs/exchange.h"

/* These have the form that operations.h wants. The first writes a page, and sets `has_more`. */
json_t *show_listing(struct exchange *exchange, const void *unused);
json_t *show_page(struct exchange *exchange, const void *response);

void listing_continue(struct exchange *exchange);

#endif
