import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.UserGroupInformation;

/** One of the two file systems that Differential compares, and what it says as comparable text. */
final class Side implements AutoCloseable {
  /** Times that the test sets are below this. Any other is a server's clock's. */
  static final long MAX_SET_TIME_MS = 1_000_000;

  interface Action {
    Object on(DFSClient client, Side side) throws Exception;
  }

  /** {@code text} is the result, or the exception's class. */
  record Outcome(String text, Exception failure) {
    boolean is(Class<? extends Exception> type) {
      return failure != null && text.equals(type.getName());
    }
  }

  final DFSClient superuser;
  final Map<Integer, OutputStream> openFiles = new HashMap<>();
  private final Map<String, DFSClient> clients = new HashMap<>();
  private final Map<Long, Integer> ordinals = new HashMap<>();

  /** The first user is the superuser. */
  Side(URI uri, Configuration conf, List<String> users) throws Exception {
    for (String user : users) {
      PrivilegedExceptionAction<DFSClient> connect = () -> new DFSClient(uri, conf);
      clients.put(user, UserGroupInformation.createRemoteUser(user).doAs(connect));
    }
    superuser = clients.get(users.get(0));
  }

  @Override
  public void close() throws IOException {
    for (DFSClient client : clients.values()) {
      client.closeAllFilesBeingWritten(true);
      client.close();
    }
  }

  Outcome run(String user, Action action) {
    try {
      return new Outcome(String.valueOf(action.on(clients.get(user), this)), null);
    } catch (RemoteException failure) {
      return new Outcome(failure.getClassName(), failure);
    } catch (Exception failure) {
      return new Outcome(failure.getClass().getName(), failure);
    }
  }

  static String join(String directory, String name) {
    return (directory.equals("/") ? "" : directory) + "/" + name;
  }

  private static String time(long ms) {
    return ms < MAX_SET_TIME_MS ? Long.toString(ms) : "clock";
  }

  /** Cairn tells a directory's size only to those who may read it. */
  String describe(DFSClient client, HdfsFileStatus status) throws IOException {
    return describe(status, client == superuser);
  }

  /** Of an entry. In a list of snapshots HDFS gives each the size that the directory has now. */
  String describe(DFSClient client, String directory, HdfsFileStatus entry) throws IOException {
    return describe(entry, client == superuser && !directory.endsWith("/.snapshot"));
  }

  private static String describe(HdfsFileStatus status, boolean withChildren) throws IOException {
    if (status == null) {
      return "missing";
    }
    var words = new ArrayList<Object>(List.of(status.getLocalName(), status.getPermission(),
        status.getOwner() + ":" + status.getGroup(), "acl=" + status.hasAcl(),
        time(status.getModificationTime()), time(status.getAccessTime()), status.getLen(),
        status.getReplication(), status.getBlockSize(), status.getStoragePolicy()));
    if (status.isDirectory()) {
      words.add("directory, snapshottable=" + status.isSnapshotEnabled());
      words.add(withChildren ? status.getChildrenNum() : "");
    } else if (status.isSymlink()) {
      words.add("-> " + new String(status.getSymlinkInBytes(), UTF_8));
    }
    return words.toString();
  }

  static String describeBlocks(HdfsFileStatus status) {
    if (!(status instanceof HdfsLocatedFileStatus located) || located.getLocatedBlocks() == null) {
      return "";
    }
    return " open=" + located.getLocatedBlocks().isUnderConstruction()
        + located.getLocatedBlocks()
              .getLocatedBlocks()
              .stream()
              .map(block -> block.getStartOffset() + "+" + block.getBlockSize())
              .toList();
  }

  static Map<String, String> describeXattrs(Map<String, byte[]> xattrs) {
    var sorted = new TreeMap<String, String>();
    xattrs.forEach((name, value) -> sorted.put(name, value.length + "#" + Arrays.hashCode(value)));
    return sorted;
  }

  List<HdfsFileStatus> list(String directory, boolean withBlocks) throws IOException {
    var entries = new ArrayList<HdfsFileStatus>();
    DirectoryListing page = null;
    do {
      byte[] after = page == null ? HdfsFileStatus.EMPTY_NAME : page.getLastName();
      page = superuser.listPaths(directory, after, withBlocks);
      entries.addAll(List.of(page.getPartialListing()));
    } while (page.hasMore());
    return entries;
  }

  /**
   * Adds a line for each inode below, snapshots included. Ids are numbered as they are first seen,
   * which shows whether both sides keep and replace the same inodes.
   */
  void survey(String directory, List<String> lines) throws IOException {
    for (HdfsFileStatus entry : list(directory, !directory.contains("/.snapshot"))) {
      String path = join(directory, entry.getLocalName());
      ordinals.putIfAbsent(entry.getFileId(), ordinals.size());
      String line = path + " #" + ordinals.get(entry.getFileId())
          + describe(superuser, directory, entry) + describeBlocks(entry);
      lines.add(entry.isSymlink()
              ? line
              : line + superuser.getAclStatus(path) + describeXattrs(superuser.getXAttrs(path)));
      if (entry.isSnapshotEnabled() && !path.contains("/.snapshot")) {
        survey(join(path, ".snapshot"), lines);
      }
      if (entry.isDirectory()) {
        survey(path, lines);
      }
    }
  }
}
