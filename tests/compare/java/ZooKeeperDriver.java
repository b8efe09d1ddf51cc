import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.util.Tool;
import org.apache.zookeeper.KeeperException;

/**
 * SERVERS SESSION_TIMEOUT_MS ORDER: runs the order on ZooKeeper. Each of its clients is a session
 * with `depth` requests in flight, or as many as `rate` makes. A request has `batch` steps.
 */
public final class ZooKeeperDriver extends Configured implements Tool {
  private static final Order FILLING = new Order("create", 1e6, 0, 1, 16, 200, 0);

  private final List<ZooKeeperSession> sessions = new ArrayList<>();

  @Override
  public int run(String[] arguments) throws Exception {
    Order order = Order.parse(arguments, 2);
    Workload workload = Workload.of(order);
    Tree stock = workload.stock();

    try {
      while (sessions.size() < order.clients()) {
        sessions.add(new ZooKeeperSession(arguments[0], Integer.parseInt(arguments[1])));
      }
      if (stock != null && !sessions.get(0).exists(stock.marker())) {
        apply(Workload.filling(stock, order.files()), FILLING);
        sessions.get(0).create(stock.marker());
      }
      apply(workload, order).print();
    } finally {
      for (ZooKeeperSession session : sessions) {
        session.close();
      }
    }
    return 0;
  }

  private Meter apply(Workload workload, Order order) throws Exception {
    var meter = new Meter(order.seconds());
    var lanes = new ArrayList<ZooKeeperLane>();

    for (int i = 0; i < order.clients(); i++) {
      lanes.add(new ZooKeeperLane(sessions.get(i), i, workload, order, meter));
    }
    List<Thread> threads = lanes.stream().map(Thread::new).toList();
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
    for (ZooKeeperLane lane : lanes) {
      KeeperException.Code failure = lane.finish();
      if (failure != KeeperException.Code.OK) {
        throw KeeperException.create(failure);
      }
    }
    return meter;
  }
}
