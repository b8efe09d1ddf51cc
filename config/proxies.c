#include "config/proxies.h"

#include "base/text.h"

static bool has_star(struct bytes name)
{
    return memchr(name.data, '*', name.size) != NULL;
}

static int add_rule(struct proxy_list *list, struct bytes rule, struct cairn_error *err)
{
    struct bytes rest = rule;
    struct bytes proxy = text_take_field(&rest, ':');
    struct bytes whom = text_trim(rest);

    if (proxy.size == 0 || whom.size == 0 || bytes_equal(whom, bytes_of_string("@")) ||
        memchr(whom.data, ':', whom.size) != NULL)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s is not PROXY:USER, PROXY:@GROUP or PROXY:*; put commas between rules",
                         QUOTED(rule));
    if (has_star(proxy) || proxy.data[0] == '@' || (has_star(whom) && whom.size > 1))
        return error_set(
            err, CAIRN_INVALID_ARGUMENT,
            "in %s, a proxy must be one user, and * can only stand alone for all users",
            QUOTED(rule));
    if (list->size + proxy.size + whom.size + 2 > sizeof list->packed)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the list is longer than %d bytes; use groups", PROXY_LIST_SIZE);
    for (int side = 0; side < 2; side++) {
        struct bytes name = side == 0 ? proxy : whom;
        *bytes_copy(list->packed + list->size, name) = '\0';
        list->size += name.size + 1;
    }
    return 0;
}

int proxy_list_parse(struct proxy_list *list, const char *text, struct cairn_error *err)
{
    list->size = 0;
    for (struct bytes rest = bytes_of_string(text); rest.size > 0;) {
        struct bytes rule = text_take_field(&rest, ',');
        if (rule.size > 0)
            TRY(add_rule(list, rule, err));
    }
    return 0;
}

bool proxy_list_next(const struct proxy_list *list, size_t *offset, struct proxy_rule *rule)
{
    if (*offset == list->size)
        return false;
    struct bytes proxy = bytes_of_string(list->packed + *offset);
    struct bytes whom = bytes_of_string(list->packed + *offset + proxy.size + 1);

    *offset += proxy.size + whom.size + 2;
    if (whom.data[0] == '@')
        *rule = (struct proxy_rule){proxy, PROXY_FOR_GROUP, bytes_after(whom, 1)};
    else
        *rule =
            (struct proxy_rule){proxy, has_star(whom) ? PROXY_FOR_ANYONE : PROXY_FOR_USER, whom};
    return true;
}
