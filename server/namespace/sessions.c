#include "server/namespace/sessions.h"

#include "proto/message.h"
#include "server/namespace/key.h"
#include "server/namespace/tables.h"

static struct bytes session_key(const uuid_t id)
{
    return bytes_of(id, sizeof(uuid_t));
}

static struct bytes replies_key(struct key *space, const uuid_t id, uint64_t sequence)
{
    uint8_t *end = put_id(bytes_copy(space->data, session_key(id)), sequence);

    return bytes_of(space->data, (size_t)(end - space->data));
}

static struct session decode_session(struct bytes value)
{
    struct reader reader = reader_of(value);
    struct session session;

    session.last_sequence = take_varint(&reader);
    session.acknowledged = take_varint(&reader);
    session.last_used_ms = take_varint(&reader);
    session.owner_size = MIN(reader.rest.size, sizeof session.owner);
    bytes_copy(session.owner, bytes_of(reader.rest.data, session.owner_size));
    return session;
}

static void put_session(struct store *store, const uuid_t id, struct session session)
{
    uint8_t value[3 * VARINT_MAX_SIZE + sizeof session.owner];
    uint8_t *end = put_varint(value, session.last_sequence);

    end = put_varint(end, session.acknowledged);
    end = put_varint(end, session.last_used_ms);
    end = bytes_copy(end, session_owner(&session));
    store_put(store, TABLE_SESSIONS, session_key(id), bytes_of(value, (size_t)(end - value)));
}

bool session_get(struct view view, const uuid_t id, struct session *session)
{
    struct row row;

    if (!view_get(view, TABLE_SESSIONS, session_key(id), &row))
        return false;
    *session = decode_session(row.value);
    return true;
}

bool session_next(struct view view, uuid_t id, struct session *session)
{
    struct key above;
    struct scan scan;
    struct row row;

    scan_open(&scan, view, TABLE_SESSIONS, replies_key(&above, id, 0));
    bool found = scan_next(&scan, &row) && row.key.size == sizeof(uuid_t);
    scan_close(&scan);
    if (found) {
        uuid_copy(id, row.key.data);
        *session = decode_session(row.value);
    }
    return found;
}

bool session_get_reply(struct view view, const uuid_t id, uint64_t sequence, struct bytes *reply)
{
    struct key key;
    struct scan scan;
    struct row row;

    scan_open(&scan, view, TABLE_REPLIES, replies_key(&key, id, sequence));
    bool found = scan_next_within(&scan, session_key(id), &row);
    scan_close(&scan);
    if (!found)
        return false;

    struct reader reader = reader_of(row.value);
    uint64_t first = take_varint(&reader);
    if (first > sequence)
        return false;
    for (uint64_t skipped = 0; skipped <= sequence - first && !reader.failed; skipped++)
        *reply = take_message_field(&reader);
    return !reader.failed;
}

/* Rows that end at or below `session->acknowledged` have gone already. */
static void drop_replies(struct store *store, const uuid_t id, const struct session *session,
                         uint64_t up_to_sequence)
{
    struct key from;
    struct key last_space;
    struct bytes last = replies_key(&last_space, id, up_to_sequence);
    struct scan scan;
    struct row row;

    scan_open(&scan, store_tip(store), TABLE_REPLIES,
              replies_key(&from, id, session->acknowledged));
    while (scan_next_within(&scan, session_key(id), &row) && bytes_compare(row.key, last) <= 0)
        store_delete(store, TABLE_REPLIES, row.key);
    scan_close(&scan);
}

void sessions_apply_open(struct store *store, struct census *census, const Edit__Session *change,
                         struct bytes owner, uint64_t time_ms)
{
    struct session session = {.last_used_ms = time_ms, .owner_size = owner.size};

    bytes_copy(session.owner, owner);
    put_session(store, change->id.data, session);
    census_add(census, owner);
}

void sessions_apply_close(struct store *store, struct census *census, const Edit__Session *change)
{
    struct session session = {0};

    if (session_get(store_tip(store), change->id.data, &session))
        census_remove(census, session_owner(&session));
    drop_replies(store, change->id.data, &session, UINT64_MAX);
    store_delete(store, TABLE_SESSIONS, session_key(change->id.data));
}

void sessions_apply_replies(struct store *store, const Edit__Session *change, uint64_t time_ms)
{
    const uint8_t *id = change->id.data;
    struct session session = {0};
    struct buffer value = {0};
    struct key key;

    (void)session_get(store_tip(store), id, &session);
    if (change->acknowledged > session.acknowledged) {
        drop_replies(store, id, &session, change->acknowledged);
        session.acknowledged = change->acknowledged;
    }
    session.last_sequence = change->last_sequence;
    session.last_used_ms = time_ms;
    put_session(store, id, session);

    uint8_t *to = buffer_reserve(&value, VARINT_MAX_SIZE + change->replies.len);
    buffer_end_at(&value,
                  bytes_copy(put_varint(to, change->first_sequence), from_pb(change->replies)));
    store_put(store, TABLE_REPLIES, replies_key(&key, id, change->last_sequence),
              buffer_bytes(&value));
    buffer_free(&value);
}
