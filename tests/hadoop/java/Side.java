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
import org.apache.hadoop.hdfs.XAttrHelper;
import org.apache.hadoop.hdfs.protocol.ClientProtocol;
import org.apache.hadoop.hdfs.protocol.DirectoryListing;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsLocatedFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.protocol.LocatedBlocks;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.UserGroupInformation;

/** One of the two file systems that Differential compares, and what it says as comparable text. */
final class Side implements AutoCloseable {
  /** Times that the test sets are below this. Any other is a server's clock's. */
  static final long MAX_SET_TIME_MS = 1_000_000;
  static final String MISSING = "missing";

  interface Action {
    Object on(DFSClient client, Side side) throws Exception;
  }

  /** {@code text} is the result, or the exception's class. */
  record Outcome(String text, Exception failure) {
    boolean is(Class<? extends Exception> type) {
      return failure != null && text.equals(type.getName());
    }

    /** For the tally. */
    String kind() {
      return failure != null ? text.replaceAll(".*[.$]", "") : text.equals("false") ? text : "ok";
    }
  }

  final DFSClient superuser;
  final Map<Integer, OutputStream> openFiles = new HashMap<>();
  private final ClientProtocol surveyed;
  private final Map<String, DFSClient> clients = new HashMap<>();
  private final Map<Long, Integer> ordinals = new HashMap<>();

  /** The first user is the superuser. Surveys ask {@code local}, if there is one, without RPC. */
  Side(URI uri, Configuration conf, List<String> users, ClientProtocol local) throws Exception {
    for (String user : users) {
      PrivilegedExceptionAction<DFSClient> connect = () -> new DFSClient(uri, conf);
      clients.put(user, UserGroupInformation.createRemoteUser(user).doAs(connect));
    }
    superuser = clients.get(users.get(0));
    surveyed = local != null ? local : superuser.getNamenode();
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

  /**
   * In HDFS a snapshot may show a later mtime, and in a list of snapshots each has the size that
   * the directory has now.
   */
  static String describe(String path, HdfsFileStatus status) throws IOException {
    if (status == null) {
      return MISSING;
    }
    var words = new ArrayList<Object>(List.of(status.getLocalName(), status.getPermission(),
        status.getOwner() + ":" + status.getGroup(), "acl=" + status.hasAcl(),
        path.contains("/.snapshot/") ? "" : time(status.getModificationTime()),
        time(status.getAccessTime()), status.getLen(), status.getReplication(),
        status.getBlockSize(), status.getStoragePolicy()));
    if (status.isDirectory()) {
      words.add("directory, snapshottable=" + status.isSnapshotEnabled());
      boolean isListedSnapshot = path.endsWith("/.snapshot/" + status.getLocalName());
      words.add(isListedSnapshot ? "" : status.getChildrenNum());
    } else if (status.isSymlink()) {
      words.add("-> " + new String(status.getSymlinkInBytes(), UTF_8));
    } else if (status instanceof HdfsLocatedFileStatus located
        && located.getLocatedBlocks() != null) {
      words.add(describeBlocks(path, located.getLocatedBlocks()));
    }
    return words.toString();
  }

  /** In HDFS a snapshot's last block shows what has been appended since. Nobody reads that. */
  static String describeBlocks(String path, LocatedBlocks blocks) {
    long end = path.contains("/.snapshot/") ? blocks.getFileLength() : Long.MAX_VALUE;
    var words = new ArrayList<Object>(List.of(blocks.isUnderConstruction() ? "open" : "closed"));

    for (LocatedBlock block : blocks.getLocatedBlocks()) {
      long offset = block.getStartOffset();
      words.add(offset + "+" + Math.min(block.getBlockSize(), end - offset));
    }
    return words.toString();
  }

  static Map<String, String> describeXattrs(Map<String, byte[]> xattrs) {
    var sorted = new TreeMap<String, String>();
    xattrs.forEach((name, value) -> sorted.put(name, value.length + "#" + Arrays.hashCode(value)));
    return sorted;
  }

  /** Its ACL and extended attributes. */
  String describeExtras(String path, HdfsFileStatus status) throws IOException {
    return status.isSymlink() ? ""
                              : surveyed.getAclStatus(path).toString()
            + describeXattrs(XAttrHelper.buildXAttrMap(surveyed.getXAttrs(path, null)));
  }

  private List<HdfsFileStatus> list(String directory, boolean withBlocks) throws IOException {
    var entries = new ArrayList<HdfsFileStatus>();
    DirectoryListing page = null;
    do {
      byte[] after = page == null ? HdfsFileStatus.EMPTY_NAME : page.getLastName();
      page = surveyed.getListing(directory, after, withBlocks);
      entries.addAll(List.of(page.getPartialListing()));
    } while (page.hasMore());
    return entries;
  }

  /**
   * A line for each inode, snapshots included, and one for the end. Ids are numbered as they are
   * first seen, which shows whether both sides keep and replace the same inodes.
   */
  List<String> survey() throws IOException {
    var lines = new ArrayList<String>();
    survey("/", lines);
    lines.add("the end");
    return lines;
  }

  private void survey(String directory, List<String> lines) throws IOException {
    for (HdfsFileStatus entry : list(directory, !directory.contains("/.snapshot"))) {
      String path = join(directory, entry.getLocalName());
      ordinals.putIfAbsent(entry.getFileId(), ordinals.size());
      lines.add(path + " #" + ordinals.get(entry.getFileId()) + describe(path, entry)
          + describeExtras(path, entry));
      if (entry.isSnapshotEnabled() && !path.contains("/.snapshot")) {
        survey(join(path, ".snapshot"), lines);
      }
      if (entry.isDirectory()) {
        survey(path, lines);
      }
    }
  }
}
