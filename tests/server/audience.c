#include "tests/server/audience.h"

#define READERS 8
#define MAX_TURNS 10000

struct listener {
    const char *user, *top;
    struct connection connection;
    struct tree_copy copy;
};

struct audience {
    struct solo *solo;
    const char *const *users;
    size_t user_count;
    struct listener readers[READERS];
    struct pump mirrors[2]; /* The second is of the first. */
    struct rarities *met;
};

static void turn_to(struct audience *audience, struct listener *reader, const char *top)
{
    struct trial *trial = audience->solo->trial;

    audience->met->listings += reader->copy.listings;
    audience->met->unlisted_events += reader->copy.unlisted_events;
    connection_close(&reader->connection);
    reader->user = audience->users[roll(trial, audience->user_count)];
    reader->top = top;
    reader->copy = (struct tree_copy){.trial = trial};
}

static void mirror_anew(struct audience *audience, const char *top)
{
    audience->mirrors[0].source_path = top;
    pump_attach(&audience->mirrors[0], true);
}

struct audience *audience_open(struct solo *solo, const char *const *users, size_t user_count,
                               struct rarities *met)
{
    struct trial *trial = solo->trial;
    struct audience *audience = ARENA_NEW(&trial->arena, struct audience);

    *audience =
        (struct audience){.solo = solo, .users = users, .user_count = user_count, .met = met};
    for (size_t i = 0; i < READERS; i++)
        turn_to(audience, &audience->readers[i], "/");
    audience->mirrors[0] =
        (struct pump){.target = solo_open_another(trial, "second"), .path = "/copy"};
    audience->mirrors[1] = (struct pump){
        .target = solo_open_another(trial, "third"), .path = "/of a copy", .source_path = "/copy"};
    mirror_anew(audience, "/");
    pump_attach(&audience->mirrors[1], false);
    return audience;
}

static void resume(struct audience *audience, struct listener *reader)
{
    Pb__Request *request = PATH_REQUEST(audience->solo->trial, WATCH, reader->top);

    request->watch->from = reader->copy.position;
    request->watch->initial = reader->copy.position == NULL;
    request->watch->details = true;
    audience->met->resumed_in_debt +=
        reader->copy.position != NULL && reader->copy.position->owed_txid > ALL_IS_OWED;
    watching_start(audience->solo, &reader->connection, reader->user, request);
}

/* Returns false if there was no page. */
static bool read_page(struct audience *audience, struct listener *reader)
{
    if (reader->connection.node == NULL)
        resume(audience, reader);
    const Pb__Reply *reply = connection_take(&reader->connection);
    if (reply == NULL)
        return false;
    enum cairn_code code = reply_code(reply);
    if (code == CAIRN_OK)
        tree_copy_take(&reader->copy, reply->changes);
    else if (code == CAIRN_EXPIRED || code == CAIRN_DENIED ||
             (reader->copy.position == NULL && code < CAIRN_NOT_ACTIVE))
        turn_to(audience, reader, "/");
    else
        fail_msg("a watch of %s ends: %s", reader->top,
                 text_of(audience->solo->trial, reply->error->message));
    return true;
}

void audience_step(struct audience *audience, const char *path)
{
    struct solo *solo = audience->solo;
    struct trial *trial = solo->trial;

    for (struct listener *reader = audience->readers; reader < audience->readers + READERS;
         reader++) {
        while (!one_in(trial, 4) && read_page(audience, reader))
            continue;
        if (one_in(trial, 40))
            turn_to(audience, reader, path);
        else if (one_in(trial, 12))
            connection_close(&reader->connection);
        else if (reader->connection.node != NULL)
            service_set_congested(solo->node.service, &reader->connection.caller, one_in(trial, 3));
    }
    if (one_in(trial, 60))
        mirror_anew(audience, one_in(trial, 3) ? "/" : path);
    if (one_in(trial, 3))
        pump_all(&audience->mirrors[0], solo, false);
    if (one_in(trial, 5))
        pump_all(&audience->mirrors[1], audience->mirrors[0].target, false);
}

static void check_reader(struct audience *audience, struct listener *reader, uint64_t txid)
{
    struct solo *solo = audience->solo;

    for (int turns = 0; !tree_copy_is_exact_at(&reader->copy, txid); turns++) {
        assert_true(turns < MAX_TURNS);
        if (read_page(audience, reader))
            continue;
        service_set_congested(solo->node.service, &reader->connection.caller, false);
        solo_idle(solo, 1);
    }
    struct tree_copy truth = watching_truth(solo, reader->user, reader->top);
    assert_copies_equal(&reader->copy, reader->top, &truth, reader->top,
                        reader->user == audience->users[0] ? 0 : IGNORE_DIRECTORY_TIMES);
}

static void check_mirror(struct pump *pump, struct solo *source)
{
    pump_all(pump, source, false);
    struct tree_copy truth = watching_truth(source, "", pump->source_path);
    struct tree_copy copy = watching_truth(pump->target, "", pump->path);
    assert_copies_equal(&copy, pump->path, &truth, pump->source_path, IGNORE_IDS);
    pump_all(pump, source, true);
    assert_string_equal(pump->differences, "");
    (void)solo_digest(pump->target);
}

void audience_check(struct audience *audience)
{
    uint64_t txid = solo_txid(audience->solo);

    for (size_t i = 0; i < READERS; i++)
        check_reader(audience, &audience->readers[i], txid);
    check_mirror(&audience->mirrors[0], audience->solo);
    check_mirror(&audience->mirrors[1], audience->mirrors[0].target);
}

void audience_close(struct audience *audience)
{
    for (size_t i = 0; i < READERS; i++)
        turn_to(audience, &audience->readers[i], "/");
    for (size_t i = 0; i < COUNT_OF(audience->mirrors); i++) {
        solo_rebuild_store(audience->mirrors[i].target);
        solo_close(audience->mirrors[i].target);
    }
}
