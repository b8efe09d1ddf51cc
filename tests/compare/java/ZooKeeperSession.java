import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.zookeeper.ClientCnxnSocketNetty;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;

/** Steps as operations on znodes, through the asynchronous client. They run in the order sent. */
final class ZooKeeperSession {
  private static final int CONNECT_SECONDS = 60;
  private static final byte[] NO_DATA = {};

  private final ZooKeeper client;
  private final Set<String> directories = new HashSet<>();

  ZooKeeperSession(String servers, int timeoutMs) throws IOException, InterruptedException {
    var connected = new CountDownLatch(1);
    var config = new ZKClientConfig();

    config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    config.setProperty(ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET,
        ClientCnxnSocketNetty.class.getName());
    client = new ZooKeeper(servers, timeoutMs, event -> {
      if (event.getState() == KeeperState.SyncConnected) {
        connected.countDown();
      }
    }, config);
    if (!connected.await(CONNECT_SECONDS, TimeUnit.SECONDS)) {
      client.close();
      throw new IOException("cannot connect to " + servers);
    }
  }

  void close() throws InterruptedException {
    client.close();
  }

  boolean exists(String path) throws InterruptedException, KeeperException {
    return client.exists(path, false) != null;
  }

  void create(String path) throws InterruptedException, KeeperException {
    client.create(path, NO_DATA, OPEN_ACL_UNSAFE, PERSISTENT);
  }

  /** For when the requests that made some may have been lost. */
  void forgetDirectories() {
    directories.clear();
  }

  /** Sends them as one request. They must all read, or all write. */
  void send(List<Step> steps, Consumer<Code> done) {
    Step first = steps.get(0);

    for (Step step : steps) {
      if (step.kind() == Step.Kind.CREATE) {
        makeParentOf(step.path());
      } else if (step.kind() == Step.Kind.RENAME) {
        makeParentOf(step.destination());
      }
    }
    if (steps.size() > 1 || first.kind() == Step.Kind.RENAME) {
      client.multi(operationsOf(steps),
          (rc, path, context, results) -> done.accept(Code.get(rc)), null);
      return;
    }
    switch (first.kind()) {
      case CREATE -> client.create(first.path(), NO_DATA, OPEN_ACL_UNSAFE, PERSISTENT,
          (rc, path, context, name) -> done.accept(Code.get(rc)), null);
      case STAT -> client.exists(first.path(), false,
          (rc, path, context, stat) -> done.accept(Code.get(rc)), null);
      // The server keeps replies for reuse only in this form, with the stat.
      case LIST -> client.getChildren(first.path(), false,
          (rc, path, context, names, stat) -> done.accept(Code.get(rc)), null);
      case DELETE -> client.delete(first.path(), -1,
          (rc, path, context) -> done.accept(Code.get(rc)), null);
      default -> throw new IllegalArgumentException(first.toString());
    }
  }

  private static List<Op> operationsOf(List<Step> steps) {
    var operations = new ArrayList<Op>();

    for (Step step : steps) {
      switch (step.kind()) {
        case CREATE -> operations.add(creation(step.path()));
        case STAT -> operations.add(Op.getData(step.path()));
        case LIST -> operations.add(Op.getChildren(step.path()));
        case DELETE -> operations.add(Op.delete(step.path(), -1));
        case RENAME ->
            operations.addAll(List.of(creation(step.destination()), Op.delete(step.path(), -1)));
        default -> throw new IllegalArgumentException(step.toString());
      }
    }
    return operations;
  }

  private static Op creation(String path) {
    return Op.create(path, NO_DATA, OPEN_ACL_UNSAFE, PERSISTENT);
  }

  /** Another session may have made it. Any other failure shows when the child is made. */
  private void makeParentOf(String path) {
    String parent = path.substring(0, path.lastIndexOf('/'));

    if (!parent.isEmpty() && directories.add(parent)) {
      makeParentOf(parent);
      client.create(parent, NO_DATA, OPEN_ACL_UNSAFE, PERSISTENT,
          (rc, made, context, name) -> { }, null);
    }
  }
}
