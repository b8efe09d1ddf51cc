import java.util.EnumSet;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.AclStatus;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;

/** Random calls about owners, modes, times, ACLs, extended attributes and quotas. */
record AttributeCalls(RandomCalls calls, FileCalls files) {
  private static final List<String> GROUPS = List.of("daemon", "bin", "nogroup", "supergroup");
  private static final List<String> XATTR_NAMES =
      List.of("user.a", "user.a", "user.b", "user.\u00E9", "trusted.a", "system.a", "raw.a");

  void offer() {
    calls.offer(12, this::setPermission);
    calls.offer(5, this::setOwner);
    calls.offer(5, this::setTimes);
    calls.offer(16, this::changeAcl);
    calls.offer(10, this::changeXattr);
    calls.offer(5, this::setQuota);
    calls.offer(14, this::read);
  }

  private String ownPath() throws Exception {
    String path = calls.pathToChange(RandomCalls.ANY);
    calls.preferOwnerOf(path);
    return path;
  }

  private void setPermission() throws Exception {
    String path = ownPath();
    FsPermission mode =
        path.equals(calls.zone) ? RandomCalls.mode(calls.oneIn(4) ? 01777 : 0777) : calls.anyMode();

    calls.of("setPermission", path).with(mode).order(client -> client.setPermission(path, mode));
  }

  private void setOwner() throws Exception {
    String path = ownPath();
    String owner = calls.oneIn(3) ? null : calls.pick(calls.test.users);
    String group = calls.oneIn(3) ? null : calls.pick(GROUPS);

    calls.of("setOwner", path)
        .with(owner, group)
        .order(client -> client.setOwner(path, owner, group));
  }

  private long anyTime() {
    return calls.oneIn(3) ? -1 : calls.random.nextInt((int) Side.MAX_SET_TIME_MS);
  }

  private void setTimes() throws Exception {
    String path = ownPath();
    long mtime = anyTime();
    long atime = anyTime();

    calls.of("setTimes", path)
        .with(mtime, atime)
        .order(client -> client.setTimes(path, mtime, atime));
  }

  private List<AclEntry> anyAcl(boolean withBase, boolean withPermissions) {
    var entries = new TreeMap<String, String>();
    String scope = calls.oneIn(3) ? "default:" : "";

    for (int count = calls.oneIn(20) ? 0 : 1 + calls.random.nextInt(3); count > 0; count--) {
      String user = "user:" + calls.pick(calls.test.users);
      String group = "group:" + calls.pick(GROUPS);
      String entry =
          calls.pick(List.of(user, user, group, group, "user:", "group:", "mask:", "other:"));
      entries.put((calls.oneIn(6) ? "default:" : scope) + entry,
          calls.oneIn(2) ? "rwx" : calls.pick(List.of(FsAction.values())).SYMBOL);
    }
    if (withBase) {
      Stream.of("user:", "group:", "other:").forEach(entry -> entries.putIfAbsent(entry, "rwx"));
    }
    return entries.keySet()
        .stream()
        .map(entry -> withPermissions ? entry + ":" + entries.get(entry) : entry)
        .map(entry -> AclEntry.parseAclEntry(entry, withPermissions))
        .collect(Collectors.toList());
  }

  private void changeAcl() throws Exception {
    String path = ownPath();
    int choice = path.equals(calls.zone) ? 0 : calls.random.nextInt(8);
    List<AclEntry> acl = anyAcl(choice == 2 && !calls.oneIn(5), choice != 3);

    switch (choice) {
      case 0 -> calls.of("removeAcl", path).order(client -> client.removeAcl(path));
      case 1 -> calls.of("removeDefaultAcl", path).order(client -> client.removeDefaultAcl(path));
      case 2 -> calls.of("setAcl", path).with(acl).order(client -> client.setAcl(path, acl));
      case 3 ->
        calls.of("removeAclEntries", path)
            .with(acl)
            .order(client -> client.removeAclEntries(path, acl));
      default ->
        calls.of("modifyAclEntries", path)
            .with(acl)
            .order(client -> client.modifyAclEntries(path, acl));
    }
  }

  private void changeXattr() throws Exception {
    String path = ownPath();
    String name = calls.pick(XATTR_NAMES);
    int size = calls.oneIn(20) ? 16_382 + calls.random.nextInt(3) : calls.random.nextInt(4);
    byte[] value = calls.oneIn(10) ? null : new byte[size];
    var flags = calls.oneIn(2) ? EnumSet.allOf(XAttrSetFlag.class)
                               : EnumSet.of(calls.pick(List.of(XAttrSetFlag.values())));

    if (value != null) {
      calls.random.nextBytes(value);
    }
    if (calls.oneIn(3)) {
      calls.of("removeXAttr", path).with(name).order(client -> client.removeXAttr(path, name));
    } else {
      calls.of("setXAttr", path)
          .with(name, flags)
          .order(client -> client.setXAttr(path, name, value, flags));
    }
  }

  private long anyLimit(int unit, int most) {
    return calls.pick(List.of(HdfsConstants.QUOTA_RESET, HdfsConstants.QUOTA_DONT_SET,
        unit * (1L + calls.random.nextInt(most))));
  }

  private void setQuota() throws Exception {
    calls.zone = RandomPaths.QUOTAS;
    calls.user = calls.oneIn(6) ? calls.user : calls.test.superuser();
    String path = calls.pathToChange(RandomCalls.DIRECTORY);
    int scale = path.equals(calls.zone) ? 20 : 1;
    long names = anyLimit(scale, 8);
    long bytes = anyLimit(scale * FileCalls.BLOCK_SIZE, 4);

    calls.of("setQuota", path)
        .with(names, bytes)
        .order(client -> client.getNamenode().setQuota(path, names, bytes, null));
    files.createAt(Side.join(path, calls.paths.name()));
  }

  private void read() throws Exception {
    String path = calls.path(RandomCalls.ANY, true);
    FsAction rights = calls.pick(List.of(FsAction.values()));
    List<String> names =
        Stream.generate(() -> calls.pick(XATTR_NAMES)).limit(1 + calls.random.nextInt(2)).toList();

    switch (calls.random.nextInt(12)) {
      case 0, 1 -> calls.of("getAclStatus", path).ask((client, side) -> {
        AclStatus status = client.getAclStatus(path);
        return status + " " + status.getPermission();
      });
      case 2 ->
        calls.of("listXAttrs", path).ask((client, side) -> new TreeSet<>(client.listXAttrs(path)));
      case 3 ->
        calls.of("getXAttrs", path)
            .ask((client, side) -> Side.describeXattrs(client.getXAttrs(path)));
      case 4 ->
        calls.of("getXAttrs", path)
            .with(names)
            .ask((client, side) -> Side.describeXattrs(client.getXAttrs(path, names)));
      case 5 ->
        calls.of("getStoragePolicy", path)
            .ask((client, side) -> client.getStoragePolicy(path).getName());
      case 6 ->
        calls.of("getErasureCodingPolicy", path)
            .ask((client, side) -> client.getErasureCodingPolicy(path));
      case 7 ->
        calls.of("getEnclosingRoot", path)
            .ask((client, side) -> client.getEZForPath(path) + " " + client.getEnclosingRoot(path));
      case 8 -> calls.of("isFileClosed", path).ask((client, side) -> client.isFileClosed(path));
      default ->
        calls.of("checkAccess", path)
            .with(rights)
            .order(client -> client.checkAccess(path, rights));
    }
  }
}
