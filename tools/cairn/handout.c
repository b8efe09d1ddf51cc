#include "tools/cairn/handout.h"

#include <stdio.h>

#include "tls/layout.h"

#define INSTALLED_DIR "/etc/cairn"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@:"

const char *handout_word(struct authority *authority, const char *text)
{
    struct buffer escaped = {0};

    if (text[strspn(text, PLAIN_CHARACTERS)] == '\0' && text[0] != '\0')
        return text;
    for (const char *at = text; *at != '\0'; at++)
        buffer_append(&escaped, *at == '\'' ? bytes_of_string("'\\''") : bytes_of(at, 1));
    const char *word = authority_path(authority, "'%.*s'", (int)escaped.size,
                                      escaped.size > 0 ? (const char *)escaped.data : "");
    buffer_free(&escaped);
    return word;
}

/* The files arrive private, and only then become the service's. */
static void print_copy(struct authority *authority, const char *node, const char *from,
                       const char *files, const char *to, const char *then)
{
    const struct config *config = &authority->config;
    struct node_hosts hosts = layout_hosts_of(&config->nodes[config_find_node(config, node)]);

    printf("  (cd %s && tar c %s) | ssh root@%s 'tar xoC %s && chown -R cairn: " INSTALLED_DIR
           "/%s%s'\n",
           handout_word(authority, from), files, hosts.names[0], to, authority->tls, then);
}

void handout_print_install(struct authority *authority, const char *node, const char *bundle)
{
    print_copy(authority, node, bundle, "*", INSTALLED_DIR,
               " && systemctl enable --now cairn-server cairn-controller");
}

static const char *installed_tls_dir(struct authority *authority)
{
    return authority_path(authority, INSTALLED_DIR "/%s", authority->tls);
}

void handout_print_update(struct authority *authority, const char *node, const char *bundle,
                          const char *files)
{
    print_copy(authority, node, authority_path(authority, "%s/%s", bundle, authority->tls), files,
               installed_tls_dir(authority), "");
}

void handout_print_updates(struct authority *authority, const char *files)
{
    for (size_t i = 0; i < authority->config.node_count; i++) {
        const char *node = authority->config.nodes[i].id;

        handout_print_update(authority, node,
                             authority_path(authority, "%s/hosts/%s", authority->home, node),
                             files);
    }
}

void handout_print_shared(struct authority *authority, const char *file)
{
    for (size_t i = 0; i < authority->config.node_count; i++)
        print_copy(authority, authority->config.nodes[i].id, authority->config.tls_dir, file,
                   installed_tls_dir(authority), "");
}
