import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.log4j.LogManager;

/**
 * Runs Hadoop's daemons and tools in one JVM, since starting one takes longer than most tests do.
 *
 * <p>An order is a line of fields with a NUL between them: a verb, a directory of configuration
 * files, and the verb's arguments. Its answer is a line with an exit code and a size, and then that
 * many bytes: all that it printed. The JVM ends with its input.
 */
final class Host
{
    /** The last that was started, for a tool that asks it without RPC. */
    static NameNode nameNode;

    private final Map<String, Runnable> stoppers = new HashMap<>();
    private boolean isConfigured;

    public static void main(String[] arguments) throws Exception
    {
        var orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        PrintStream answers = System.out;
        var host = new Host();

        LogManager.getRootLogger(); // It keeps the real stderr.
        DefaultMetricsSystem.setMiniClusterMode(true);
        for (String order; (order = orders.readLine()) != null;) {
            var output = new ByteArrayOutputStream();
            System.setOut(new PrintStream(output, true, UTF_8));
            System.setErr(System.out);
            int code = 1;
            try {
                code = host.obey(order.split("\0", -1));
            } catch (Throwable failure) {
                failure.printStackTrace();
            }
            byte[] printed = output.toByteArray();
            answers.println(code + " " + printed.length);
            answers.write(printed);
            answers.flush();
        }
        Runtime.getRuntime().halt(0);
    }

    private int obey(String[] order) throws Exception
    {
        Configuration conf = configuration(order[1]);

        switch (order[0]) {
        case "tool":
            return runTool(conf, order[2], order[3], Arrays.copyOfRange(order, 4, order.length));
        case "namenode":
            startNameNode(conf, order[2]);
            return 0;
        case "datanode":
            startDataNode(conf, order[2]);
            return 0;
        case "stop":
            stoppers.remove(order[2]).run();
            return 0;
        default:
            throw new IllegalArgumentException(order[0]);
        }
    }

    private Configuration configuration(String directory)
    {
        var conf = new HdfsConfiguration();

        conf.addResource(new Path(directory, "core-site.xml"));
        conf.addResource(new Path(directory, "hdfs-site.xml"));
        if (!isConfigured) {
            UserGroupInformation.setConfiguration(conf); // Users' groups are one for the JVM.
        }
        isConfigured = true;
        return conf;
    }

    private static int runTool(Configuration conf, String user, String name, String[] arguments)
        throws Exception
    {
        var constructor = Class.forName(name).getDeclaredConstructor();
        constructor.setAccessible(true); // The balancer's class is not public.
        var tool = (Tool)constructor.newInstance();
        UserGroupInformation caller = UserGroupInformation.createRemoteUser(user);

        try {
            return caller.doAs(
                (PrivilegedExceptionAction<Integer>)() -> ToolRunner.run(conf, tool, arguments));
        } finally {
            FileSystem.closeAllForUGI(caller);
        }
    }

    private void startNameNode(Configuration conf, String directory) throws Exception
    {
        conf.set("dfs.namenode.name.dir", "file://" + directory);
        if (!new File(directory).exists()) {
            NameNode.format(conf);
        }
        NameNode node = NameNode.createNameNode(new String[0], conf);
        nameNode = node;
        stoppers.put(directory, node::stop);
    }

    /** Prints the address at which it takes blocks, once it has registered with an active. */
    private void startDataNode(Configuration conf, String directory) throws Exception
    {
        conf.set("dfs.datanode.data.dir", "file://" + directory);
        DataNode node = DataNode.createDataNode(new String[0], conf);
        stoppers.put(directory, node::shutdown);
        while (!node.isDatanodeFullyStarted(true)) {
            Thread.sleep(20);
        }
        System.out.print("127.0.0.1:" + node.getXferPort());
    }
}
