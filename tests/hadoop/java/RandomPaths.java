import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/**
 * Paths for RandomCalls, most of which exist or nearly do. The real NameNode is asked what is there.
 *
 * <p>Snapshots count toward quotas only in HDFS, so the two are kept apart: quotas are below QUOTAS,
 * snapshots below SNAPSHOTS, and nothing is moved into or out of the former.
 */
final class RandomPaths {
  static final String QUOTAS = "/q";
  static final String SNAPSHOTS = "/s";
  static final String PLAIN = "/t";
  static final List<String> ZONES = List.of(QUOTAS, SNAPSHOTS, PLAIN);

  private static final int MAX_DEPTH = 4;
  private static final List<String> NAMES = List.of("a", "b", "c", "ab", "\u00E9");
  private static final List<String> ODD_NAMES = List.of(".snapshot", ".reserved", "a b", "%2F", "*",
      "-", "...", "\uD83D\uDE00", "\t", "n".repeat(255), "n".repeat(256), "\u00E9".repeat(128));

  private final Random random;
  private final Side hdfs;

  RandomPaths(Random random, Side hdfs) {
    this.random = random;
    this.hdfs = hdfs;
  }

  static String parentOf(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }

  /** Null if it is missing, or cannot be reached. */
  HdfsFileStatus statusOf(String path) {
    try {
      return hdfs.superuser.getFileLinkInfo(path);
    } catch (IOException unreachable) {
      return null;
    }
  }

  String name() {
    List<String> names = random.nextInt(12) == 0 ? ODD_NAMES : NAMES;
    return names.get(random.nextInt(names.size()));
  }

  /** Goes down from {@code top} by chance, until it stops at an inode that is wanted or can go no further. */
  String existing(String top, Predicate<HdfsFileStatus> isWanted, boolean entersSnapshots)
      throws IOException {
    String path = top;
    HdfsFileStatus status = statusOf(top);
    boolean isLive = true;

    while (status.isDirectory() && !(isWanted.test(status) && random.nextInt(4) == 0)) {
      if (isLive && entersSnapshots && status.isSnapshotEnabled() && random.nextInt(3) == 0
          && !hdfs.list(path + "/.snapshot", false).isEmpty()) {
        path += "/.snapshot";
        isLive = false;
      }
      List<HdfsFileStatus> entries = hdfs.list(path, false).stream()
          .filter(entry -> entry.isDirectory() || isWanted.test(entry)).toList();
      if (entries.isEmpty()) {
        break;
      }
      status = entries.get(random.nextInt(entries.size()));
      path += "/" + status.getLocalName();
    }
    return path;
  }

  /** One that is probably free, perhaps below missing directories, a file or a symlink. */
  String fresh(String top) throws IOException {
    String path = existing(top, random.nextInt(12) == 0 ? any -> true : HdfsFileStatus::isDirectory,
        random.nextInt(8) == 0);

    while (path.split("/").length > MAX_DEPTH + 1) {
      path = parentOf(path);
    }
    do {
      path += "/" + name();
    } while (random.nextInt(6) == 0);
    return path;
  }
}
