/* `cairn admin status`, `checkpoint` and `verify`: the commands that show a row for each node. */
#include <inttypes.h>
#include <string.h>

#include "tools/cairn/admin/cluster_report.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

enum {
    OPTION_NODE = 1
};

/* How a command shows what each node answered. */
struct report_format {
    const char *headings;
    void (*print_row)(const struct cairn_node_report *node); /* Not for a node that failed. */
    void (*add_json)(json_t *member, const struct cairn_node_report *node); /* May be NULL. */
};

static const char *role_of(const struct cairn_node_report *node)
{
    if (node->status != NULL)
        return cairn_role_name(node->status->role);
    return node->error.code == CAIRN_UNAVAILABLE ? "unreachable" : "unknown";
}

static json_t *member_json(const struct cairn_node_report *node)
{
    const struct cairn_node_status *status =
        node->status != NULL ? node->status : &(struct cairn_node_status){0};
    const struct {
        const char *name;
        json_t *value;
    } facts[] = {
        {"epoch", output_count(status->epoch)},
        {"applied_txid", output_count(status->applied_txid)},
        {"checkpoint_txid", output_count(status->checkpoint_txid)},
        {"first_log_txid", output_count(status->first_log_txid)},
        {"last_log_txid", output_count(status->last_log_txid)},
        {"has_controller", json_boolean(status->has_controller)},
        {"store_bytes", output_count(status->store_bytes)},
        {"image_bytes", output_count(status->image_bytes)},
        {"memory_bytes", output_count(status->memory_bytes)},
        {"disk_is_full", json_boolean(status->disk_is_full)},
        {"compared_txid", output_count(status->compared_txid)},
        {"in_dispute", json_boolean(status->in_dispute)},
        {"scrubs", output_count(status->scrubs)},
        {"has_evidence", json_boolean(status->has_evidence)},
        {"in_maintenance", json_boolean(status->in_maintenance)},
        {"is_read_only", json_boolean(status->is_read_only)},
        {"format", output_count(status->format)},
        {"cluster_id", json_string(status->cluster_id)},
        {"version", json_string(status->version)},
    };
    json_t *member =
        json_pack("{ss ss ss ss*}", "id", node->id, "address", node->address, "role", role_of(node),
                  "error", node->error.code != CAIRN_OK ? node->error.message : NULL);

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        json_object_set(member, facts[i].name, node->status != NULL ? facts[i].value : json_null());
        json_decref(facts[i].value);
    }
    return member;
}

static void print_json(const struct cairn_report *cluster, const struct report_format *format,
                       bool succeeded)
{
    const struct cairn_node_report *active = cluster_find_active(cluster);
    json_t *members = json_array();

    for (size_t i = 0; i < cluster->count; i++) {
        json_t *member = member_json(&cluster->nodes[i]);
        if (format->add_json != NULL && cluster->nodes[i].error.code == CAIRN_OK)
            format->add_json(member, &cluster->nodes[i]);
        json_array_append_new(members, member);
    }
    output_json(json_pack("{sb ss? so}", "ok", succeeded, "active",
                          active != NULL ? active->id : NULL, "members", members));
}

static void print_table(const struct invocation *invocation, const struct cairn_report *cluster,
                        const struct report_format *format)
{
    size_t id_width = strlen("ID");
    size_t address_width = strlen("ADDRESS");

    for (size_t i = 0; i < cluster->count; i++) {
        id_width = MAX(id_width, output_width(cluster->nodes[i].id, invocation->to_terminal));
        address_width =
            MAX(address_width, output_width(cluster->nodes[i].address, invocation->to_terminal));
    }
    printf("%-*s  %-*s  %-11s  %s\n", (int)id_width, "ID", (int)address_width, "ADDRESS", "ROLE",
           format->headings);
    for (size_t i = 0; i < cluster->count; i++) {
        const struct cairn_node_report *node = &cluster->nodes[i];
        output_padded(node->id, id_width + 2, invocation->to_terminal);
        output_padded(node->address, address_width + 2, invocation->to_terminal);
        printf("%-11s  ", role_of(node));
        if (node->error.code != CAIRN_OK)
            fputs(node->error.message, stdout);
        else if (node->status != NULL)
            format->print_row(node);
        putchar('\n');
    }
}

/* Shows and frees `cluster`, which may be NULL. Returns the exit status for `rc` and `err`. */
static int conclude(const struct invocation *invocation, struct cairn_report *cluster,
                    const struct report_format *format, int rc, const struct cairn_error *err)
{
    if (cluster == NULL)
        return report_error(err);
    if (invocation->options.json)
        print_json(cluster, format, rc == 0);
    else
        print_table(invocation, cluster, format);
    cairn_free(cluster);
    if (rc == CAIRN_UNAVAILABLE) /* The cluster was found, so the usual advice does not fit. */
        return report(EXIT_UNREACHABLE, "%s\n  next: try again when that node is up", err->message);
    return rc == 0 ? 0 : report_error(err);
}

static void print_status_row(const struct cairn_node_report *node)
{
    const struct cairn_node_status *status = node->status;
    const char *without_controller = status->member_count == 1 ? "not needed" : "down";

    printf("%5" PRIu64 "  %12" PRIu64 "  %15" PRIu64 "  %s", status->epoch, status->applied_txid,
           status->checkpoint_txid, status->has_controller ? "up" : without_controller);
    if (status->in_maintenance)
        fputs("  (in maintenance)", stdout);
    if (status->is_read_only && status->role == CAIRN_ACTIVE)
        fputs("  (the namespace is read-only)", stdout);
    if (status->disk_is_full)
        fputs("  (its disk is full)", stdout);
    if (status->in_dispute)
        fputs("  (its namespace differs from another node's)", stdout);
    if (status->has_evidence)
        fputs("  (has repaired damage: see damaged/ in its data_dir)", stdout);
}

static int run_status(struct invocation *invocation)
{
    static const struct report_format format = {
        .headings = "EPOCH  APPLIED TXID  CHECKPOINT TXID  CONTROLLER",
        .print_row = print_status_row,
    };
    struct cairn_report *cluster = NULL;
    struct cairn_error err;
    int rc = cairn_cluster_status(invocation->client, &cluster, &err);

    if (rc == 0 && cluster_find_active(cluster) == NULL)
        rc = cluster_explain_no_active(cluster, &err);
    return conclude(invocation, cluster, &format, rc, &err);
}

const struct command status_command = {
    .name = "status",
    .summary = "Show each node's role and progress",
    .details = "It fails only if there is no active.",
    .example = "cairn admin status --json",
    .run = run_status,
};

static void print_checkpoint_row(const struct cairn_node_report *node)
{
    printf("%15" PRIu64 "  %10s", node->status->checkpoint_txid,
           output_size(node->status->image_bytes, true).text);
}

static int run_checkpoint(struct invocation *invocation)
{
    static const struct report_format format = {
        .headings = "CHECKPOINT TXID  IMAGE SIZE",
        .print_row = print_checkpoint_row,
    };
    struct cairn_report *cluster = NULL;
    struct cairn_error err;
    int rc = cairn_cluster_checkpoint(invocation->client, invocation->given[OPTION_NODE], &cluster,
                                      &err);

    return conclude(invocation, cluster, &format, rc, &err);
}

const struct command checkpoint_command = {
    .name = "checkpoint",
    .summary = "Have every node write an image now",
    .details = "It returns when the images are written and verified. Service does not pause.",
    .example = "cairn admin checkpoint",
    .options = OPTIONS({"node", OPTION_NODE, "ID", 0, "Only this node", 0}),
    .run = run_checkpoint,
};

static void print_digest_row(const struct cairn_node_report *node)
{
    printf("%12" PRIu64 "  %12" PRIu64 "  %016" PRIx64, node->digest.txid, node->digest.rows,
           node->digest.digest);
    if (node->digest.damaged_files > 0)
        printf("  (is replacing %" PRIu64 " damaged files)", node->digest.damaged_files);
}

static void add_digest_json(json_t *member, const struct cairn_node_report *node)
{
    json_object_set_new(member, "txid", output_count(node->digest.txid));
    json_object_set_new(member, "rows", output_count(node->digest.rows));
    json_object_set_new(member, "digest", json_sprintf("%016" PRIx64, node->digest.digest));
    json_object_set_new(member, "damaged_files", output_count(node->digest.damaged_files));
}

static int run_verify(struct invocation *invocation)
{
    static const struct report_format format = {
        .headings = "        TXID          ROWS  DIGEST",
        .print_row = print_digest_row,
        .add_json = add_digest_json,
    };
    struct cairn_report *cluster = NULL;
    struct cairn_error err;
    int rc = cairn_cluster_verify(invocation->client, &cluster, &err);

    TRY(conclude(invocation, cluster, &format, rc, &err));
    if (!invocation->options.json)
        puts("every node holds the same namespace");
    return 0;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Check that all nodes hold the same namespace",
    .details = "Every node reads all of its rows, its log and its images, and their digests are "
               "compared at one txid. A node that cannot be compared is a failure too. One that "
               "finds damage repairs it by itself.",
    .example = "cairn admin verify",
    .run = run_verify,
};
