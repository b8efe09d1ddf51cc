#include "tests/simulation/authors.h"

#include <inttypes.h>

#include "tests/server/depot.h"
#include "tests/server/mock_datanodes.h"
#include "tests/simulation/errand.h"
#include "tests/simulation/simulation.h"

#define AUTHORS 2
#define DATANODES 4
#define MAX_FILES 24
#define BLOCK_BYTES 1000
#define PATIENCE_MS 700
#define MAX_PAUSE_MS 20

enum deed_on_file {
    CREATE,
    ADD,
    ABANDON,
    SYNC,
    STAMP,
    EXTEND,
    UPDATE,
    COMPLETE,
    RECOVER,
    JOIN,
    CUT,
    REPLICATE,
    DELETE,
    REST,
};

struct manuscript {
    const char *path;
    uint64_t length; /* That its DataNodes have been given. */
    bool is_kept;
};

struct author {
    struct authors *authors;
    struct manuscript files[MAX_FILES];
    size_t count; /* The last is the one that it works on. */

    enum deed_on_file deed;
    Pb__Request *request;
    struct errand errand;
    uint64_t due_ms;
    bool has_doubt;

    Pb__Writer *writer;
    Pb__LocatedBlock *open;
    Pb__Block *last; /* The open one; else the last that it has finished. */
    bool is_reshaped;
};

struct authors {
    struct simulation *simulation;
    struct trial *trial;
    struct mocks *mocks;
    struct author each[AUTHORS];
    struct errand errand; /* These three are for the end. */
    const Pb__Reply *last_answer;
    const char *complaint;
};

struct authors *authors_open(struct simulation *simulation)
{
    struct trial *trial = simulation->trial;
    struct authors *authors = ARENA_NEW(&trial->arena, struct authors);
    struct test_node *nodes[MOCK_NODES];

    CHECK(simulation->count <= MOCK_NODES);
    FOR_EACH_MACHINE (simulation, machine)
        nodes[machine->index] = &machine->server;
    mocks_configure(simulation->config);
    simulation->config->hadoop.min_block_bytes = 0;
    simulation->mocks = mocks_open(trial, nodes, (size_t)simulation->count, DATANODES);
    *authors = (struct authors){.simulation = simulation,
                                .trial = trial,
                                .mocks = simulation->mocks,
                                .complaint = "the files with blocks cannot be listed"};
    for (size_t i = 0; i < AUTHORS; i++)
        authors->each[i] = (struct author){.authors = authors, .deed = REST};
    return authors;
}

/* What an author asks */

static struct manuscript *current(struct author *author)
{
    return &author->files[author->count - 1];
}

static Pb__Block *copy_of(struct trial *trial, const Pb__Block *block)
{
    return block != NULL ? memcpy(new_message(trial, &pb__block__descriptor), block, sizeof *block)
                         : NULL;
}

static Pb__Request *pipeline_request(struct author *author)
{
    struct trial *trial = author->authors->trial;
    Pb__Block *last = copy_of(trial, author->last);
    Pb__Request *request;

    if (author->deed == STAMP) {
        request = REQUEST(trial, NEW_STAMP);
        request->new_stamp->holder = author->writer->holder;
        request->new_stamp->block = last;
    } else if (author->deed == EXTEND) {
        request = REQUEST(trial, EXTEND_PIPELINE);
        request->extend_pipeline->writer = author->writer;
        request->extend_pipeline->block = last;
        request->extend_pipeline->count = 1;
        for (size_t i = 0; i < author->open->n_locations; i++)
            *PUSH(trial, request->extend_pipeline, existing) = author->open->locations[i]->datanode;
    } else {
        request = REQUEST(trial, UPDATE_PIPELINE);
        request->update_pipeline->holder = author->writer->holder;
        request->update_pipeline->block = last;
        request->update_pipeline->pipeline = author->open->locations;
        request->update_pipeline->n_pipeline = author->open->n_locations;
    }
    return request;
}

static Pb__Request *request_of(struct author *author)
{
    struct trial *trial = author->authors->trial;
    struct manuscript *file = current(author);
    Pb__Request *request = NULL;

    switch (author->deed) {
    case CREATE:
        request = layout_request(trial, file->path, 1 + (uint32_t)roll(trial, 3), file->path);
        request->create->overwrite = false;
        request->create->layout->block_size = BLOCK_BYTES;
        return request;
    case ADD:
        request = REQUEST(trial, ADD_BLOCK);
        request->add_block->writer = author->writer;
        request->add_block->previous = copy_of(trial, author->last);
        return request;
    case ABANDON:
        request = REQUEST(trial, ABANDON_BLOCK);
        request->abandon_block->writer = author->writer;
        request->abandon_block->block_id = author->open->block->id;
        return request;
    case SYNC:
        request = REQUEST(trial, SYNC_FILE);
        request->sync_file->writer = author->writer;
        request->sync_file->last_length = author->last->length;
        return request;
    case COMPLETE:
        request = REQUEST(trial, COMPLETE_FILE);
        request->complete_file->writer = author->writer;
        request->complete_file->last = copy_of(trial, author->last);
        return request;
    case RECOVER:
        return PATH_REQUEST(trial, RECOVER_LEASE, file->path);
    case JOIN:
        request = PATH_REQUEST(trial, CONCAT, file->path);
        *PUSH(trial, request->concat, sources) = string_to_pb(file[-1].path);
        return request;
    case CUT:
        file->length = roll(trial, file->length + 1);
        return truncate_request(trial, file->path, file->length);
    case REPLICATE:
        request = PATH_REQUEST(trial, SET_REPLICATION, file->path);
        request->set_replication->replication = 1 + (uint32_t)roll(trial, 3);
        return request;
    case DELETE:
        return delete_request(trial, file->path, 0);
    case REST:
        return NULL;
    default:
        return pipeline_request(author);
    }
}

static void turn_to(struct author *author, enum deed_on_file deed)
{
    author->deed = deed;
    author->has_doubt = false;
    author->request = request_of(author);
}

/* What it does next */

static void write_open_block(struct author *author, uint64_t more, enum replica_state state)
{
    author->last = author->open->block;
    author->last->length += more;
    current(author)->length += more;
    mocks_write(author->authors->mocks, author->open, author->last->length, state);
}

static void go_on_writing(struct author *author)
{
    static const enum deed_on_file deeds[] = {ADD,    ADD,      ADD,      SYNC,
                                              EXTEND, COMPLETE, COMPLETE, RECOVER};
    struct trial *trial = author->authors->trial;
    enum deed_on_file deed = PICK(trial, deeds);

    write_open_block(author, 1 + roll(trial, BLOCK_BYTES / 10),
                     deed == ADD || deed == COMPLETE ? STATE_FINALIZED : STATE_BEING_WRITTEN);
    turn_to(author, deed);
}

/* A request that was given up may still arrive, so no cut is ever followed by growth. */
static void reshape(struct author *author)
{
    static const enum deed_on_file deeds[] = {JOIN, JOIN, CUT, CUT, REPLICATE, DELETE, REST};
    const struct manuscript *file = current(author);
    enum deed_on_file deed = PICK(author->authors->trial, deeds);

    if (author->is_reshaped ||
        (deed == JOIN && (author->count < 2 || !file[-1].is_kept || file[-1].length == 0)))
        deed = REST;
    author->is_reshaped = true;
    turn_to(author, deed);
}

static Pb__LocatedBlock *join_pipelines(struct trial *trial, const Pb__LocatedBlock *old,
                                        const Pb__LocatedBlock *more)
{
    Pb__LocatedBlock *joined = new_message(trial, &pb__located_block__descriptor);

    joined->block = old->block;
    for (size_t i = 0; i < old->n_locations + more->n_locations; i++)
        *PUSH(trial, joined, locations) =
            i < old->n_locations ? old->locations[i] : more->locations[i - old->n_locations];
    return joined;
}

static void take_success(struct author *author, const Pb__Written *written)
{
    struct coverage *coverage = author->authors->simulation->coverage;
    struct trial *trial = author->authors->trial;
    struct manuscript *file = current(author);

    switch (author->deed) {
    case CREATE:
        author->writer->inode_id = written->inode_id;
        turn_to(author, ADD);
        break;
    case ADD:
        coverage->repeated_blocks += author->has_doubt;
        author->open = written->block;
        if (one_in(trial, 8))
            turn_to(author, one_in(trial, 2) ? ABANDON : RECOVER);
        else
            go_on_writing(author);
        break;
    case ABANDON:
        turn_to(author, ADD);
        break;
    case EXTEND:
        author->open = join_pipelines(trial, author->open, written->block);
        turn_to(author, STAMP);
        break;
    case STAMP:
        author->last->stamp = written->block->block->stamp;
        write_open_block(author, 0, STATE_BEING_WRITTEN);
        turn_to(author, UPDATE);
        break;
    case UPDATE:
        coverage->mended_pipelines++;
        /* Fall through. */
    case SYNC:
        go_on_writing(author);
        break;
    case COMPLETE:
    case RECOVER:
        if (!written->is_pending)
            reshape(author);
        break;
    case CUT:
        coverage->cut_blocks += written->is_pending;
        turn_to(author, RECOVER);
        break;
    case JOIN:
        coverage->joined_files++;
        file->length += file[-1].length;
        file[-1].is_kept = false;
        turn_to(author, REST);
        break;
    default:
        file->is_kept = author->deed != DELETE;
        turn_to(author, REST);
    }
}

static void take_doubt(struct author *author)
{
    author->has_doubt = true;
    if (author->deed >= ABANDON && author->deed <= UPDATE)
        turn_to(author, RECOVER);
}

static void take_answer(struct author *author, const Pb__Reply *reply)
{
    enum cairn_code code = reply_code(reply);
    enum deed_on_file deed = author->deed;

    if (code == CAIRN_OK)
        take_success(author, reply->written);
    else if (code >= CAIRN_NOT_ACTIVE || (deed == CUT && code == CAIRN_LEASE_HELD) ||
             ((deed == CUT || deed == RECOVER) && reply->error->reason == PB__REASON__RECOVERING))
        take_doubt(author);
    else if (code == CAIRN_NOT_FOUND && author->has_doubt && (deed == JOIN || deed == DELETE))
        take_success(author, NULL);
    else if (deed == CREATE
                 ? author->has_doubt
                 : deed < RECOVER && (code == CAIRN_WRONG_STATE || code == CAIRN_LEASE_EXPIRED))
        turn_to(author, RECOVER);
    else
        violation("the author of %s is told %s", current(author)->path,
                  message_text(author->authors->trial, &reply->base));
}

static void begin_file(struct author *author)
{
    struct trial *trial = author->authors->trial;
    const char *path = trial_format(trial, AUTHORS_DIRECTORY "/%td-%zu",
                                    author - author->authors->each, author->count);

    author->files[author->count++] = (struct manuscript){path, 0, true};
    author->writer = new_message(trial, &pb__writer__descriptor);
    author->writer->holder = string_to_pb(path);
    author->last = NULL;
    author->is_reshaped = false;
    turn_to(author, CREATE);
}

static void step_author(struct author *author, bool is_quiet)
{
    struct simulation *simulation = author->authors->simulation;
    struct errand *errand = &author->errand;

    if (errand->stream != NULL) {
        if (!errand_poll(errand) && simulation->now_ms < author->due_ms)
            return;
        errand_cancel(errand);
        if (errand->unanswered == 0)
            take_answer(author, *errand->replies);
        else
            take_doubt(author);
        author->due_ms = simulation->now_ms + roll(simulation->trial, MAX_PAUSE_MS);
    }
    if (author->deed == REST && !is_quiet && author->count < MAX_FILES)
        begin_file(author);
    const struct machine *active = simulation_active(simulation);
    if (author->deed == REST || active == NULL || simulation->now_ms < author->due_ms)
        return;
    errand_ask(errand, simulation, active->index, author->request);
    author->due_ms = simulation->now_ms + PATIENCE_MS;
}

/* The DataNodes call straight into the nodes, so not while one is paused in the middle of a turn.
 */
static void step_datanodes(struct authors *authors)
{
    struct simulation *simulation = authors->simulation;

    FOR_EACH_MACHINE (simulation, machine) {
        if (machine->is_at_work)
            return;
        FOR_EACH_MOCK (authors->mocks, datanode)
            datanode->links[machine->index].is_mute =
                simulation->now_ms < MAX(machine->paused_until_ms, machine->unreachable_until_ms);
    }
    mocks_step(authors->mocks, simulation->now_ms);
}

void authors_step(struct authors *authors, bool is_quiet)
{
    step_datanodes(authors);
    for (size_t i = 0; i < AUTHORS; i++)
        step_author(&authors->each[i], is_quiet);
}

/* The end */

static const struct manuscript *find_kept(const struct authors *authors, const Pb__Inode *inode)
{
    const char *path =
        trial_format(authors->trial, AUTHORS_DIRECTORY "/%s", text_of(authors->trial, inode->name));

    for (const struct author *author = authors->each; author < authors->each + AUTHORS; author++)
        for (size_t i = 0; i < author->count; i++)
            if (author->files[i].is_kept && strcmp(author->files[i].path, path) == 0)
                return &author->files[i];
    return NULL;
}

static bool has_sound_replica(struct mocks *mocks, const Pb__Block *block)
{
    FOR_EACH_MOCK (mocks, datanode) {
        const struct mock_replica *replica = mock_find(datanode, block->id);
        if (replica != NULL && replica->stamp == block->stamp && replica->length == block->length &&
            replica->state == STATE_FINALIZED)
            return true;
    }
    return false;
}

/* Returns how many blocks it has. A late Create may have brought back an empty file. */
static size_t check_file(const struct authors *authors, const Pb__Inode *inode, size_t *kept_count)
{
    const struct manuscript *file = find_kept(authors, inode);
    const char *name = text_of(authors->trial, inode->name);

    if (inode->length != (file != NULL ? file->length : 0) || (file != NULL && inode->is_open))
        violation("%s has %" PRIu64 " bytes, or is open, against what its author was told", name,
                  inode->length);
    for (size_t i = 0; i < inode->blocks->n_blocks; i++)
        if (!has_sound_replica(authors->mocks, inode->blocks->blocks[i]->block))
            violation("no DataNode has block %zu of %s", i, name);
    *kept_count += file != NULL;
    return inode->blocks->n_blocks;
}

static size_t count_kept(const struct authors *authors)
{
    size_t count = 0;

    for (const struct author *author = authors->each; author < authors->each + AUTHORS; author++)
        for (size_t i = 0; i < author->count; i++)
            count += author->files[i].is_kept;
    return count;
}

static const char *check_listing(struct authors *authors, const Pb__Listing *listing,
                                 const struct machine *active)
{
    struct view tip = store_tip(active->server.node->storage.store);
    size_t kept_count = 0;
    size_t block_count = 0;
    struct block block;

    for (size_t i = 0; i < listing->n_entries; i++)
        block_count += check_file(authors, listing->entries[i], &kept_count);
    if (listing->more || kept_count != count_kept(authors))
        violation("%zu files with blocks are left, of %zu", kept_count, count_kept(authors));
    if (block_counters_get(tip).blocks != block_count)
        return "the index has a block that no file lists";
    FOR_EACH_MOCK (authors->mocks, datanode)
        for (size_t i = 0; i < datanode->replica_count; i++)
            if (!block_get(tip, datanode->replicas[i].id, &block))
                return "a DataNode keeps a replica of no block";
    authors->simulation->coverage->recovered_blocks += authors->mocks->recoveries;
    authors->simulation->coverage->deleted_replicas += authors->mocks->deletions;
    return NULL;
}

/* Other clients take snapshots of the root, and those hold blocks too. */
static Pb__Request *last_question(const struct authors *authors)
{
    const Pb__Reply *last = authors->last_answer;
    struct trial *trial = authors->trial;

    if (last == NULL || last->result_case != PB__REPLY__RESULT_SNAPSHOTS)
        return PATH_REQUEST(trial, LIST_SNAPSHOTS, "/");
    if (last->snapshots->n_snapshots > 0)
        return SNAPSHOT_REQUEST(trial, DELETE_SNAPSHOT, "/",
                                text_of(trial, last->snapshots->snapshots[0]->name));
    Pb__Request *request = list_request(trial, AUTHORS_DIRECTORY, "", 0);
    request->list->locate = new_message(trial, &pb__locate__descriptor);
    return request;
}

const char *authors_finish(struct authors *authors)
{
    const struct machine *active = simulation_active(authors->simulation);
    struct errand *errand = &authors->errand;

    for (size_t i = 0; i < AUTHORS; i++)
        if (authors->each[i].deed != REST)
            return trial_format(authors->trial, "%s is not closed",
                                current(&authors->each[i])->path);
    if (active == NULL || authors->each->count == 0)
        return active == NULL ? "no node is active" : NULL;
    if (errand->stream == NULL)
        errand_ask(errand, authors->simulation, active->index, last_question(authors));
    if (!errand_poll(errand) || errand->unanswered > 0)
        return authors->complaint;
    const Pb__Reply *answer = authors->last_answer = *errand->replies;
    if (answer->result_case == PB__REPLY__RESULT_LISTING)
        authors->complaint = check_listing(authors, answer->listing, active);
    return authors->complaint;
}
