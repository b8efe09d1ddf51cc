import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.Options.Rename;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;

/** Random calls with paths that few clients send, and calls in safe mode. */
record OddCalls(RandomCalls calls) {
  private static final FsPermission MODE = RandomCalls.mode(0777);

  void offer() {
    calls.offer(2, () -> read(oddPath()));
    calls.offer(2, () -> change(oddPath()));
    calls.offer(1, this::tryRoot);
    calls.offer(1, this::trySafeMode);
  }

  private String oddPath() throws IOException {
    calls.zone = RandomPaths.PLAIN;
    String path = calls.pathToRemove();
    int slash = path.lastIndexOf('/');

    return calls.pick(List.of("/.reserved", "/.snapshot", "/.reserved/raw" + path, path + "/",
        path + "//", "/" + path, path.substring(0, slash) + "/" + path.substring(slash),
        path + "/.", path + "/../a", calls.zone + "/d".repeat(1000),
        calls.zone + "/".concat("n".repeat(200)).repeat(40)));
  }

  private void read(String path) throws Exception {
    switch (calls.random.nextInt(5)) {
      case 0 ->
        calls.of("getFileInfo", path)
            .ask((client, side) -> Side.describe(path, client.getFileInfo(path)));
      case 1 ->
        calls.of("getListing", path).ask((client, side) -> LookupCalls.page(client, path, ""));
      case 2 -> calls.of("getAclStatus", path).ask((client, side) -> client.getAclStatus(path));
      case 3 ->
        calls.of("getErasureCodingPolicy", path)
            .ask((client, side) -> client.getErasureCodingPolicy(path));
      default ->
        calls.of("checkAccess", path).order(client -> client.checkAccess(path, FsAction.READ));
    }
  }

  private void change(String path) throws Exception {
    String other = RandomPaths.PLAIN + "/a";
    var flags = EnumSet.of(CreateFlag.CREATE);

    switch (calls.random.nextInt(8)) {
      case 0 -> calls.of("mkdirs", path).ask((client, side) -> client.mkdirs(path, MODE, false));
      case 1 ->
        calls.of("create", path)
            .order(client -> client.create(path, MODE, flags, false, (short) 1,
                FileCalls.BLOCK_SIZE, null, 4096, null).close());
      case 2 -> calls.of("delete", path).ask((client, side) -> client.delete(path, false));
      case 3 -> calls.of("setPermission", path).order(client -> client.setPermission(path, MODE));
      case 4 -> calls.of("setTimes", path).order(client -> client.setTimes(path, 1, 2));
      case 5 ->
        calls.of("rename2", path, other).order(client -> client.rename(path, other, Rename.NONE));
      case 6 ->
        calls.of("rename2", other, path).order(client -> client.rename(other, path, Rename.NONE));
      default ->
        calls.of("rename", other, path)
            .ask((client, side) -> NameCalls.renameInto(client, other, path));
    }
  }

  private void tryRoot() throws Exception {
    String zone = calls.zone;

    read("/");
    calls.user = calls.test.superuser();
    switch (calls.random.nextInt(3)) {
      case 0 -> calls.of("delete", "/").ask((client, side) -> client.delete("/", true));
      case 1 ->
        calls.of("rename", "/", "/new")
            .ask((client, side) -> NameCalls.renameInto(client, "/", "/new"));
      default ->
        calls.of("rename2", zone, "/").order(client -> client.rename(zone, "/", Rename.OVERWRITE));
    }
  }

  private boolean setSafeMode(SafeModeAction action) throws Exception {
    return calls.of("setSafeMode")
        .with(action)
        .ask((client, side) -> client.setSafeMode(action, true));
  }

  private void trySafeMode() throws Exception {
    if (!setSafeMode(SafeModeAction.SAFEMODE_ENTER)) {
      return;
    }
    calls.user = calls.pick(calls.test.users);
    setSafeMode(SafeModeAction.SAFEMODE_GET);
    String path = calls.pathToRemove();
    calls.of("delete", path).ask((client, side) -> client.delete(path, true));
    read(path);
    calls.user = calls.test.superuser();
    setSafeMode(SafeModeAction.SAFEMODE_LEAVE);
  }
}
