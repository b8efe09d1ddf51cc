import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.Options.Rename;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSClient;

/** Random calls that make, move and delete names. */
record NameCalls(RandomCalls calls) {
  void offer() {
    calls.offer(24, this::mkdirs);
    calls.offer(3, this::symlink);
    calls.offer(20, this::rename);
    calls.offer(10, this::delete);
  }

  private void mkdirs() throws Exception {
    String path = calls.pathToMake();
    FsPermission mode = calls.anyMode();
    boolean parents = !calls.oneIn(3);
    Call call = calls.of("mkdirs", path).with(mode, parents);

    calls.known.makeWithParents(
        path, () -> call.ask((client, side) -> client.mkdirs(path, mode, parents)));
  }

  private void symlink() throws Exception {
    String path = calls.paths.fresh(calls.zone);
    String target = calls.pick(List.of("a", "a", "../b", "/t/elsewhere", "/t", "/.reserved/raw/t"));
    Call call = calls.of("createSymlink", path).with(target);

    calls.known.makeWithParents(
        path, () -> call.order(client -> client.createSymlink(target, path, true)));
  }

  private void rename() throws Exception {
    String source = calls.pathToRemove();
    if (!calls.zone.equals(RandomPaths.QUOTAS) && calls.oneIn(3)) {
      calls.zone = calls.pick(List.of(RandomPaths.SNAPSHOTS, RandomPaths.PLAIN));
    }
    String destination = calls.oneIn(20) ? source
        : calls.oneIn(3)                 ? calls.pathToRemove()
                                         : calls.paths.fresh(calls.zone);

    if (!calls.known.wouldChangeSnapshots(source, destination)) {
      calls.known.move(source, destination, () -> rename(source, destination));
    }
  }

  private void rename(String source, String destination) throws Exception {
    if (calls.oneIn(2)) {
      calls.of("rename", source, destination)
          .ask((client, side) -> renameInto(client, source, destination));
      return;
    }
    boolean overwrites = calls.oneIn(2) && !calls.known.isGuardedBySticky(calls.user, destination);
    Rename option = calls.oneIn(5) ? Rename.TO_TRASH : overwrites ? Rename.OVERWRITE : Rename.NONE;
    calls.of("rename2", source, destination)
        .with(option)
        .order(client -> client.rename(source, destination, option));
  }

  @SuppressWarnings("deprecation") // It is what FileSystem.rename calls.
  static boolean renameInto(DFSClient client, String source, String destination)
      throws IOException {
    return client.rename(source, destination);
  }

  private void delete() throws Exception {
    String path = calls.pathToRemove();
    boolean recursive = !calls.oneIn(3);

    calls.of("delete", path).with(recursive).ask((client, side) -> client.delete(path, recursive));
  }
}
