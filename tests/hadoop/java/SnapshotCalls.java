import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.protocol.SnapshotStatus;
import org.apache.hadoop.hdfs.protocol.SnapshottableDirectoryStatus;

/** Random calls about snapshots. */
record SnapshotCalls(RandomCalls calls, FileCalls files) {
  private static final List<String> NAMES = List.of("s", "s1", "\u00E9");
  private static final List<String> ODD_NAMES = List.of(".snapshot", "a/b", "n".repeat(256));

  void offer() {
    calls.offer(12, this::change);
    calls.offer(4, this::list);
    calls.offer(6, this::diff);
  }

  private String snapshottablePath() throws IOException {
    List<String> all = calls.paths.snapshottable();

    calls.zone = RandomPaths.SNAPSHOTS;
    return all.isEmpty() || calls.oneIn(4) ? calls.pathToChange(RandomCalls.DIRECTORY)
                                           : calls.pick(all);
  }

  private void change() throws Exception {
    String path = snapshottablePath();
    String name = calls.pick(calls.oneIn(20) ? ODD_NAMES : NAMES);
    String oldName = calls.pick(NAMES);
    int choice = calls.random.nextInt(12);

    calls.preferOwnerOf(path);
    calls.user = choice < 4 && !calls.oneIn(4) ? calls.test.superuser() : calls.user;
    switch (choice) {
      case 0, 1 -> calls.of("allowSnapshot", path).order(client -> client.allowSnapshot(path));
      case 2, 3 ->
        calls.of("disallowSnapshot", path).order(client -> client.disallowSnapshot(path));
      case 4, 5 ->
        calls.of("createSnapshot", path)
            .with(name)
            .ask((client, side) -> client.createSnapshot(path, name));
      case 6 ->
        calls.of("renameSnapshot", path)
            .with(oldName, name)
            .order(client -> client.renameSnapshot(path, oldName, name));
      case 7, 8 -> files.createAt(path + "/.snapshot/" + oldName + "/" + calls.paths.name());
      default ->
        calls.of("deleteSnapshot", path)
            .with(oldName)
            .order(client -> client.deleteSnapshot(path, oldName));
    }
  }

  private static <T> Stream<String> describeAll(T[] all, Function<T, Object> describe) {
    return Stream.ofNullable(all).flatMap(Stream::of).map(describe).map(Object::toString);
  }

  private static Object describeDirectory(SnapshottableDirectoryStatus each) {
    return List.of(each.getFullPath(), each.getSnapshotNumber(), each.getSnapshotQuota(),
        each.getDirStatus().getOwner());
  }

  private static Object describeSnapshot(SnapshotStatus each) {
    return List.of(each.getFullPath(), each.getDirStatus().getPermission());
  }

  private void list() throws Exception {
    String path = snapshottablePath();
    String snapshots = path + "/.snapshot";

    switch (calls.random.nextInt(3)) {
      case 0 -> calls.of("getSnapshottableDirListing").ask((client, side) -> {
        var all = client.getSnapshottableDirListing();
        return describeAll(all, SnapshotCalls::describeDirectory).sorted().toList();
      });
      case 1 ->
        calls.of("getSnapshotListing", path)
            .excusing(calls.known.forHiddenPath(calls.user, path))
            .ask((client, side) -> {
        var all = client.getSnapshotListing(path);
        return describeAll(all, SnapshotCalls::describeSnapshot).toList();
      });
      default ->
        calls.of("getListing", snapshots)
            .ask((client, side) -> LookupCalls.page(client, snapshots, ""));
    }
  }

  private static String report(DFSClient client, String path, String from, String to)
      throws IOException {
    return client.getSnapshotDiffReport(path, from, to)
        .getDiffList()
        .stream()
        .map(Objects::toString)
        .sorted()
        .collect(Collectors.joining("\n"));
  }

  private void diff() throws Exception {
    String path = snapshottablePath();
    String from = calls.oneIn(8) ? "" : calls.pick(NAMES);
    String to = calls.oneIn(2) ? "" : calls.pick(NAMES);

    if (path.contains("/.snapshot") || calls.known.isLackedBySnapshot(path, List.of(from, to))) {
      return;
    }
    calls.of("getSnapshotDiffReport", path)
        .with(from, to)
        .excusing(calls.known.forDiff(calls.user, path, List.of(from, to)))
        .ask((client, side) -> report(client, path, from, to));
  }
}
