import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.HadoopIllegalArgumentException;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.Options.Rename;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.XAttrSetFlag;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.protocol.FSLimitException.PathComponentTooLongException;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsPartialListing;
import org.apache.hadoop.hdfs.protocol.NSQuotaExceededException;
import org.apache.hadoop.hdfs.protocol.SnapshotAccessControlException;
import org.apache.hadoop.hdfs.protocol.SnapshotException;
import org.apache.hadoop.hdfs.protocol.UnresolvedPathException;
import org.apache.hadoop.security.AccessControlException;

/**
 * The calls that Differential makes. Each `note` stands for a row of docs/hadoop-differences.md.
 */
final class RandomCalls {
  private static final int BLOCK_SIZE = 1024;
  private static final int MAX_OPEN_FILES = 4;
  private static final int RECOVERY_PATIENCE_MS = 60_000;
  private static final List<String> GROUPS = List.of("daemon", "bin", "nogroup", "supergroup");
  private static final List<String> SNAPSHOT_NAMES = List.of("s", "s1", "\u00E9");
  private static final List<String> XATTR_NAMES =
      List.of("user.a", "user.a", "user.b", "user.\u00E9", "trusted.a", "system.a", "raw.a");

  private static final Predicate<HdfsFileStatus> ANY = status -> true;
  private static final Predicate<HdfsFileStatus> FILE = HdfsFileStatus::isFile;
  private static final Predicate<HdfsFileStatus> DIRECTORY = HdfsFileStatus::isDirectory;
  private static final Predicate<HdfsFileStatus> NO_SYMLINK = status -> !status.isSymlink();
  private static final Differential.Excuse NO_EXCUSE = (expected, actual) -> false;
  private static final Pattern SNAPSHOTTED = Pattern.compile(" \\[?(/s(?:(?! /).)*?)/\\.snapshot/");
  private static final Pattern SNAPSHOT_TOP =
      Pattern.compile(" \\[?(/s(?:(?! /).)*?/\\.snapshot/[^/ ,\\]]+)(?:$|[ ,\\]])");

  private interface Maker {
    void make() throws Exception;
  }

  private interface Deed {
    void on(DFSClient client) throws Exception;
  }

  private final Differential test;
  private final Random random;
  private final RandomPaths paths;
  private final List<Maker> makers = new ArrayList<>();

  // Of the present call
  private String user;
  private String zone;

  RandomCalls(Differential test, Random random) throws Exception {
    this.test = test;
    this.random = random;
    this.paths = new RandomPaths(random);
    offer(24, this::mkdirs);
    offer(24, this::create);
    offer(3, this::symlink);
    offer(20, this::rename);
    offer(10, this::delete);
    offer(22, this::setAttributes);
    offer(16, this::changeAcl);
    offer(10, this::changeXattr);
    offer(5, this::setQuota);
    offer(12, this::changeSnapshots);
    offer(8, this::readSnapshots);
    offer(20, this::lookUp);
    offer(14, this::readAttributes);
    offer(6, this::readTotals);
    offer(1, this::tryOddPath);
    offer(1, this::trySafeMode);
    offer(14, this::changeFile);
    for (String each : RandomPaths.ZONES) {
      test.onBoth((client, side) -> client.primitiveMkdir(each, mode(0777), false));
    }
  }

  private void offer(int weight, Maker maker) {
    makers.addAll(Collections.nCopies(weight, maker));
  }

  void makeCall() throws Exception {
    user = oneIn(3) ? test.users.get(0) : pick(test.users);
    zone = pick(RandomPaths.ZONES);
    pick(makers).make();
  }

  // Chance

  private boolean oneIn(int n) {
    return random.nextInt(n) == 0;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static FsPermission mode(int bits) {
    return new FsPermission((short) bits);
  }

  private FsPermission anyMode() {
    return mode(
        oneIn(5) ? random.nextInt(02000) : pick(List.of(0777, 0777, 01777, 0775, 0755, 0770)));
  }

  /** Most of the time it exists and is of the kind that is wanted. It may end in a symlink. */
  private String linkPath(Predicate<HdfsFileStatus> isWanted, boolean entersSnapshots)
      throws IOException {
    String path = oneIn(8) ? paths.fresh(zone)
                           : paths.existing(zone, oneIn(10) ? ANY : isWanted, entersSnapshots);
    return path.endsWith("/.snapshot") ? path + "/s" : path;
  }

  /** For a call that would follow a symlink at its end. */
  private String followed(String path) {
    HdfsFileStatus status = paths.statusOf(path);
    return status != null && status.isSymlink() ? path + "/a" : path;
  }

  private String pathToRead(Predicate<HdfsFileStatus> isWanted) throws IOException {
    return followed(linkPath(isWanted, true));
  }

  private String livePath(Predicate<HdfsFileStatus> isWanted) throws IOException {
    return followed(linkPath(isWanted, false).replace("/.snapshot", "/a"));
  }

  private String pathToChange(Predicate<HdfsFileStatus> isWanted) throws IOException {
    String path = linkPath(isWanted, oneIn(10));
    return followed(path.equals(zone) && !oneIn(10) ? Side.join(zone, paths.name()) : path);
  }

  /** The zones themselves stay. */
  private String pathToRemove() throws IOException {
    String path = linkPath(ANY, oneIn(10));
    return path.equals(zone) ? Side.join(zone, paths.name()) : path;
  }

  /** Owners are the likeliest to be let do something. */
  private void preferOwnerOf(String path) {
    HdfsFileStatus status = paths.statusOf(path);
    if (status != null && test.users.contains(status.getOwner()) && !oneIn(3)) {
      user = status.getOwner();
    }
  }

  private boolean isSuperuser() {
    return user.equals(test.users.get(0));
  }

  // Comparing

  private boolean ask(String call, Side.Action action) {
    return test.compare(
        user, call, action, (expected, actual) -> isDocumented(call, expected, actual));
  }

  private boolean lacksSearch(String directory) {
    Side.Action search = (client, side) -> {
      client.checkAccess(directory, FsAction.EXECUTE);
      return null;
    };
    return test.hdfs.run(user, search).is(AccessControlException.class);
  }

  /** The differences that any call can meet. */
  private boolean isDocumented(String call, Side.Outcome expected, Side.Outcome actual) {
    Matcher snapshotted = SNAPSHOTTED.matcher(call);

    if (snapshotted.find() && actual.is(AccessControlException.class)
        && lacksSearch(snapshotted.group(1))) {
      test.note("a snapshot needs x on its directory as it is now");
      return true;
    }
    Matcher top = SNAPSHOT_TOP.matcher(call);
    if (top.find() && expected.is(AccessControlException.class) && lacksSearch(top.group(1))) {
      test.note("a snapshot needs x on its directory as it is now");
      return true;
    }
    if (call.startsWith("get") && expected.is(AccessControlException.class)
        && expected.failure().getMessage().contains("by sticky bit")) {
      test.note("the sticky bit stops no read");
      return true;
    }
    boolean hasBadName = actual.is(PathComponentTooLongException.class)
        || actual.is(HadoopIllegalArgumentException.class) && call.contains("/.snapshot");
    if (hasBadName && expected.is(NSQuotaExceededException.class)
        || call.startsWith("getSnapshotDiffReport") && actual.is(SnapshotException.class)
            && expected.is(AccessControlException.class)
        || actual.is(SnapshotAccessControlException.class)
            && (expected.is(AccessControlException.class)
                || expected.is(ParentNotDirectoryException.class)
                || expected.is(UnresolvedPathException.class))) {
      test.note("of two faults, another is reported");
      return true;
    }
    return false;
  }

  private boolean order(String call, Deed deed) {
    return ask(call, (client, side) -> {
      deed.on(client);
      return "done";
    });
  }

  /** For a read that Cairn may deny to an ordinary user whom HDFS answers. */
  private void askWithMoreRights(
      String difference, String call, Side.Action action, Differential.Excuse excuse) {
    test.compare(user, call, action, (expected, actual) -> {
      if (isSuperuser() || !actual.is(AccessControlException.class)) {
        return isDocumented(call, expected, actual) || excuse.covers(expected, actual);
      }
      test.note(difference);
      return true;
    });
  }

  private void touch(String path) throws Exception {
    test.onBoth((client, side) -> {
      client.setTimes(path, System.currentTimeMillis(), -1);
      return null;
    });
  }

  // Making, moving and deleting

  /** Takes back the parents that HDFS leaves behind when it cannot make the rest of a path. */
  private void makeWithParents(String path, Maker maker) throws Exception {
    String first = path;
    while (paths.statusOf(RandomPaths.parentOf(first)) == null) {
      first = RandomPaths.parentOf(first);
    }
    maker.make();
    if (!first.equals(path) && paths.statusOf(first) != null && paths.statusOf(path) == null) {
      test.note("a refused call makes no parents");
      test.hdfs.superuser.delete(first, true);
      touch(RandomPaths.parentOf(first));
    }
  }

  private boolean isGuardedBySticky(String path) {
    HdfsFileStatus entry = paths.statusOf(path);
    HdfsFileStatus parent = paths.statusOf(RandomPaths.parentOf(path));

    if (entry == null || !parent.getPermission().getStickyBit() || isSuperuser()
        || user.equals(parent.getOwner()) || user.equals(entry.getOwner())) {
      return false;
    }
    test.note("the sticky bit guards against overwriting and joining");
    return true;
  }

  /** Would HDFS replace an inode that Cairn keeps, or lose one that Cairn replaces? */
  private boolean avoidsReplacing(String path) throws IOException {
    if (paths.statusOf(path) == null) {
      return false;
    }
    if (isGuardedBySticky(path)) {
      return true;
    }
    if (paths.isOverQuota(path)) {
      test.note("an overwrite is allowed over a quota");
      return true;
    }
    return false;
  }

  private String pathToMake() throws IOException {
    return oneIn(40) ? paths.fresh(zone) + ":" : followed(paths.fresh(zone));
  }

  private void mkdirs() throws Exception {
    String path = pathToMake();
    FsPermission mode = anyMode();
    boolean parents = !oneIn(3);

    makeWithParents(path,
        ()
            -> ask("mkdirs " + path + " " + mode + " " + parents,
                (client, side) -> client.mkdirs(path, mode, parents)));
  }

  private void symlink() throws Exception {
    String path = paths.fresh(zone);
    String target = pick(List.of("a", "../b", "/t/elsewhere"));

    makeWithParents(path,
        ()
            -> order("createSymlink " + path + " " + target,
                client -> client.createSymlink(target, path, true)));
  }

  private void create() throws Exception {
    createAt(oneIn(6) ? pathToChange(FILE) : pathToMake());
  }

  private void createAt(String path) throws Exception {
    var flags = !oneIn(2) || avoidsReplacing(path) ? EnumSet.of(CreateFlag.CREATE)
        : oneIn(8)                                 ? EnumSet.of(CreateFlag.OVERWRITE)
                   : EnumSet.of(CreateFlag.CREATE, CreateFlag.OVERWRITE);
    FsPermission mode = anyMode();
    boolean parents = !oneIn(3);
    short replication = (short) (1 + random.nextInt(3));
    long blockSize = oneIn(6) ? 2 * BLOCK_SIZE : BLOCK_SIZE;

    makeWithParents(path,
        ()
            -> write("create " + path + " " + List.of(mode, flags, parents, replication, blockSize),
                (client, side)
                    -> client.create(
                        path, mode, flags, parents, replication, blockSize, null, 4096, null)));
  }

  private void rename() throws Exception {
    String source = pathToRemove();
    if (!zone.equals(RandomPaths.QUOTAS) && oneIn(3)) {
      zone = pick(List.of(RandomPaths.SNAPSHOTS, RandomPaths.PLAIN));
    }
    String destination = oneIn(20) ? source : oneIn(3) ? pathToRemove() : paths.fresh(zone);

    if (paths.leavesSnapshots(source, destination)) {
      test.note("a snapshot never changes");
      return;
    }
    if (oneIn(2)) {
      ask("rename " + source + " " + destination,
          (client, side) -> renameInto(client, source, destination));
      return;
    }
    Rename option = oneIn(5)                        ? Rename.TO_TRASH
        : oneIn(2) && !avoidsReplacing(destination) ? Rename.OVERWRITE
                                                    : Rename.NONE;
    order("rename2 " + source + " " + destination + " " + option,
        client -> client.rename(source, destination, option));
  }

  @SuppressWarnings("deprecation") // It is what FileSystem.rename calls.
  private static boolean renameInto(DFSClient client, String source, String destination)
      throws IOException {
    return client.rename(source, destination);
  }

  private void delete() throws Exception {
    String path = pathToRemove();
    boolean recursive = !oneIn(3);

    ask("delete " + path + " " + recursive, (client, side) -> client.delete(path, recursive));
  }

  // Writing

  /** Opens a file, and then holds its lease, or writes a few blocks and closes it. */
  private void write(String call, Side.Action open) {
    int slot = random.nextInt(8 * MAX_OPEN_FILES);
    boolean holds = slot < MAX_OPEN_FILES && !test.hdfs.openFiles.containsKey(slot)
        && call.startsWith("create");
    int size = oneIn(2) ? 0 : oneIn(2) ? BLOCK_SIZE : random.nextInt(3 * BLOCK_SIZE);

    ask(call + (holds ? " and hold" : " and write " + size), (client, side) -> {
      var stream = (OutputStream) open.on(client, side);
      if (holds) {
        side.openFiles.put(slot, stream);
        return "open";
      }
      try (stream) {
        stream.write(new byte[size]);
      }
      return "closed";
    });
  }

  private void awaitClosed(String path) throws Exception {
    test.onBoth((client, side) -> {
      for (long end = System.currentTimeMillis() + RECOVERY_PATIENCE_MS; !client.isFileClosed(path);
           Thread.sleep(10)) {
        if (System.currentTimeMillis() > end) {
          throw new AssertionError(path + " stays open");
        }
      }
      return null;
    });
  }

  private void truncate(String path) throws Exception {
    HdfsFileStatus status = paths.statusOf(path);
    int length = status == null ? 0 : (int) status.getLen();
    long cut = oneIn(8) ? random.nextInt(length + 2)
                        : random.nextInt(length / BLOCK_SIZE + 2) * BLOCK_SIZE;

    if (ask("truncate " + path + " " + cut, (client, side) -> client.truncate(path, cut))) {
      awaitClosed(path);
    }
  }

  /** Only where no source can be in a snapshot, which HDFS alone refuses. */
  private void concat() throws Exception {
    zone = RandomPaths.QUOTAS;
    String path = pathToChange(FILE);
    String[] sources = new String[1 + random.nextInt(2)];
    String parent = RandomPaths.parentOf(path);
    HdfsFileStatus status = paths.statusOf(parent);

    if (status == null || !status.isDirectory()) {
      return;
    }
    var files = paths.list(parent).stream().filter(FILE).map(HdfsFileStatus::getLocalName).toList();
    for (int i = 0; i < sources.length; i++) {
      sources[i] =
          files.isEmpty() || oneIn(12) ? pathToChange(FILE) : Side.join(parent, pick(files));
    }
    if (Stream.of(sources).anyMatch(this::isGuardedBySticky)) {
      return;
    }
    order("concat " + path + " " + List.of(sources), client -> client.concat(path, sources));
  }

  private void changeFile() throws Exception {
    String path = pathToChange(FILE);
    int slot = random.nextInt(MAX_OPEN_FILES);
    short replication = (short) (1 + random.nextInt(3));
    boolean newBlock = oneIn(3) && !zone.equals(RandomPaths.QUOTAS); // HDFS would overcharge.
    var flags = newBlock ? EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK)
                         : EnumSet.of(CreateFlag.APPEND);

    preferOwnerOf(path);
    switch (random.nextInt(8)) {
      case 0, 1 ->
        write("append " + path + " " + flags,
            (client, side) -> client.append(path, 4096, flags, null, null));
      case 2 -> truncate(path);
      case 3, 4 -> concat();
      case 5 ->
        ask("setReplication " + path + " " + replication,
            (client, side) -> client.setReplication(path, replication));
      case 6 ->
        ask("recoverLease " + path,
            (client, side) -> client.getNamenode().recoverLease(path, client.getClientName()));
      default -> {
        if (test.hdfs.openFiles.containsKey(slot)) {
          ask("complete " + slot, (client, side) -> {
            side.openFiles.remove(slot).close();
            return "closed";
          });
        }
      }
    }
  }

  // Attributes

  private long anyTime() {
    return oneIn(3) ? -1 : random.nextInt((int) Side.MAX_SET_TIME_MS);
  }

  private void setAttributes() throws Exception {
    String path = pathToChange(NO_SYMLINK);
    FsPermission mode = path.equals(zone) ? mode(oneIn(4) ? 01777 : 0777) : anyMode();
    String owner = oneIn(2) ? pick(test.users) : null;
    String group = owner == null || oneIn(2) ? pick(GROUPS) : null;
    // In HDFS a snapshot can lose an mtime, and taking one sets its directory's.
    long mtime = zone.equals(RandomPaths.QUOTAS) ? anyTime() : -1;
    long atime = mtime < 0 ? random.nextInt(1000) : anyTime();

    preferOwnerOf(path);
    switch (random.nextInt(4)) {
      case 0 ->
        order("setOwner " + path + " " + owner + ":" + group,
            client -> client.setOwner(path, owner, group));
      case 1 ->
        order("setTimes " + path + " " + mtime + " " + atime,
            client -> client.setTimes(path, mtime, atime));
      default ->
        order("setPermission " + path + " " + mode, client -> client.setPermission(path, mode));
    }
  }

  private List<AclEntry> anyAcl(boolean withBase, boolean withPermissions) {
    var entries = new TreeMap<String, String>();
    String scope = oneIn(3) ? "default:" : "";

    for (int count = 1 + random.nextInt(3); count > 0; count--) {
      String entry = pick(List.of("user:" + pick(test.users), "user:" + pick(test.users),
          "group:" + pick(GROUPS), "group:" + pick(GROUPS), "user:", "group:", "mask:", "other:"));
      entries.put((oneIn(6) ? "default:" : scope) + entry,
          oneIn(2) ? "rwx" : pick(List.of(FsAction.values())).SYMBOL);
    }
    if (withPermissions && entries.containsKey("default:mask:")) {
      entries.putIfAbsent("default:other:", "r-x"); // HDFS drops a default mask that comes alone.
    }
    if (withBase) {
      Stream.of("user:", "group:", "other:").forEach(entry -> entries.putIfAbsent(entry, "rwx"));
    }
    return entries.entrySet()
        .stream()
        .map(entry
            -> AclEntry.parseAclEntry(
                entry.getKey() + (withPermissions ? ":" + entry.getValue() : ""), withPermissions))
        .collect(Collectors.toList());
  }

  private void changeAcl() throws Exception {
    String path = pathToChange(NO_SYMLINK);
    int choice = path.equals(zone) ? 0 : random.nextInt(8);
    List<AclEntry> acl = anyAcl(choice == 2 && !oneIn(5), choice != 3);

    preferOwnerOf(path);
    switch (choice) {
      case 0 -> order("removeAcl " + path, client -> client.removeAcl(path));
      case 1 -> order("removeDefaultAcl " + path, client -> client.removeDefaultAcl(path));
      case 2 -> order("setAcl " + path + " " + acl, client -> client.setAcl(path, acl));
      case 3 ->
        order("removeAclEntries " + path + " " + acl, client -> client.removeAclEntries(path, acl));
      default ->
        order("modifyAclEntries " + path + " " + acl, client -> client.modifyAclEntries(path, acl));
    }
  }

  private void changeXattr() throws Exception {
    String path = pathToChange(NO_SYMLINK);
    String name = pick(XATTR_NAMES);
    byte[] value =
        oneIn(10) ? null : new byte[oneIn(20) ? 16_382 + random.nextInt(3) : random.nextInt(4)];
    var flags = pick(List.of(EnumSet.allOf(XAttrSetFlag.class), EnumSet.allOf(XAttrSetFlag.class),
        EnumSet.of(XAttrSetFlag.CREATE), EnumSet.of(XAttrSetFlag.REPLACE)));

    if (value != null) {
      random.nextBytes(value);
    }
    preferOwnerOf(path);
    if (oneIn(4)) {
      order("removeXAttr " + path + " " + name, client -> client.removeXAttr(path, name));
    } else {
      order("setXAttr " + path + " " + name + " " + flags,
          client -> client.setXAttr(path, name, value, flags));
    }
  }

  private long anyLimit(int unit, int most) {
    return pick(List.of(HdfsConstants.QUOTA_RESET, HdfsConstants.QUOTA_DONT_SET,
        unit * (1L + random.nextInt(most))));
  }

  private void setQuota() throws Exception {
    zone = RandomPaths.QUOTAS;
    user = oneIn(6) ? user : test.users.get(0);
    String path = pathToChange(DIRECTORY);
    long names = anyLimit(path.equals(zone) ? 20 : 1, 8);
    long bytes = anyLimit(path.equals(zone) ? 20 * BLOCK_SIZE : BLOCK_SIZE, 4);

    order("setQuota " + path + " " + names + " " + bytes,
        client -> client.getNamenode().setQuota(path, names, bytes, null));
    createAt(followed(Side.join(path, paths.name())));
  }

  // Snapshots

  private String snapshottablePath() throws IOException {
    zone = RandomPaths.SNAPSHOTS;
    List<String> here = paths.snapshottable();
    return here.isEmpty() || oneIn(4) ? pathToChange(DIRECTORY) : pick(here);
  }

  private String snapshotName() {
    return oneIn(20) ? pick(List.of(".snapshot", "a/b", "n".repeat(256))) : pick(SNAPSHOT_NAMES);
  }

  private void changeSnapshots() throws Exception {
    String path = snapshottablePath();
    String name = snapshotName();
    String oldName = pick(SNAPSHOT_NAMES);

    preferOwnerOf(path);
    int choice = random.nextInt(12);
    user = choice < 4 && !oneIn(4) ? test.users.get(0) : user;
    switch (choice) {
      case 0, 1 -> order("allowSnapshot " + path, client -> client.allowSnapshot(path));
      case 2, 3 -> order("disallowSnapshot " + path, client -> client.disallowSnapshot(path));
      case 4, 5 ->
        ask("createSnapshot " + path + " " + name,
            (client, side) -> client.createSnapshot(path, name));
      case 6 ->
        order("renameSnapshot " + path + " " + oldName + " " + name,
            client -> client.renameSnapshot(path, oldName, name));
      case 7, 8 -> createAt(path + "/.snapshot/" + oldName + "/" + paths.name());
      default ->
        order("deleteSnapshot " + path + " " + oldName,
            client -> client.deleteSnapshot(path, oldName));
    }
  }

  private static String diff(DFSClient client, String path, String from, String to)
      throws IOException {
    return client.getSnapshotDiffReport(path, from, to)
        .getDiffList()
        .stream()
        .filter(entry -> !Arrays.equals(entry.getSourcePath(), entry.getTargetPath()))
        .map(Objects::toString)
        .sorted()
        .collect(Collectors.joining("\n"));
  }

  /** HDFS also calls an inode modified if it has been changed and changed back. */
  private boolean differsInUndoneChanges(Side.Outcome expected, Side.Outcome actual) {
    Set<String> extra = new TreeSet<>(expected.text().lines().toList());

    if (expected.failure() != null || !extra.containsAll(actual.text().lines().toList())) {
      return false;
    }
    actual.text().lines().forEach(extra::remove);
    test.note("a diff shows only what differs");
    return extra.stream().allMatch(line -> line.startsWith("M\t"));
  }

  private void readSnapshots() throws Exception {
    String path = snapshottablePath();
    String from = oneIn(8) ? "" : pick(SNAPSHOT_NAMES);
    String to = oneIn(2) ? "" : pick(SNAPSHOT_NAMES);
    HdfsFileStatus status = paths.statusOf(path);

    switch (random.nextInt(6)) {
      case 0 ->
        ask("getSnapshottableDirListing ", (client, side) -> {
          var all = client.getSnapshottableDirListing();
          return all == null
              ? List.of()
              : Stream.of(all)
                    .map(each
                        -> List.of(each.getFullPath(), each.getSnapshotNumber(),
                                   each.getSnapshotQuota(), each.getDirStatus().getOwner())
                               .toString())
                    .sorted()
                    .toList();
        });
      case 1 ->
        askWithMoreRights(
            "snapshots are read with rx", "getSnapshotListing " + path, (client, side) -> {
              var all = client.getSnapshotListing(path);
              return all == null
                  ? List.of()
                  : Stream.of(all)
                        .map(each -> each.getFullPath() + " " + each.getDirStatus().getPermission())
                        .toList();
            }, NO_EXCUSE);
      case 2 -> {
        user = test.users.get(0); // HDFS would go by the modes in the last snapshot.
        if (!path.contains("/.snapshot")) {
          ask("getListing " + path + "/.snapshot",
              (client, side) -> page(client, side, path + "/.snapshot", ""));
        }
      }
      default -> {
        if (status != null && status.isSnapshotEnabled() && !path.contains("/.snapshot")) {
          askWithMoreRights("snapshots are read with rx",
              "getSnapshotDiffReport " + path + " '" + from + "' '" + to + "'",
              (client, side) -> diff(client, path, from, to), this::differsInUndoneChanges);
        }
      }
    }
  }

  // Reading

  private static String page(DFSClient client, Side side, String path, String after)
      throws IOException {
    var page = client.listPaths(path, after.getBytes(UTF_8));
    if (page == null) {
      return "missing";
    }
    var entries = new ArrayList<String>();
    for (HdfsFileStatus entry : page.getPartialListing()) {
      entries.add(side.describe(client, path, entry));
    }
    return entries + " and " + page.getRemainingEntries();
  }

  private static List<Object> batch(DFSClient client, String[] several) throws IOException {
    var parts = new ArrayList<Object>();
    for (HdfsPartialListing part :
        client.batchedListPaths(several, new byte[0], false).getListings()) {
      parts.add(part.getParentIdx());
      parts.add(part.getException() != null
              ? part.getException().getClassName()
              : part.getPartialListing().stream().map(HdfsFileStatus::getLocalName).toList());
    }
    return parts;
  }

  private void lookUp() throws Exception {
    String path = linkPath(ANY, true);
    String after = oneIn(3) ? pick(List.of("a", "aa", "\u00E9", "zz")) : "";
    String[] several = {livePath(ANY), livePath(DIRECTORY), livePath(DIRECTORY)};
    HdfsFileStatus status = paths.statusOf(path);

    switch (random.nextInt(9)) {
      case 0 ->
        ask("getFileLinkInfo " + path,
            (client, side) -> side.describe(client, client.getFileLinkInfo(path)));
      case 1 ->
        ask("getLinkTarget " + path, (client, side) -> new Path(client.getLinkTarget(path)));
      case 2 ->
        ask("getBatchedListing " + List.of(several), (client, side) -> batch(client, several));
      case 3, 4 ->
        ask("getListing " + path + " " + after, (client, side) -> page(client, side, path, after));
      case 5 ->
        askWithMoreRights("locations are for readers", "getLocatedFileInfo " + path,
            (client, side)
                -> side.describe(client, client.getLocatedFileInfo(path, false)),
            NO_EXCUSE);
      case 6 -> {
        if (status != null && !path.contains("/.snapshot")) {
          user = test.users.get(0); // Others need rx on the way, where HDFS asks for x.
          ask("getFileInfo by the id of " + path,
              (client, side)
                  -> side.describe(client,
                      client.getFileInfo(
                          "/.reserved/.inodes/" + client.getFileLinkInfo(path).getFileId())));
        }
      }
      default ->
        ask("getFileInfo " + path,
            (client, side) -> side.describe(client, client.getFileInfo(path)));
    }
  }

  private void readAttributes() throws Exception {
    String path = pathToRead(NO_SYMLINK);
    FsAction rights = pick(List.of(FsAction.values()));
    List<String> names =
        Stream.of(pick(XATTR_NAMES), pick(XATTR_NAMES)).limit(1 + random.nextInt(2)).toList();

    switch (random.nextInt(12)) {
      case 0, 1 ->
        ask("getAclStatus " + path,
            (client, side)
                -> client.getAclStatus(path) + " " + client.getAclStatus(path).getPermission());
      case 2 -> ask("listXAttrs " + path, (client, side) -> new TreeSet<>(client.listXAttrs(path)));
      case 3 ->
        ask("getXAttrs " + path, (client, side) -> Side.describeXattrs(client.getXAttrs(path)));
      case 4 ->
        ask("getXAttrs " + path + " " + names,
            (client, side) -> Side.describeXattrs(client.getXAttrs(path, names)));
      case 5 ->
        ask("getStoragePolicy " + path, (client, side) -> client.getStoragePolicy(path).getName());
      case 6 ->
        ask("getErasureCodingPolicy " + path,
            (client, side) -> client.getErasureCodingPolicy(path));
      case 7 ->
        ask("getEnclosingRoot " + path,
            (client, side) -> client.getEZForPath(path) + " " + client.getEnclosingRoot(path));
      case 8 -> ask("isFileClosed " + path, (client, side) -> client.isFileClosed(path));
      default ->
        order("checkAccess " + path + " " + rights, client -> client.checkAccess(path, rights));
    }
  }

  private void readTotals() throws Exception {
    zone = RandomPaths.QUOTAS;
    String path = linkPath(oneIn(4) ? ANY : DIRECTORY, false);

    if (oneIn(2)) {
      ask("getContentSummary " + path,
          (client, side) -> client.getNamenode().getContentSummary(path).toString(true));
    } else {
      ask("getQuotaUsage " + path, (client, side) -> client.getNamenode().getQuotaUsage(path));
    }
  }

  // The rest

  private void tryOddPath() throws Exception {
    String path = pick(List.of("/", "/.reserved/raw" + zone, zone + "/", zone + "/d".repeat(1000),
        zone
            + ("/"
                + "n".repeat(200))
                  .repeat(40)));

    user = path.length() > 1000 || path.equals("/") ? test.users.get(0) : user;
    switch (path.equals("/") ? 2 : path.startsWith("/.reserved") ? 0 : random.nextInt(2)) {
      case 0 -> ask("getListing " + path, (client, side) -> page(client, side, path, ""));
      case 1 -> ask("mkdirs " + path, (client, side) -> client.mkdirs(path, mode(0777), true));
      default -> {
        ask("delete /", (client, side) -> client.delete("/", true));
        ask("rename / /new", (client, side) -> renameInto(client, "/", "/new"));
        order("rename2 " + zone + " /", client -> client.rename(zone, "/", Rename.OVERWRITE));
      }
    }
  }

  private void trySafeMode() throws Exception {
    if (!ask("setSafeMode enter",
            (client, side) -> client.setSafeMode(SafeModeAction.SAFEMODE_ENTER, true))) {
      return;
    }
    user = pick(test.users);
    ask("setSafeMode get", (client, side) -> client.setSafeMode(SafeModeAction.SAFEMODE_GET, true));
    String path = pathToRemove();
    ask("delete " + path, (client, side) -> client.delete(path, true));
    lookUp();
    user = test.users.get(0);
    ask("setSafeMode leave",
        (client, side) -> client.setSafeMode(SafeModeAction.SAFEMODE_LEAVE, true));
  }
}
