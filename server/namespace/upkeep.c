#include "server/namespace/upkeep.h"

#include "server/namespace/plan_session.h"
#include "server/namespace/reclaim.h"
#include "server/namespace/sessions.h"

#define ROOT_GROUP "supergroup"

/* A slice takes about half a millisecond, so reclaiming leaves clients most of the loop. */
#define RECLAIM_INODES 400
#define RECLAIM_PAUSE_MS 2
#define RECLAIM_IDLE_MS 200

#define EXPIRY_SESSIONS 100
#define EXPIRY_PAUSE_MS 10
#define EXPIRY_IDLE_MS 10000

static void begin_edit(struct draft *draft, struct host *host)
{
    draft_begin_edit(draft, bytes_of(NULL, 0), host->wall_ms(host));
}

void upkeep_make_root(struct draft *draft, struct host *host, const char *owner)
{
    if (draft->namespace->last_inode_id != 0)
        return;
    begin_edit(draft, host);
    struct access access = {bytes_of_string(owner), bytes_of_string(ROOT_GROUP), 0755};
    struct step root = {.inode = {.id = ROOT_ID,
                                  .type = INODE_DIRECTORY,
                                  .mtime_ms = draft->time_ms,
                                  .atime_ms = draft->time_ms}};
    Edit__Entry entry = draft_entry(draft, &root, 0, &root, &access);
    draft_add_entry(draft, NULL, &entry);
}

/* Returns how long to wait before the next slice. */
static uint64_t reclaim_slice(struct upkeep *upkeep, struct draft *draft, struct host *host)
{
    Edit__Reclaim reclaim = EDIT__RECLAIM__INIT;
    Edit__Change change = EDIT__CHANGE__INIT;

    if (!reclaim_find(store_tip(draft->namespace->store), &upkeep->reclaim_from_id)) {
        bool looked_at_all = upkeep->reclaim_from_id == 0;
        upkeep->reclaim_from_id = 0;
        return looked_at_all ? RECLAIM_IDLE_MS : RECLAIM_PAUSE_MS;
    }
    reclaim.from_id = upkeep->reclaim_from_id;
    reclaim.inodes = RECLAIM_INODES;
    change.kind = EDIT__KIND__RECLAIM;
    change.reclaim = &reclaim;
    begin_edit(draft, host);
    draft_add(draft, &change);
    return RECLAIM_PAUSE_MS;
}

static uint64_t expiry_slice(struct upkeep *upkeep, struct draft *draft, struct host *host)
{
    struct view tip = store_tip(draft->namespace->store);
    struct session session;

    for (int i = 0; i < EXPIRY_SESSIONS && !draft_is_full(draft); i++) {
        if (!session_next(tip, upkeep->last_session, &session)) {
            uuid_clear(upkeep->last_session);
            return EXPIRY_IDLE_MS;
        }
        begin_edit(draft, host);
        if (draft->time_ms >= session.last_used_ms + SESSION_IDLE_MS)
            plan_session_change(draft, EDIT__KIND__CLOSE_SESSION, upkeep->last_session, NULL);
    }
    return EXPIRY_PAUSE_MS;
}

void upkeep_step(struct upkeep *upkeep, struct draft *draft, struct host *host)
{
    uint64_t now_ms = host->now_ms(host);

    if (now_ms >= upkeep->next_reclaim_ms)
        upkeep->next_reclaim_ms = now_ms + reclaim_slice(upkeep, draft, host);
    if (now_ms >= upkeep->next_expiry_ms)
        upkeep->next_expiry_ms = now_ms + expiry_slice(upkeep, draft, host);
}
