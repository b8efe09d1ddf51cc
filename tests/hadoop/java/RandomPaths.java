import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.server.protocol.NamenodeProtocols;

/**
 * Paths for RandomCalls, most of which exist or nearly do. The real NameNode is asked what is
 * there.
 *
 * <p>Snapshots count toward quotas only in HDFS, so the two are kept apart: quotas are below
 * QUOTAS, snapshots below SNAPSHOTS, and nothing is moved into or out of the former.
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
  private final NamenodeProtocols hdfs =
      Host.nameNode.getRpcServer(); // RPC would cost more than the calls that are compared.

  RandomPaths(Random random) {
    this.random = random;
  }

  static String parentOf(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }

  /** Null if it is missing, or cannot be reached. */
  HdfsFileStatus statusOf(String path) {
    try {
      return hdfs.getFileLinkInfo(path);
    } catch (IOException unreachable) {
      return null;
    }
  }

  List<HdfsFileStatus> list(String directory) throws IOException {
    return List.of(
        hdfs.getListing(directory, HdfsFileStatus.EMPTY_NAME, false).getPartialListing());
  }

  List<String> snapshottable() throws IOException {
    var all = hdfs.getSnapshottableDirListing();
    return all == null ? List.of()
                       : Stream.of(all)
                             .map(each -> each.getFullPath().toUri().getPath())
                             .filter(path -> path.startsWith(SNAPSHOTS))
                             .toList();
  }

  /** The directory at or above the path that allows snapshots, or null. */
  String snapshottableAbove(String path) {
    for (; !path.equals("/"); path = parentOf(path)) {
      HdfsFileStatus status = statusOf(path);
      if (status != null && status.isSnapshotEnabled()) {
        return path;
      }
    }
    return null;
  }

  /** Does it, or a directory above it, hold more names than its quota allows? */
  boolean isOverQuota(String path) throws IOException {
    for (; path.startsWith(QUOTAS); path = parentOf(path)) {
      var usage = hdfs.getQuotaUsage(path);
      if (usage.getQuota() > 0 && usage.getFileAndDirectoryCount() > usage.getQuota()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Would it move a directory out from under snapshots? HDFS's may then show what it gains later.
   */
  boolean leavesSnapshots(String source, String destination) {
    HdfsFileStatus status = statusOf(source);

    if (status == null || !status.isDirectory() || source.contains("/.snapshot")) {
      return false;
    }
    String above = snapshottableAbove(parentOf(source));
    return above != null && !destination.startsWith(above + "/");
  }

  String name() {
    List<String> names = random.nextInt(12) == 0 ? ODD_NAMES : NAMES;
    return names.get(random.nextInt(names.size()));
  }

  /**
   * Goes down from {@code top} by chance, until it stops at an inode that is wanted or can go no
   * further.
   */
  String existing(String top, Predicate<HdfsFileStatus> isWanted, boolean entersSnapshots)
      throws IOException {
    String path = top;
    HdfsFileStatus status = statusOf(top);
    boolean isLive = true;

    while (status.isDirectory() && !(isWanted.test(status) && random.nextInt(4) == 0)) {
      if (isLive && entersSnapshots && status.isSnapshotEnabled() && random.nextInt(3) == 0
          && !list(path + "/.snapshot").isEmpty()) {
        path += "/.snapshot";
        isLive = false;
      }
      List<HdfsFileStatus> entries =
          list(path).stream().filter(entry -> entry.isDirectory() || isWanted.test(entry)).toList();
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
    String path = existing(top,
        random.nextInt(12) == 0 ? RandomCalls.ANY : RandomCalls.DIRECTORY,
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
