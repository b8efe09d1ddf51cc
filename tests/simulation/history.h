/* What clients ask, and the checks on what they are told. It sees only requests and replies.
 *
 * Most writes make one new file in /files, so a second run would be refused. A Stat of /files gives
 * the txid of its last change and its count of files, which places the read among the writes. So
 * linearizability needs no search: txids give the only order, and it must agree with real time. */
#ifndef TESTS_SIMULATION_HISTORY_H
#define TESTS_SIMULATION_HISTORY_H

#include "tests/server/requests.h"
#include "tests/simulation/coverage.h"

enum deed_kind {
    DEED_MAKE_FILE,
    DEED_MEDDLE, /* Any other write, with any answer. */
    DEED_COUNT_FILES,
    DEED_FIND_FILE,
};

/* One call, over all its attempts. */
struct deed {
    enum deed_kind kind;
    size_t number;
    Pb__Request *request;
    const char *path;    /* Of the file that it makes. */
    struct deed *sought; /* The write whose file it looks for. */

    uint64_t least_txid;     /* That anyone had been shown when it began. */
    const Pb__Reply *answer; /* The first that settles it, even if that was lost. */
    bool is_over;
    enum cairn_code code; /* What its caller was told. */

    uint64_t txid, inode_id; /* Of its file, once anyone has been shown that. */
    uint64_t absent_at_txid; /* Its file was not there at this txid or a later one. */
    struct deed *prev, *next;
};

/* All zeros but for the first two is an empty one. It lives in the trial's arena. */
struct history {
    struct trial *trial;
    struct coverage *coverage;
    bool may_be_frozen, may_lose_sessions;
    uint64_t large_percent; /* Of writes, which span sectors, pages or segments. */
    struct deed *deeds;
    size_t deed_count, file_count;
    struct deed *recent_files[16];
    uint64_t shown_txid;
};

struct deed *history_begin_write(struct history *history);
struct deed *history_begin_read(struct history *history);

static inline bool deed_is_write(const struct deed *deed)
{
    return deed->kind == DEED_MAKE_FILE || deed->kind == DEED_MEDDLE;
}

/* A node has sent this reply to an attempt. */
void history_witness(struct history *history, struct deed *deed, const Pb__Reply *reply);

/* The caller has its outcome. */
void history_end(struct history *history, struct deed *deed, enum cairn_code code);

/* A reader's copy of /files had so many at this txid. */
void history_note_count(struct history *history, uint64_t txid, uint64_t count);

/* Reads of every file, for a time when no write is under way. */
Pb__Batch *history_last_questions(struct history *history);
void history_check_last_answers(struct history *history, Pb__Reply *const *replies);

#endif
