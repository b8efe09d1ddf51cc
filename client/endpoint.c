#include "client/endpoint.h"

#include "base/text.h"
#include "config/address.h"

int endpoint_parse(struct endpoint *endpoint, struct bytes text, struct cairn_error *err)
{
    struct address parsed;

    if (text.size >= sizeof endpoint->text || !text_is_valid(text))
        return error_set(err, CAIRN_INVALID_ARGUMENT, "%s is not HOST:PORT", QUOTED(text));
    *bytes_copy(endpoint->text, text) = '\0';
    return address_parse(endpoint->text, &parsed, err);
}

int endpoint_list_add(struct endpoint_list *list, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].text, endpoint->text) == 0)
            return (int)i;
    if (list->count == MAX_ENDPOINTS)
        return NO_NODE;
    list->items[list->count] = *endpoint;
    list->version++;
    return (int)list->count++;
}
