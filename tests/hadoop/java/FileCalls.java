import java.io.IOException;
import java.io.OutputStream;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/** Random calls that write files, and change their blocks. */
record FileCalls(RandomCalls calls) {
  static final int BLOCK_SIZE = 1024;
  private static final int MAX_OPEN_FILES = 4;
  private static final int RECOVERY_PATIENCE_MS = 60_000;

  void offer() {
    calls.offer(20, () -> createAt(calls.pathToMake()));
    calls.offer(4, () -> createAt(calls.pathToChange(RandomCalls.FILE)));
    calls.offer(4, this::append);
    calls.offer(2, this::truncate);
    calls.offer(4, this::concat);
    calls.offer(2, this::setReplication);
    calls.offer(2, this::recoverLease);
    calls.offer(2, this::complete);
  }

  private String ownFile() throws Exception {
    String path = calls.pathToChange(RandomCalls.FILE);
    calls.preferOwnerOf(path);
    return path;
  }

  private short anyReplication() {
    return (short) (1 + calls.random.nextInt(3));
  }

  private int anySize() {
    return calls.oneIn(2) ? 0 : calls.oneIn(2) ? BLOCK_SIZE : calls.random.nextInt(3 * BLOCK_SIZE);
  }

  private static String awaitClosed(DFSClient client, String path) throws Exception {
    long end = System.currentTimeMillis() + RECOVERY_PATIENCE_MS;

    for (; !client.isFileClosed(path); Thread.sleep(3)) {
      if (System.currentTimeMillis() > end) {
        throw new AssertionError(path + " stays open");
      }
    }
    return "closed";
  }

  /** Whether a stream that has failed still closes its file is a race within the client. */
  private static String writeAndClose(Side side, String path, OutputStream stream, int size)
      throws Exception {
    try (stream) {
      stream.write(new byte[size]);
    } catch (IOException failure) {
      side.superuser.getNamenode().recoverLease(path, side.superuser.getClientName());
      awaitClosed(side.superuser, path);
      throw failure;
    }
    return "closed";
  }

  private EnumSet<CreateFlag> anyFlags(String path) throws Exception {
    if (calls.oneIn(2) || calls.known.wouldBeLostToQuota(path)) {
      return EnumSet.of(CreateFlag.CREATE);
    }
    return calls.oneIn(8) ? EnumSet.of(CreateFlag.OVERWRITE)
                          : EnumSet.of(CreateFlag.CREATE, CreateFlag.OVERWRITE);
  }

  /** Then it holds the lease, or writes a few blocks and closes the file. */
  void createAt(String path) throws Exception {
    EnumSet<CreateFlag> flags = anyFlags(path);
    FsPermission mode = calls.anyMode();
    boolean parents = !calls.oneIn(3);
    short replication = anyReplication();
    long blockSize = calls.oneIn(6) ? 2 * BLOCK_SIZE : BLOCK_SIZE;
    int slot = calls.random.nextInt(8 * MAX_OPEN_FILES);
    boolean holds = slot < MAX_OPEN_FILES && !calls.test.hdfs.openFiles.containsKey(slot);
    int size = anySize();
    Call call = calls.of("create", path)
                    .with(mode, flags, parents, replication, blockSize, holds ? "hold" : size);

    calls.known.makeWithParents(path, () -> call.ask((client, side) -> {
      OutputStream stream =
          client.create(path, mode, flags, parents, replication, blockSize, null, 4096, null);
      if (!holds) {
        return writeAndClose(side, path, stream, size);
      }
      side.openFiles.put(slot, stream);
      return "open";
    }));
  }

  private void append() throws Exception {
    String path = ownFile();
    var flags = calls.oneIn(3) ? EnumSet.of(CreateFlag.APPEND, CreateFlag.NEW_BLOCK)
                               : EnumSet.of(CreateFlag.APPEND);
    int size = anySize();

    calls.of("append", path)
        .with(flags, size)
        .ask((client, side) ->
            writeAndClose(side, path, client.append(path, 4096, flags, null, null), size));
  }

  private void complete() throws Exception {
    int slot = calls.random.nextInt(MAX_OPEN_FILES);

    if (calls.test.hdfs.openFiles.containsKey(slot)) {
      calls.of("complete").with(slot).ask((client, side) -> {
        side.openFiles.remove(slot).close();
        return "closed";
      });
    }
  }

  private void truncate() throws Exception {
    String path = ownFile();
    HdfsFileStatus status = calls.paths.statusOf(path);
    int length = status == null ? 0 : (int) status.getLen();
    long cut = calls.oneIn(8) ? calls.random.nextInt(length + 2)
                              : calls.random.nextInt(length / BLOCK_SIZE + 2) * BLOCK_SIZE;

    if (calls.of("truncate", path).with(cut).ask((client, side) -> client.truncate(path, cut))) {
      calls.test.onBoth((client, side) -> awaitClosed(client, path));
    }
  }

  private void concat() throws Exception {
    String path = ownFile();
    String parent = RandomPaths.parentOf(path);
    HdfsFileStatus status = calls.paths.statusOf(parent);

    if (status == null || !status.isDirectory()) {
      return;
    }
    createAt(Side.join(parent, calls.paths.name()));
    List<String> files = calls.paths.list(parent)
        .stream()
        .filter(entry -> entry.isFile() && (entry.getLen() > 0 || calls.oneIn(4)))
        .map(entry -> Side.join(parent, entry.getLocalName()))
        .filter(file -> !file.equals(path) || calls.oneIn(4))
        .toList();
    String[] sources = new String[calls.oneIn(3) ? 2 : 1];
    for (int i = 0; i < sources.length; i++) {
      sources[i] = files.isEmpty() || calls.oneIn(12)
          ? calls.pathToChange(RandomCalls.FILE)
          : calls.pick(files);
    }
    if (Stream.of(sources).noneMatch(source -> calls.known.isGuardedBySticky(calls.user, source))) {
      calls.of("concat", Stream.concat(Stream.of(path), Stream.of(sources)).toArray(String[] ::new))
          .order(client -> client.concat(path, sources));
    }
  }

  private void setReplication() throws Exception {
    String path = ownFile();
    short replication = anyReplication();

    calls.of("setReplication", path)
        .with(replication)
        .ask((client, side) -> client.setReplication(path, replication));
  }

  private void recoverLease() throws Exception {
    String path = ownFile();
    Side.Action recover =
        (client, side) -> client.getNamenode().recoverLease(path, client.getClientName());

    if (calls.of("recoverLease", path).ask(recover)) {
      calls.test.onBoth((client, side) -> awaitClosed(client, path));
    }
  }
}
