#include "tools/cairn/cert/handout.h"

#include <stdio.h>

#include "config/address.h"
#include "tools/cairn/formats/escapes.h"

#define INSTALLED_DIR "/etc/cairn"

const char *handout_word(struct authority *authority, const char *text)
{
    return authority_keep(authority, escapes_shell_word(text));
}

static struct address host_of(const struct authority *authority, const char *node)
{
    const struct config *config = &authority->config;
    struct address address;
    struct cairn_error err;

    CHECK(address_parse(config->nodes[config_find_node(config, node)].client_address, &address,
                        &err) == 0);
    return address;
}

static bool is_here(const struct authority *authority, const char *node)
{
    const struct address host = host_of(authority, node);
    struct address loopback;
    struct cairn_error err;

    CHECK(address_of_host("127.0.0.1", 1, &loopback, &err) == 0);
    return address_same_machine(&host, &loopback);
}

/* tar keeps a key private all the way. */
static void print_copy(struct authority *authority, const char *node, const char *from,
                       const char *files, const char *to, const char *then)
{
    if (is_here(authority, node)) {
        printf("  # Nothing for %s, if it runs here from hosts/%s.\n", node, node);
        return;
    }
    printf("  (cd %s && tar c %s) | ssh root@%s 'tar xoC %s && chown -R cairn: " INSTALLED_DIR
           "/%s%s'\n",
           handout_word(authority, from), files, host_of(authority, node).host, to, authority->tls,
           then);
}

void handout_print_install(struct authority *authority, const char *node, const char *bundle)
{
    const char *daemons[] = {"server", "controller"};

    if (!is_here(authority, node)) {
        print_copy(authority, node, bundle, "*", INSTALLED_DIR,
                   " && systemctl enable --now cairn-server cairn-controller");
        return;
    }
    for (size_t i = 0; i < MIN(authority->config.node_count, COUNT_OF(daemons)); i++)
        printf("  cairn %s --config %s/cluster.ini --node %s &\n", daemons[i],
               handout_word(authority, bundle), node);
}

static const char *installed_tls_dir(struct authority *authority)
{
    return authority_format(authority, INSTALLED_DIR "/%s", authority->tls);
}

void handout_print_update(struct authority *authority, const char *node, const char *bundle,
                          const char *files)
{
    print_copy(authority, node, authority_format(authority, "%s/%s", bundle, authority->tls), files,
               installed_tls_dir(authority), "");
}

void handout_print_updates(struct authority *authority, const char *files)
{
    for (size_t i = 0; i < authority->config.node_count; i++) {
        const char *node = authority->config.nodes[i].id;

        handout_print_update(authority, node,
                             authority_format(authority, "%s/hosts/%s", authority->home, node),
                             files);
    }
}

void handout_print_shared(struct authority *authority, const char *file)
{
    for (size_t i = 0; i < authority->config.node_count; i++)
        print_copy(authority, authority->config.nodes[i].id, authority->config.tls_dir, file,
                   installed_tls_dir(authority), "");
}
