/* Any bytes as the configuration file: it is refused by name, or is one that a node can rely on. */
#include "config/address.h"
#include "server/io/file.h"
#include "tests/fuzz/harness.h"
#include "tests/server/damage.h"

static struct address check_address(struct trial *trial, const struct config *config,
                                    const char *text)
{
    struct address address;

    assert_ok(address_parse(text, &address, &trial->err), &trial->err);
    assert_true(!address.is_numeric || config_trusts(config, (struct sockaddr *)&address.numeric));
    return address;
}

static void check_nodes(struct trial *trial, const struct config *config)
{
    struct address addresses[2 * CONFIG_MAX_NODES];
    size_t count = 0;

    assert_in_range(config->node_count, 1, CONFIG_MAX_NODES);
    for (size_t i = 0; i < config->node_count; i++) {
        const struct node_config *node = &config->nodes[i];

        assert_in_range(strlen(node->id), 1, NODE_ID_SIZE - 1);
        assert_int_equal(config_find_node(config, node->id), i);
        assert_in_range(strlen(node->data_dir), 2, CONFIG_PATH_SIZE - 1);
        assert_true(node->data_dir[0] == '/' && strstr(node->data_dir, "//") == NULL);
        addresses[count++] = check_address(trial, config, node->client_address);
        addresses[count++] = check_address(trial, config, node->peer_address);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t other = 0; other < i; other++)
            assert_false(address_same_socket(&addresses[i], &addresses[other]));
}

static void run(struct trial *trial, struct bytes input)
{
    const char *path = trial_path(trial, "cluster.ini");
    struct config config;

    write_contents(path, input);
    int rc = config_load(&config, path, &trial->err);
    if (rc != 0) {
        assert_int_equal(rc, CAIRN_INVALID_ARGUMENT);
        assert_contains(trial->err.message, path);
        assert_one_line(bytes_of_string(trial->err.message));
        return;
    }
    assert_true(config.heartbeat_ms > 0 && config.lease_ms / config.heartbeat_ms >= 3);
    assert_true(config.writer_soft_limit_ms <= config.writer_hard_limit_ms);
    assert_in_range(config.segment_bytes, 64 * KIB, 1024 * MIB);
    assert_in_range(strlen(config.anonymous_user), 1, PRINCIPAL_SIZE - 1);
    check_nodes(trial, &config);
}

/* As it is, and with the defaults that it shows as "#key = value" switched on. */
static void save_example(void *context, const char *name)
{
    struct trial *trial = context;

    if (strstr(name, ".ini") == NULL)
        return;
    struct bytes text = read_contents(trial, trial_format(trial, EXAMPLES_DIRECTORY "/%s", name));
    uint8_t *data = (uint8_t *)text.data;

    save_seed(text);
    for (size_t i = 0; i + 1 < text.size; i++)
        if (data[i] == '#' && data[i + 1] >= 'a')
            data[i] = ' ';
    save_seed(text);
}

static void write_seeds(struct trial *trial)
{
    assert_ok(path_list(EXAMPLES_DIRECTORY, trial, save_example, &trial->err), &trial->err);
    save_seed(bytes_of_string("\xef\xbb\xbf[cluster]\r\n"
                              "trusted_networks = fd00::/64, 192.0.2.1 ; two\r\n"
                              "[checkpoint]\r\n"
                              "log_size = 1.5 GiB\r\n"
                              "[node a]\r\n"
                              "client_address = [fd00::1]:7400\r\n"
                              "peer_address = 'localhost:7401'\r\n"
                              "data_dir = \"./a\"\r\n"
                              "[node b]\r\n"
                              "client_address = [::1]:7410\r\n"
                              "peer_address = 127.0.0.1:7411\r\n"
                              "data_dir = ab\r\n"));
}

const struct fuzzer fuzzer = {write_seeds, .run_bytes = run};
