#include "server/service/tenants.h"

#include <stdlib.h>
#include <utlist.h>

struct tenant *tenant_retain(struct tenant *tenant)
{
    tenant->references++;
    return tenant;
}

struct tenant *tenants_find(struct tenants *tenants, struct bytes name)
{
    struct tenant *tenant;

    HASH_FIND(hh, tenants->by_name, name.data, name.size, tenant);
    if (tenant == NULL) {
        tenant = must_calloc(1, sizeof *tenant + name.size);
        bytes_copy(tenant->name_bytes, name);
        tenant->name = bytes_of(tenant->name_bytes, name.size);
        HASH_ADD(hh, tenants->by_name, name_bytes, name.size, tenant);
    }
    return tenant_retain(tenant);
}

void tenants_release(struct tenants *tenants, struct tenant *tenant)
{
    if (--tenant->references > 0)
        return;
    CHECK(tenant != tenants->runnable && tenant->runnable == NULL && tenant->connections == 0 &&
          tenant->bytes == 0 && tenant->pins == 0 && tenant->uncommitted_cost == 0);
    HASH_DELETE(hh, tenants->by_name, tenant);
    free(tenant);
}

static int goes_after(const struct tenant *listed, const struct tenant *added)
{
    return listed->clock > added->clock ? 1 : -1;
}

static void line_up(struct tenants *tenants, struct tenant *tenant)
{
    tenant->clock = MAX(tenant->clock, tenants->clock);
    DL_INSERT_INORDER(tenants->runnable, tenant, goes_after);
}

void tenants_enqueue(struct tenants *tenants, struct caller *caller)
{
    struct tenant *tenant = caller->queue->tenant;

    DL_APPEND2(tenant->runnable, caller, prev_runnable, next_runnable);
    if (tenant->runnable_count++ == 0)
        line_up(tenants, tenant);
}

void tenants_dequeue(struct tenants *tenants, struct caller *caller)
{
    struct tenant *tenant = caller->queue->tenant;

    DL_DELETE2(tenant->runnable, caller, prev_runnable, next_runnable);
    if (--tenant->runnable_count == 0)
        DL_DELETE(tenants->runnable, tenant);
}

void tenants_charge(struct tenants *tenants, struct tenant *tenant, size_t cost)
{
    tenant->clock += cost;
    if (tenant->runnable == NULL)
        return;
    DL_DELETE(tenants->runnable, tenant);
    line_up(tenants, tenant);
}

bool tenants_have_several(const struct tenants *tenants)
{
    const struct tenant *first = tenants->runnable;

    return first != NULL && (first->runnable_count > 1 || first->next != NULL);
}

/* Once all of its callers have had to wait, a tenant is set aside until the slice ends. */
static void charge(struct tenants *tenants, struct tenant *tenant, size_t cost,
                   struct tenant **stuck)
{
    if (tenant->slice != tenants->slice)
        tenant->stuck_count = 0;
    tenant->slice = tenants->slice;
    tenant->stuck_count = cost == 0 ? tenant->stuck_count + 1 : 0;
    tenant->clock += cost;
    if (tenant->runnable == NULL)
        return;
    DL_DELETE(tenants->runnable, tenant);
    if (tenant->stuck_count >= tenant->runnable_count)
        DL_APPEND(*stuck, tenant);
    else
        line_up(tenants, tenant);
}

bool tenants_run(struct tenants *tenants, size_t budget, struct service *service,
                 size_t (*take_turn)(struct service *service, struct caller *caller))
{
    struct tenant *stuck = NULL;
    struct tenant *tenant;
    struct tenant *next;

    tenants->slice++;
    for (size_t spent = 0; tenants->runnable != NULL && spent < budget;) {
        tenant = tenant_retain(tenants->runnable);
        tenants->clock = tenant->clock;
        size_t cost = take_turn(service, tenant->runnable);
        charge(tenants, tenant, cost, &stuck);
        tenants_release(tenants, tenant);
        spent += cost;
    }
    bool has_more = tenants->runnable != NULL;
    DL_FOREACH_SAFE (stuck, tenant, next) {
        has_more |= tenant->stuck_count < tenant->runnable_count;
        line_up(tenants, tenant);
    }
    return has_more;
}
