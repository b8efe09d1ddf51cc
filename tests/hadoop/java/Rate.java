import java.util.ArrayList;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Tool;

/**
 * OPERATION COUNT THREADS: times one of `cairn bench`'s operations through the stock client, in
 * directories of 1,000 files, and prints JSON as that does.
 */
public final class Rate extends Configured implements Tool {
  private static final int FILES_PER_DIRECTORY = 1000;
  private static final int FILES_TO_READ = 5 * FILES_PER_DIRECTORY;

  private interface Operation {
    boolean succeeds(int number) throws Exception;
  }

  private final String base = "/rate/" + System.nanoTime();

  @Override
  public int run(String[] arguments) throws Exception {
    FileSystem fs = FileSystem.get(getConf());
    String name = arguments[0];
    int count = Integer.parseInt(arguments[1]);
    Operation create = number -> {
      fs.create(file(number), false).close();
      return true;
    };
    Operation operation = switch (name) {
      case "create" -> create;
      case "mkdir" -> number -> fs.mkdirs(file(number));
      case "stat" -> number -> fs.getFileStatus(file(number % FILES_TO_READ)).isFile();
      case "list" -> number ->
          fs.listStatus(file(number * 997 % FILES_TO_READ).getParent()).length > 0;
      case "rename" -> number -> fs.rename(file(number), file(number).suffix(".done"));
      case "delete" -> number -> fs.delete(file(number), false);
      default -> throw new IllegalArgumentException(name);
    };

    repeat(create, switch (name) {
      case "stat", "list" -> FILES_TO_READ;
      case "rename", "delete" -> count;
      default -> 0;
    }, 64);
    long startNs = System.nanoTime();
    repeat(operation, count, Integer.parseInt(arguments[2]));
    System.out.printf("{\"ops\": %d, \"ops_per_second\": %d}%n", count,
        count * 1_000_000_000L / (System.nanoTime() - startNs));
    return 0;
  }

  private Path file(int number) {
    return new Path(base + "/day-" + number / FILES_PER_DIRECTORY + "/part-" + number + ".parquet");
  }

  private static void repeat(Operation operation, int count, int threads) throws Exception {
    var pool = Executors.newFixedThreadPool(threads);
    var lanes = new ArrayList<Callable<Void>>();

    for (int lane = 0; lane < threads; lane++) {
      int first = lane;
      lanes.add(() -> {
        for (int number = first; number < count; number += threads) {
          if (!operation.succeeds(number)) {
            throw new IllegalStateException("call " + number + " failed");
          }
        }
        return null;
      });
    }
    try {
      for (Future<Void> lane : pool.invokeAll(lanes)) {
        lane.get();
      }
    } finally {
      pool.shutdown();
    }
  }
}
