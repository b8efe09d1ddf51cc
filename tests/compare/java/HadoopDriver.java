import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Tool;

/** ORDER: runs it through the stock client, with a thread for each of its clients. */
public final class HadoopDriver extends Configured implements Tool {
  private static final int FILLING_THREADS = 128;
  private static final double FILLING_SECONDS = 1e6;

  private FileSystem fs;

  @Override
  public int run(String[] arguments) throws Exception {
    Order order = Order.parse(arguments, 0);
    Workload workload = Workload.of(order);
    Tree stock = workload.stock();

    fs = FileSystem.get(getConf());
    fs.getFileStatus(new Path("/")); // Finding the active is not timed.
    if (stock != null && !fs.exists(new Path(stock.marker()))) {
      repeat(Workload.filling(stock, order.files()), FILLING_THREADS, FILLING_SECONDS);
      perform(new Step(Step.Kind.CREATE, stock.marker()));
    }
    repeat(workload, order.clients(), order.seconds()).print();
    return 0;
  }

  private boolean perform(Step step) throws IOException {
    var path = new Path(step.path());

    return switch (step.kind()) {
      case CREATE -> {
        fs.create(path, false).close();
        yield true;
      }
      case MKDIR -> fs.mkdirs(path);
      case STAT -> fs.getFileStatus(path).isFile();
      case LIST -> fs.listStatus(path).length > 0;
      case RENAME -> fs.rename(path, new Path(step.destination()));
      case DELETE -> fs.delete(path, false);
    };
  }

  private Meter repeat(Workload workload, int threads, double seconds) throws Exception {
    var pool = Executors.newFixedThreadPool(threads);
    var calls = new AtomicLong();
    var meter = new Meter(seconds);
    Callable<Void> lane = () -> {
      for (Step step; (step = workload.steps().apply(calls.getAndIncrement())) != null;) {
        long startNs = System.nanoTime();
        if (meter.isOverAt(startNs)) {
          break;
        }
        if (!perform(step)) {
          throw new IOException(step + " was refused");
        }
        meter.answered(startNs, 1);
      }
      return null;
    };

    try {
      for (Future<Void> each : pool.invokeAll(Collections.nCopies(threads, lane))) {
        each.get();
      }
    } finally {
      pool.shutdown();
    }
    return meter;
  }
}
