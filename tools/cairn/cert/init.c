/* `cairn init`: from the names of hosts to all that they need. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "config/address.h"
#include "server/io/file.h"
#include "tls/certificate.h"
#include "tools/cairn/cert/handout.h"
#include "tools/cairn/commands.h"
#include "tools/cairn/local_file.h"
#include "tools/common/output.h"

#define USUAL_CLIENT_PORT 7400

/* Between the ports of nodes that share a host. */
#define PORT_STEP 10

enum {
    OPTION_DIR = 1,
    OPTION_NAME,
    OPTION_SUPERUSER,
    OPTION_DATA_DIR,
    OPTION_CLIENT_PORT,
    OPTION_PEER_PORT,
    OPTION_HTTP_PORT,
    OPTION_ROLE,
    OPTION_ADD,
};

static const struct port_kind {
    const char *key, *option;
    int option_key;
} port_kinds[] = {
    {"client_address", "--client-port", OPTION_CLIENT_PORT},
    {"peer_address", "--peer-port", OPTION_PEER_PORT},
    {"http_address", "--http-port", OPTION_HTTP_PORT},
};

struct member {
    char id[NODE_ID_SIZE];
    struct address host;
    unsigned hadoop_port; /* 0 for none. */
};

struct plan {
    const struct invocation *invocation;
    char *config_path;
    struct member members[CONFIG_MAX_NODES];
    size_t count;
    size_t old_count;             /* The first so many are in the file already. */
    unsigned long highest_number; /* Of the ids like n7 that the cluster has ever had. */
    struct authority authority;
};

/* The members */

static bool has_id(const struct plan *plan, const char *id)
{
    for (size_t i = 0; i < plan->count; i++)
        if (strcmp(plan->members[i].id, id) == 0)
            return true;
    return false;
}

/* A removed node that starts again still has its id, and could take the place of a new node with
 * the same one while that is down. So a number is never given out twice. */
static void note_number(struct plan *plan, const char *id)
{
    if (id[0] == 'n')
        plan->highest_number = MAX(plan->highest_number, strtoul(id + 1, NULL, 10));
}

static int note_certified(void *plan, const char *path, X509 *certificate, struct cairn_error *err)
{
    const struct holder holder = certificate_holder(certificate);

    (void)path;
    (void)err;
    if (holder.kind == HOLDER_NODE)
        note_number(plan, holder.name);
    return 0;
}

/* And an id that the operator gives again must be of no use to its former host. */
static int refuse_former_node(void *context, const char *path, X509 *certificate,
                              struct cairn_error *err)
{
    struct plan *plan = context;
    const struct holder holder = certificate_holder(certificate);

    (void)path;
    for (size_t i = plan->old_count; i < plan->count && holder.kind == HOLDER_NODE; i++)
        if (strcmp(plan->members[i].id, holder.name) == 0 &&
            authority_judge(&plan->authority, certificate) == CERTIFICATE_CURRENT)
            return error_set(err, CAIRN_EXISTS,
                             "an earlier %s has a certificate that is still good, and could take "
                             "the new one's place: give another id, or first run `cairn admin cert "
                             "deny --node %s`",
                             holder.name, holder.name);
    return 0;
}

/* Any voter may become active, so if the others serve Hadoop, a new one must. */
static unsigned hadoop_port_for(const struct plan *plan, const struct address *host)
{
    unsigned port = 0;

    for (const struct member *other = plan->members; other < plan->members + plan->count; other++) {
        if (port == 0)
            port = other->hadoop_port;
        if (other->hadoop_port != 0 && address_same_machine(&other->host, host))
            port = MAX(port, other->hadoop_port + PORT_STEP);
    }
    return port;
}

/* `operand` is HOST or ID=HOST. */
static int add_member(struct plan *plan, const char *operand, struct cairn_error *err)
{
    const char *equals = strchr(operand, '=');
    struct bytes id = bytes_of(operand, equals != NULL ? (size_t)(equals - operand) : 0);
    struct member member = {0};

    if (plan->count == CONFIG_MAX_NODES)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "a cluster has at most %d nodes",
                         CONFIG_MAX_NODES);
    if (equals == NULL)
        (void)snprintf(member.id, sizeof member.id, "n%lu", plan->highest_number + 1);
    else if (config_is_name(id))
        bytes_copy(member.id, id);
    if (member.id[0] == '\0' || has_id(plan, member.id))
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the id %s is taken, or is not 1 to %d letters, digits, '_', '-' or '.'",
                         QUOTED(id), NODE_ID_SIZE - 1);
    TRY(address_of_host(equals != NULL ? equals + 1 : operand, 1, &member.host, err));
    member.hadoop_port = hadoop_port_for(plan, &member.host);
    note_number(plan, member.id);
    plan->members[plan->count++] = member;
    return 0;
}

static int read_old_members(struct plan *plan, struct cairn_error *err)
{
    const struct config *config = &plan->authority.config;

    TRY(authority_open(&plan->authority, plan->config_path, err));
    TRY(authority_load_ca(&plan->authority, err));
    for (; plan->count < config->node_count; plan->count++) {
        const struct node_config *node = &config->nodes[plan->count];
        struct member *member = &plan->members[plan->count];
        struct address hadoop = {0};

        memcpy(member->id, node->id, NODE_ID_SIZE);
        note_number(plan, node->id);
        TRY(address_parse(node->client_address, &member->host, err));
        if (node->hadoop_address[0] != '\0')
            TRY(address_parse(node->hadoop_address, &hadoop, err));
        member->hadoop_port = hadoop.port;
    }
    plan->old_count = plan->count;
    return authority_visit_issued(&plan->authority, plan, note_certified, err);
}

/* How many of the first `among` members are on the same machine as `member`. */
static size_t count_neighbours(const struct plan *plan, size_t member, size_t among)
{
    size_t count = 0;

    for (size_t i = 0; i < among; i++)
        count += i != member &&
                 address_same_machine(&plan->members[i].host, &plan->members[member].host);
    return count;
}

/* The file */

static uint64_t given_port(const struct plan *plan, size_t kind, uint64_t usual)
{
    const struct port_kind *port = &port_kinds[kind];
    const char *given = plan->invocation->given[port->option_key];

    if (given != NULL)
        return options_number(plan->invocation->parser, port->option, given, 1, UINT16_MAX);
    return usual;
}

static uint64_t port_of(const struct plan *plan, size_t kind)
{
    return given_port(plan, kind, given_port(plan, 0, USUAL_CLIENT_PORT) + kind);
}

static void print_address(FILE *file, const char *key, const struct member *member, uint64_t port)
{
    (void)fprintf(file, "%s = %s\n", key, address_format(member->host.host, port).text);
}

static void print_section(FILE *file, const struct plan *plan, size_t node)
{
    const struct member *member = &plan->members[node];
    bool shares_host = count_neighbours(plan, node, plan->count) > 0;

    (void)fprintf(file, "\n[node %s]\n", member->id);
    for (size_t kind = 0; kind < COUNT_OF(port_kinds); kind++)
        print_address(file, port_kinds[kind].key, member,
                      port_of(plan, kind) + PORT_STEP * count_neighbours(plan, node, node));
    if (member->hadoop_port != 0)
        print_address(file, "hadoop_address", member, member->hadoop_port);
    (void)fprintf(file, "data_dir = %s%s%s\n",
                  invocation_given_or(plan->invocation, OPTION_DATA_DIR, "/var/lib/cairn"),
                  shares_host ? "/" : "", shares_host ? member->id : "");
    if (invocation_has(plan->invocation, OPTION_ROLE))
        (void)fprintf(file, "role = %s\n", plan->invocation->given[OPTION_ROLE]);
}

/* Release it with free(). */
static char *compose(const struct plan *plan)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);

    CHECK(file != NULL);
    if (plan->old_count == 0)
        (void)fprintf(file,
                      "# The same on every host. `cairn init --add HOST` adds a node.\n\n"
                      "[cluster]\nname = %s\n\n[tls]\ndir = tls\n\n[namespace]\nsuperuser = %s\n",
                      invocation_given_or(plan->invocation, OPTION_NAME, "cairn"),
                      invocation_given_or(plan->invocation, OPTION_SUPERUSER, "admin"));
    for (size_t node = plan->old_count; node < plan->count; node++)
        print_section(file, plan, node);
    CHECK(fclose(file) == 0);
    return text;
}

/* The file changes only if the result loads. */
static int write_config(struct plan *plan, const char *addition, struct cairn_error *err)
{
    char *draft = must_format("%s.draft", plan->config_path);
    struct buffer old = {0};
    int rc = plan->old_count > 0 ? pem_read_file(plan->config_path, false, &old, err)
                                 : local_make_parents(draft, err);

    if (rc == 0)
        rc = local_write_bytes(draft, buffer_bytes(&old), PUBLIC_FILE, err);
    if (rc == 0)
        rc = local_append_lines(draft, addition, err);
    if (rc == 0 && config_load(&plan->authority.config, draft, err) != 0)
        rc = error_wrap(err, "nothing is written, as that makes no valid configuration");
    if (rc == 0)
        rc = path_rename(draft, plan->config_path, err);
    path_discard(draft);
    buffer_free(&old);
    free(draft);
    return rc;
}

/* Checks */

static int check_values(const struct plan *plan, struct cairn_error *err)
{
    const int keys[] = {OPTION_NAME, OPTION_SUPERUSER, OPTION_DATA_DIR, OPTION_ROLE};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *value = invocation_given_or(plan->invocation, keys[i], "usual");

        if (!text_is_plain(bytes_of_string(value)) || strpbrk(value, ";#") != NULL ||
            value[0] == ' ' || value[strlen(value) - 1] == ' ')
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "%s cannot be a setting: it has a control character, a ; or a #, or a "
                             "space at one end",
                             QUOTED_STRING(value));
    }
    return issue_check_name(invocation_given_or(plan->invocation, OPTION_SUPERUSER, "admin"), err);
}

static int check_untouched(const char *dir, struct cairn_error *err)
{
    static const char *const ours[] = {"cluster.ini", "tls", "ca", "hosts"};
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < COUNT_OF(ours); i++) {
        char *path = must_format("%s/%s", dir, ours[i]);

        if (path_exists(path))
            rc = error_set(err, CAIRN_EXISTS,
                           "%s is there already, and is left as it is: give another --dir, or "
                           "--add to add a node to that cluster",
                           QUOTED_STRING(path));
        free(path);
    }
    return rc;
}

/* Doing it */

static int issue(struct plan *plan, struct request_for_bundle request, struct cairn_error *err)
{
    struct bundle bundle;

    request.validity_ms = USUAL_VALIDITY_MS;
    int rc = authority_issue(&plan->authority, &request, &bundle, err);
    key_pair_free(&bundle.pair);
    return rc;
}

static int carry_out(struct plan *plan, struct cairn_error *err)
{
    struct authority *authority = &plan->authority;

    for (size_t i = 0; i < plan->invocation->operand_count; i++)
        TRY(add_member(plan, plan->invocation->operands[i], err));
    if (plan->old_count > 0)
        TRY(authority_visit_issued(authority, plan, refuse_former_node, err));
    char *addition = compose(plan);
    int rc = write_config(plan, addition, err);
    free(addition);
    TRY(rc);

    if (plan->old_count == 0) {
        TRY(authority_open(authority, plan->config_path, err));
        TRY(authority_new_ca(authority, USUAL_CA_VALIDITY_MS, err));
        TRY(issue(plan,
                  (struct request_for_bundle){.user = authority->config.superuser,
                                              .dir = authority->home},
                  err));
    }
    /* A bundle that is there already is that of a node whose section has been deleted. */
    for (size_t i = plan->old_count; i < plan->count; i++)
        TRY(issue(plan,
                  (struct request_for_bundle){.node = plan->members[i].id, .may_replace = true},
                  err));
    return authority_publish(authority, err);
}

static const char *bundle_of(struct plan *plan, size_t node)
{
    return authority_format(&plan->authority, "%s/hosts/%s", plan->authority.home,
                            plan->members[node].id);
}

static void print_json(struct plan *plan)
{
    json_t *nodes = json_array();

    for (size_t i = plan->old_count; i < plan->count; i++)
        (void)json_array_append_new(nodes, json_pack("{ss ss so?}", "id", plan->members[i].id,
                                                     "host", plan->members[i].host.host, "dir",
                                                     json_string(bundle_of(plan, i))));
    output_json(json_pack("{so? ss so}", "config", json_string(plan->config_path), "superuser",
                          plan->authority.config.superuser, "nodes", nodes));
}

static void print_steps(struct plan *plan)
{
    struct authority *authority = &plan->authority;
    const char *home = handout_word(authority, authority->home);
    char *config = realpath(plan->config_path, NULL);

    if (plan->old_count == 0)
        printf("Wrote the configuration, a CA and the certificates in %s.\n"
               "Keep it private: %s/ca is the CA, which goes to no host, and %s/tls is the "
               "superuser.\n\n",
               home, home, home);
    printf("1. With the package installed, give each new host its directory, and start it:\n");
    for (size_t i = plan->old_count; i < plan->count; i++)
        handout_print_install(authority, plan->members[i].id, bundle_of(plan, i));
    if (plan->members[plan->count - 1].hadoop_port != 0)
        printf("  # Give DataNodes and Hadoop's clients the new `cairn admin hadoop-config`.\n");
    printf("\n2. Then, here:\n  export CAIRN_CONFIG=%s\n",
           handout_word(authority, config != NULL ? config : plan->config_path));
    for (size_t i = plan->old_count; i < plan->count && plan->old_count > 0; i++)
        printf("  cairn admin member add %s\n", plan->members[i].id);
    if (plan->old_count == 0)
        printf("  cairn admin format\n  cairn admin status\n\n"
               "3. For each user:\n  cairn admin cert issue USER\n");
    else
        printf("\n3. Copy %s/cluster.ini to /etc/cairn on the other hosts. They need no restart.\n",
               home);
    free(config);
}

static char *find_config(const struct plan *plan)
{
    const char *usual = options_config_path(NULL);

    if (invocation_has(plan->invocation, OPTION_ADD) &&
        !invocation_has(plan->invocation, OPTION_DIR) && usual != NULL)
        return must_strdup(usual);
    return must_format("%s/cluster.ini",
                       invocation_given_or(plan->invocation, OPTION_DIR, "cluster"));
}

static int run_init(struct invocation *invocation)
{
    bool adds = invocation_has(invocation, OPTION_ADD);
    struct cairn_error err;

    TRY(invocation_refuse_empty_options(invocation));
    if (adds &&
        (invocation_has(invocation, OPTION_NAME) || invocation_has(invocation, OPTION_SUPERUSER)))
        return report(EXIT_USAGE, "--name and --superuser are for a new cluster, not for --add");

    struct plan *plan = must_calloc(1, sizeof *plan);
    plan->invocation = invocation;
    plan->config_path = find_config(plan);
    int rc = check_values(plan, &err);
    if (rc == 0)
        rc = adds ? read_old_members(plan, &err)
                  : check_untouched(invocation_given_or(plan->invocation, OPTION_DIR, "cluster"),
                                    &err);
    if (rc == 0)
        rc = carry_out(plan, &err);
    if (rc == 0)
        (invocation->options.json ? print_json : print_steps)(plan);
    authority_close(&plan->authority);
    free(plan->config_path);
    free(plan);
    return rc == 0 ? 0 : report_local_error(&err);
}

const struct command init_command = {
    .name = "init",
    .summary = "Write a cluster's configuration, its CA and its certificates",
    .details =
        "Each host gets a directory to copy, and the next steps are printed. The nodes are "
        "n1, n2 and so on, unless an ID is given. Nodes that share a host get ports 10 apart, "
        "and a data directory each. It overwrites no cluster.",
    .example = "cairn init meta1.example.com meta2.example.com meta3.example.com",
    .options = OPTIONS(
        {"dir", OPTION_DIR, "DIR", 0, "Where to write (default cluster)", 0},
        {"add", OPTION_ADD, NULL, 0, "Add the hosts to the cluster in DIR, or of $CAIRN_CONFIG", 0},
        {"name", OPTION_NAME, "NAME", 0, "The cluster's name (default cairn)", 0},
        {"superuser", OPTION_SUPERUSER, "NAME", 0, "The administrator's name (default admin)", 0},
        {"data-dir", OPTION_DATA_DIR, "DIR", 0, "On each host (default /var/lib/cairn)", 0},
        {"client-port", OPTION_CLIENT_PORT, "PORT", 0, "Default 7400", 0},
        {"peer-port", OPTION_PEER_PORT, "PORT", 0, "Default: the client port plus 1", 0},
        {"http-port", OPTION_HTTP_PORT, "PORT", 0, "Default: the client port plus 2", 0},
        {"role", OPTION_ROLE, "ROLE", 0, "With --add: voter (the default), observer or spare", 0},
        JSON_OPTION("Print JSON")),
    .operands = "[ID=]HOST...",
    .min_operands = 1,
    .max_operands = CONFIG_MAX_NODES,
    .is_local = true,
    .run = run_init,
};
