#include "client/hold.h"

int hold_log(struct cairn *client, const char *name, const struct cairn_position *position,
             struct cairn_error *err)
{
    struct cairn_advance_subscription_request advance = {
        .name = name, .position = position, .restart = position == NULL};
    struct cairn_create_subscription_request create = {.name = name, .from = position};

    int rc = cairn_advance_subscription(client, &advance, NULL, err);
    if (rc == CAIRN_EXPIRED || rc == CAIRN_CONDITION_FAILED)
        (void)cairn_drop_subscription(client, &(struct cairn_drop_subscription_request){name}, NULL,
                                      err);
    else if (rc != CAIRN_NOT_FOUND)
        return rc;
    if (cairn_create_subscription(client, &create, NULL, err) != CAIRN_EXPIRED)
        return (int)err->code;
    create.from = NULL;
    return cairn_create_subscription(client, &create, NULL, err);
}
