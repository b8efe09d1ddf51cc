import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.Tool;

/**
 * Writes and checks files whose names say what is in them: SEED-LENGTH.
 *
 * <pre>
 * churn DIR LOCAL   writes and reads, naming each new file in LOCAL/, until LOCAL/stop is there
 * check DIR         reads every file, and prints how many there are
 * flush FILE...     writes and flushes each, and leaves it open
 * recover FILE      takes the lease, waits until the file is closed, and reads it
 * </pre>
 */
public final class SeededFiles extends Configured implements Tool {
  private static final int WRITERS = 2;
  private static final int MAX_LENGTH = 300_000;
  private static final int FLUSH_SIZE = 50_000;

  private final List<Path> written = new CopyOnWriteArrayList<>();
  private FileSystem fs;

  @Override
  public int run(String[] arguments) throws Exception {
    var path = new Path(arguments[1]);

    fs = FileSystem.get(getConf());
    switch (arguments[0]) {
      case "churn" -> churn(path, new File(arguments[2]));
      case "check" -> checkAll(path);
      case "flush" -> flush(Arrays.copyOfRange(arguments, 1, arguments.length));
      case "recover" -> recover(path);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    return 0;
  }

  private static byte[] contentOf(Path file) {
    String[] parts = file.getName().split("-");
    var content = new byte[Integer.parseInt(parts[1])];

    new Random(Long.parseLong(parts[0])).nextBytes(content);
    return content;
  }

  private static void writeAndFlush(FSDataOutputStream out, byte[] content) throws IOException {
    for (int at = 0; at < content.length; at += FLUSH_SIZE) {
      out.write(content, at, Math.min(FLUSH_SIZE, content.length - at));
      out.hflush();
    }
  }

  private void check(Path file) throws IOException {
    try (FSDataInputStream in = fs.open(file)) {
      if (!Arrays.equals(in.readAllBytes(), contentOf(file))) {
        throw new AssertionError(file + " does not hold what was written");
      }
    }
  }

  private void checkAll(Path directory) throws IOException {
    FileStatus[] files = fs.listStatus(directory);

    for (FileStatus file : files) {
      check(file.getPath());
    }
    System.out.print(files.length);
  }

  private Void writeAndRead(Path directory, File local, int writer) throws Exception {
    var random = new Random(writer);

    for (int seed = writer; !new File(local, "stop").exists(); seed += WRITERS) {
      var file = new Path(directory, seed + "-" + random.nextInt(MAX_LENGTH));
      try (FSDataOutputStream out = fs.create(file, false)) {
        writeAndFlush(out, contentOf(file));
      }
      written.add(file);
      check(written.get(random.nextInt(written.size())));
      new File(local, file.getName()).createNewFile();
    }
    return null;
  }

  private void churn(Path directory, File local) throws Exception {
    var pool = Executors.newFixedThreadPool(WRITERS);
    List<Callable<Void>> writers =
        List.of(() -> writeAndRead(directory, local, 0), () -> writeAndRead(directory, local, 1));

    for (Future<Void> outcome : pool.invokeAll(writers)) {
      outcome.get();
    }
    pool.shutdown();
  }

  /** Its client is not in FileSystem's cache, so nothing closes it. */
  private void flush(String[] names) throws IOException {
    var own = new DistributedFileSystem();

    own.initialize(URI.create(getConf().get("fs.defaultFS")), getConf());
    for (String name : names) {
      writeAndFlush(own.create(new Path(name)), contentOf(new Path(name)));
    }
  }

  private void recover(Path file) throws Exception {
    var dfs = (DistributedFileSystem) fs;

    for (boolean isClosed = dfs.recoverLease(file); !isClosed; isClosed = dfs.isFileClosed(file)) {
      Thread.sleep(100);
    }
    check(file);
  }
}
