import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.UnresolvedPathException;
import org.apache.hadoop.security.AccessControlException;

/**
 * How Differential recognises the rows of docs/hadoop-differences.md, or steers around them. Each
 * meeting is counted. Whether a difference applies is asked of HDFS, and never of Cairn.
 */
final class KnownDifferences {
  private static final String SNAPSHOTS = "/.snapshot";

  private final Differential test;
  private final RandomPaths paths;

  KnownDifferences(Differential test, RandomPaths paths) {
    this.test = test;
    this.paths = paths;
  }

  private boolean note(String difference, boolean applies) {
    if (applies) {
      test.count("difference", difference, 1);
    }
    return applies;
  }

  private static boolean isDenial(Side.Outcome outcome) {
    return outcome.is(AccessControlException.class);
  }

  private boolean lacks(String user, FsAction rights, String path) {
    return isDenial(test.hdfs.run(user, (client, side) -> {
      client.checkAccess(path, rights);
      return null;
    }));
  }

  private boolean lacksAbove(String user, FsAction rights, String path) {
    String parent = RandomPaths.parentOf(path);
    HdfsFileStatus status = paths.statusOf(parent);

    return !path.equals("/")
        && (status != null && status.isDirectory() && lacks(user, rights, parent)
            || lacksAbove(user, rights, parent));
  }

  // Rights

  /** HDFS goes by the directory as it was: in the snapshot that is named, or else in the newest. */
  private boolean differsInSearch(String user, String path, boolean isDeniedByCairn) {
    int end = (path + "/").indexOf(SNAPSHOTS + "/");
    HdfsFileStatus directory = end > 0 ? paths.statusOf(path.substring(0, end)) : null;

    if (directory == null || !directory.isSnapshotEnabled()) {
      return false;
    }
    if (isDeniedByCairn) {
      return lacks(user, FsAction.EXECUTE, path.substring(0, end));
    }
    int slash = path.indexOf('/', end + SNAPSHOTS.length() + 1);
    String top = slash < 0 ? path : path.substring(0, slash);
    return (top.endsWith(SNAPSHOTS) || paths.statusOf(top) == null)
        && lacks(user, FsAction.EXECUTE, top);
  }

  private boolean differsInSearch(
      String user, List<String> several, Side.Outcome hdfs, Side.Outcome cairn) {
    return note("the way into snapshots needs x on the directory as it is now",
        isDenial(hdfs) != isDenial(cairn)
            && several.stream().anyMatch(path -> differsInSearch(user, path, isDenial(cairn))));
  }

  Call.Excuse onTheWayIntoSnapshots(Call call) {
    return (hdfs, cairn) -> differsInSearch(call.user, call.paths, hdfs, cairn);
  }

  Call.Excuse forLocations(String user, String path) {
    return (hdfs, cairn) -> note("locations are for those who may read the file",
        isDenial(cairn) && lacks(user, FsAction.READ, path));
  }

  Call.Excuse forHiddenPath(String user, String path) {
    return (hdfs, cairn) -> note("nothing is said of a path without x",
        isDenial(cairn) && lacksAbove(user, FsAction.EXECUTE, path));
  }

  Call.Excuse forId(String user, String path) {
    return (hdfs, cairn) -> note("an id needs rx above",
        cairn.text().equals(Side.MISSING) && lacksAbove(user, FsAction.READ_EXECUTE, path))
        || note("a symlink keeps its id", paths.statusOf(path).isSymlink()
            && hdfs.is(FileNotFoundException.class) && cairn.is(UnresolvedPathException.class));
  }

  boolean isStoppedBySticky(Side.Outcome hdfs, Side.Outcome cairn) {
    return note("the sticky bit stops no read",
        isDenial(hdfs) && hdfs.failure().getMessage().contains("by sticky bit"));
  }

  // Diffs

  /** All that a diff goes by, which leaves out the times. */
  private record Version(String path, boolean isDirectory, List<Object> state) {}

  private void gather(String path, Map<Long, Version> versions) throws IOException {
    HdfsFileStatus status = paths.statusOf(path);

    if (status == null) {
      return;
    }
    var state = new ArrayList<Object>(List.of(status.getLen(), status.getReplication(),
        status.getOwner(), status.getGroup(), status.getPermission()));
    state.add(test.hdfs.describeExtras(path, status));
    versions.put(status.getFileId(), new Version(path, status.isDirectory(), state));
    if (!status.isDirectory()) {
      return;
    }
    for (HdfsFileStatus entry : paths.list(path)) {
      state.add(List.of(entry.getLocalName(), entry.getFileId()));
      gather(Side.join(path, entry.getLocalName()), versions);
    }
  }

  private Map<Long, Version> versionsBelow(String top) throws IOException {
    var versions = new HashMap<Long, Version>();
    gather(top, versions);
    return versions;
  }

  /** Does the line say "M" of something that is the same at both ends? */
  private boolean isUndone(String line, List<String> ends) throws IOException {
    for (int i = 0; line.startsWith("M\t.") && i < ends.size(); i++) {
      HdfsFileStatus status = paths.statusOf(ends.get(i) + line.substring("M\t.".length()));
      Version one = status == null ? null : versionsBelow(ends.get(i)).get(status.getFileId());
      Version other = one == null ? null : versionsBelow(ends.get(1 - i)).get(status.getFileId());
      if (other != null && Objects.equals(one.state(), other.state())) {
        return true;
      }
    }
    return false;
  }

  private boolean differsInUndoneChanges(List<String> ends, Side.Outcome hdfs, Side.Outcome cairn)
      throws IOException {
    var extra = new ArrayList<>(hdfs.text().lines().toList());

    if (hdfs.failure() != null || !cairn.text().lines().allMatch(extra::remove)) {
      return false;
    }
    for (String line : extra) {
      if (!isUndone(line, ends) && !line.matches("R\t(.*) -> \\1")) {
        return false;
      }
    }
    return true;
  }

  private boolean lacksWithin(String user, List<String> ends) throws IOException {
    for (String end : ends) {
      for (Version version : versionsBelow(end).values()) {
        if (version.isDirectory() && lacks(user, FsAction.READ_EXECUTE, version.path())) {
          return true;
        }
      }
    }
    return false;
  }

  /** The directory in each of two snapshots. An empty name stands for the present. */
  private List<String> endsOf(String path, List<String> names) {
    String top = Objects.requireNonNullElse(paths.snapshottableAbove(path), path);
    String rest = path.substring(top.length());

    return names.stream()
        .map(name -> name.isEmpty() ? path : top + SNAPSHOTS + "/" + name + rest)
        .toList();
  }

  /** Does one of the snapshots lack the directory, at the path that it has now? */
  boolean isLackedBySnapshot(String path, List<String> names) {
    String top = paths.snapshottableAbove(path);
    HdfsFileStatus now = paths.statusOf(path);

    for (int i = 0; top != null && now != null && i < names.size(); i++) {
      HdfsFileStatus then = paths.statusOf(endsOf(path, names).get(i));
      if (note("a diff needs a directory that both snapshots hold",
          paths.statusOf(endsOf(top, names).get(i)) != null
              && (then == null || then.getFileId() != now.getFileId()))) {
        return true;
      }
    }
    return false;
  }

  Call.Excuse forDiff(String user, String path, List<String> names) {
    List<String> ends = endsOf(path, names);
    List<String> ways =
        names.stream().map(name -> path + SNAPSHOTS + (name.isEmpty() ? "" : "/" + name)).toList();

    return (hdfs, cairn) -> isStoppedBySticky(hdfs, cairn)
        || differsInSearch(user, ways, hdfs, cairn)
        || note("a diff needs rx throughout", isDenial(cairn)
            && (lacks(user, FsAction.READ_EXECUTE, path) || lacksWithin(user, ends)))
        || note("a diff shows only what differs", differsInUndoneChanges(ends, hdfs, cairn));
  }

  // What would leave the two trees unequal

  /** Takes back the parents that HDFS leaves behind when it cannot make the rest of a path. */
  void makeWithParents(String path, RandomCalls.Maker maker) throws Exception {
    String first = path;

    while (paths.statusOf(RandomPaths.parentOf(first)) == null) {
      first = RandomPaths.parentOf(first);
    }
    String parent = RandomPaths.parentOf(first);
    long mtime = paths.statusOf(parent).getModificationTime();
    maker.make();
    if (note("a refused call makes no parents",
        !first.equals(path) && paths.statusOf(first) != null && paths.statusOf(path) == null)) {
      test.hdfs.superuser.delete(first, true);
      test.hdfs.superuser.setTimes(parent, mtime, -1);
    }
  }

  /** HDFS refuses the name ".snapshot" in mid-move, and putting the source back leaves a trace. */
  void move(String source, String destination, RandomCalls.Maker mover) throws Exception {
    String parent = RandomPaths.parentOf(source);
    HdfsFileStatus before = destination.endsWith(SNAPSHOTS) ? paths.statusOf(parent) : null;

    mover.make();
    if (note("a refused rename leaves the mtime", before != null
        && before.getModificationTime() != paths.statusOf(parent).getModificationTime())) {
      test.hdfs.superuser.setTimes(parent, before.getModificationTime(), -1);
    }
  }

  boolean isGuardedBySticky(String user, String path) {
    HdfsFileStatus entry = paths.statusOf(path);
    HdfsFileStatus parent = paths.statusOf(RandomPaths.parentOf(path));

    return note("the sticky bit guards against renaming over and joining",
        entry != null && parent.getPermission().getStickyBit()
            && !List.of(test.superuser(), parent.getOwner(), entry.getOwner()).contains(user));
  }

  boolean wouldBeLostToQuota(String path) throws IOException {
    return note("an overwrite is allowed over a quota",
        paths.statusOf(path) != null && paths.isOverQuota(path));
  }

  boolean wouldChangeSnapshots(String source, String destination) {
    return note("a snapshot never changes", paths.leavesSnapshots(source, destination));
  }
}
