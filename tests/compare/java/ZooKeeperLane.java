import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.apache.zookeeper.KeeperException.Code;

/** One session's part in a run: the calls whose number is its own, modulo the order's clients. */
final class ZooKeeperLane implements Runnable {
  /** Calls fall due together this often, as in tools/bench/schedule.h. */
  private static final long TICK_NS = 200_000;

  private final ZooKeeperSession session;
  private final Workload workload;
  private final Order order;
  private final Meter meter;
  private final List<Step> reads = new ArrayList<>();
  private final List<Step> writes = new ArrayList<>();
  private long call;
  private int inFlight;
  private Code failure = Code.OK;

  ZooKeeperLane(ZooKeeperSession session, int number, Workload workload, Order order,
      Meter meter) {
    this.session = session;
    this.call = number;
    this.workload = workload;
    this.order = order;
    this.meter = meter;
  }

  @Override
  public void run() {
    if (order.rate() == 0) {
      for (int i = 0; i < order.depth(); i++) {
        send(System.nanoTime());
      }
      return;
    }
    for (long dueNs = dueNs(); !meter.isOverAt(dueNs); dueNs = dueNs()) {
      while (System.nanoTime() - dueNs < 0) {
        LockSupport.parkNanos(dueNs - System.nanoTime());
      }
      send(dueNs);
    }
  }

  /** Waits for the last answer, and returns the first failure that was not the connection's. */
  synchronized Code finish() throws InterruptedException {
    while (inFlight > 0) {
      wait();
    }
    return failure;
  }

  private long dueNs() {
    return meter.startNs + call * 1_000_000_000 / order.rate() / TICK_NS * TICK_NS;
  }

  private synchronized void send(long dueNs) {
    List<Step> steps = nextRequest();

    if (!steps.isEmpty()) {
      inFlight++;
      session.send(steps, code -> onAnswer(code, dueNs, steps.size()));
    }
  }

  /** A multi cannot both read and write, so each kind waits until it fills one. */
  private List<Step> nextRequest() {
    for (;;) {
      Step step = workload.steps().apply(call);
      call += order.clients();
      if (step == null) {
        return take(reads.isEmpty() ? writes : reads);
      }
      List<Step> kind = step.reads() ? reads : writes;
      kind.add(step);
      if (kind.size() == order.batch()) {
        return take(kind);
      }
    }
  }

  private static List<Step> take(List<Step> steps) {
    List<Step> taken = List.copyOf(steps);

    steps.clear();
    return taken;
  }

  private synchronized void onAnswer(Code code, long dueNs, int operations) {
    // The client repeats nothing after a failover, so the run goes on until it is served again.
    boolean isCutOff = code == Code.CONNECTIONLOSS;

    if (code == Code.OK) {
      meter.answered(dueNs, operations);
    } else if (isCutOff) {
      meter.failed();
      session.forgetDirectories();
    } else if (failure == Code.OK) {
      failure = code;
    }
    long nowNs = System.nanoTime();
    if (order.rate() == 0 && failure == Code.OK && (isCutOff || !meter.isOverAt(nowNs))) {
      send(nowNs);
    }
    if (--inFlight == 0) {
      notifyAll();
    }
  }
}
