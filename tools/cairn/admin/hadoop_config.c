/* `cairn admin hadoop-config`. */
#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/config.h"
#include "tools/cairn/commands.h"
#include "tools/common/output.h"

#define OPTION_OBSERVER_READS 1
#define PROVIDERS "org.apache.hadoop.hdfs.server.namenode.ha."

/* Takes both. */
static void set(json_t *properties, char *name, json_t *value)
{
    json_object_set_new(properties, name, value);
    free(name);
}

static json_t *describe(const struct config *config, bool reads_from_observers)
{
    const char *service = config_nameservice(config);
    bool has_tls = config->tls_dir[0] != '\0';
    json_t *properties = json_pack("{so ss}", "fs.defaultFS", json_sprintf("hdfs://%s", service),
                                   "dfs.nameservices", service);
    char ids[CONFIG_MAX_NODES * NODE_ID_SIZE] = "";

    for (const struct node_config *node = config->nodes; node < config->nodes + config->node_count;
         node++) {
        if (node->hadoop_address[0] == '\0')
            continue;
        text_join(ids, sizeof ids, ",", node->id);
        set(properties, must_format("dfs.namenode.rpc-address.%s.%s", service, node->id),
            json_string(node->hadoop_address));
        if (node->http_address[0] != '\0')
            set(properties,
                must_format("dfs.namenode.http%s-address.%s.%s", has_tls ? "s" : "", service,
                            node->id),
                json_string(node->http_address));
    }
    set(properties, must_format("dfs.ha.namenodes.%s", service), json_string(ids));
    set(properties, must_format("dfs.client.failover.proxy.provider.%s", service),
        json_string(reads_from_observers ? PROVIDERS "ObserverReadProxyProvider"
                                         : PROVIDERS "ConfiguredFailoverProxyProvider"));
    /* `hdfs haadmin -failover` insists on a fence. Cairn's is in its log. */
    json_object_update_new(
        properties,
        json_pack("{ss so so so}", "dfs.ha.fencing.methods", "shell(true)", "dfs.blocksize",
                  json_sprintf("%" PRIu64, config->hadoop.block_bytes), "dfs.replication",
                  json_sprintf("%" PRIu64, config->hadoop.replication), "dfs.heartbeat.interval",
                  json_sprintf("%" PRIu64 "ms", config->hadoop.heartbeat_ms)));
    return properties;
}

static void print_xml(json_t *properties)
{
    xmlTextWriter *writer = xmlNewTextWriter(xmlOutputBufferCreateFile(stdout, NULL));
    const char *name;
    json_t *value;

    CHECK(writer != NULL);
    xmlTextWriterSetIndent(writer, true);
    xmlTextWriterSetIndentString(writer, BAD_CAST "  ");
    xmlTextWriterStartDocument(writer, NULL, NULL, NULL);
    xmlTextWriterStartElement(writer, BAD_CAST "configuration");
    json_object_foreach(properties, name, value)
    {
        xmlTextWriterStartElement(writer, BAD_CAST "property");
        xmlTextWriterWriteElement(writer, BAD_CAST "name", BAD_CAST name);
        xmlTextWriterWriteElement(writer, BAD_CAST "value", BAD_CAST json_string_value(value));
        xmlTextWriterEndElement(writer);
    }
    xmlTextWriterEndDocument(writer);
    xmlFreeTextWriter(writer);
    json_decref(properties);
}

static int load(const struct invocation *invocation, struct config *config)
{
    const char *path = options_config_path(invocation->options.cairn.config);
    struct cairn_error err;

    if (path == NULL)
        return report(EXIT_USAGE, "give the cluster's file with --config or CAIRN_CONFIG; that of "
                                  "`cairn dev` is cluster.ini in its directory");
    if (config_load(config, path, &err) != 0)
        return report(EXIT_USAGE, "%s", err.message);
    for (size_t i = 0; i < config->node_count; i++)
        if (config->nodes[i].hadoop_address[0] != '\0')
            return 0;
    return report(EXIT_USAGE, "no node has a hadoop_address; give each one, and list the networks "
                              "of the clients and the DataNodes in [hadoop]");
}

static int run_hadoop_config(struct invocation *invocation)
{
    struct config *config = must_malloc(sizeof *config);
    int status = load(invocation, config);

    if (status == 0)
        (invocation->options.json ? output_json : print_xml)(
            describe(config, invocation_has(invocation, OPTION_OBSERVER_READS)));
    free(config);
    return status;
}

const struct command hadoop_config_command = {
    .name = "hadoop-config",
    .summary = "Print the XML that points Hadoop's clients and DataNodes at the cluster",
    .details = "It reads only the configuration file. The one document will do as both "
               "core-site.xml and hdfs-site.xml.",
    .example = "cairn admin hadoop-config --config cluster.ini > core-site.xml",
    .options = OPTIONS({"observer-reads", OPTION_OBSERVER_READS, NULL, 0,
                        "Have clients read from observers, or from standbys if there are none", 0}),
    .run = run_hadoop_config,
};
