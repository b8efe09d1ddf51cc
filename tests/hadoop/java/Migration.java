import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.zip.CRC32;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.CacheDirectiveInfo;
import org.apache.hadoop.hdfs.protocol.CachePoolInfo;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.qjournal.server.JournalNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.util.Tool;

/** Fills a file system with one of everything, and says all that a client can know of it. */
final class Migration extends Configured implements Tool {
  private static final int BLOCK = 1024;

  private DistributedFileSystem fs;
  private DFSClient client;

  Migration() {}

  @Override
  public int run(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "journalnode" -> startJournalNode();
      case "initializeSharedEdits" -> {
        return NameNode.initializeSharedEdits(getConf(), true) ? 1 : 0;
      }
      case "fill" -> connect().fill(new Path(arguments[1]));
      case "leave-open" -> connect().leaveOpen(new Path(arguments[1]));
      case "recover" -> connect().fs.recoverLease(new Path(arguments[1]));
      case "is-closed" -> System.out.print(connect().client.isFileClosed(arguments[1]));
      case "obstruct" -> connect().obstruct();
      case "describe" -> connect().describeAll();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    return 0;
  }

  /** It runs until the JVM ends. */
  private void startJournalNode() throws IOException {
    var node = new JournalNode();

    node.setConf(getConf());
    node.start();
  }

  private Migration connect() throws IOException {
    FileSystem.enableSymlinks(); // For a NameNode in this JVM.
    fs = (DistributedFileSystem) FileSystem.get(getConf());
    client = fs.getClient();
    return this;
  }

  private static byte[] content(Path path, int length) {
    var bytes = new byte[length];
    new Random(path.toUri().getPath().hashCode()).nextBytes(bytes);
    return bytes;
  }

  private Path write(Path path, int length, int replication, int blockSize) throws IOException {
    try (FSDataOutputStream out = fs.create(path, true, 4096, (short) replication, blockSize)) {
      out.write(content(path, length));
    }
    return path;
  }

  private void leaveOpen(Path path) throws IOException {
    FSDataOutputStream out = fs.create(path, true, 4096, (short) 2, BLOCK);
    out.write("first ".getBytes(UTF_8));
    out.hflush();
    out.write("and second".getBytes(UTF_8));
    out.hflush();
    client.closeOutputStreams(true);
  }

  private void fill(Path top) throws IOException {
    Path shared = new Path(top, "shared");
    Path limited = new Path(top, "limited");

    for (String name : new String[] {"a", "Z", "\u00e9t\u00e9", "\u65e5\u672c", "two words"}) {
      write(new Path(top, "names/" + name), 0, 3, 4 * BLOCK);
    }
    write(new Path(top, "many-blocks"), 33 * BLOCK + 1, 1, BLOCK);
    fs.concat(
        write(new Path(top, "joined"), 700, 2, BLOCK),
        new Path[] {write(new Path(top, "piece"), 300, 2, BLOCK)});
    fs.mkdirs(new Path(top, "deep/er/empty"));
    fs.setPermission(new Path(top, "deep/er"), new FsPermission((short) 01730));
    fs.setOwner(new Path(top, "deep"), "alice", "analysts");
    client.createSymlink("../joined", top + "/deep/link", false);

    fs.mkdirs(shared);
    fs.modifyAclEntries(shared, acl("default:user:bob:rwx,default:group:bob:r-x"));
    Path report = write(new Path(shared, "report"), 2 * BLOCK + 5, 2, 2 * BLOCK);
    fs.modifyAclEntries(report, acl("user:alice:rw-,group:analysts:r--,mask::r--"));
    fs.setXAttr(report, "user.origin", "pipeline".getBytes(UTF_8));
    fs.setXAttr(report, "trusted.binary", new byte[] {0, -1, 7});
    fs.setXAttr(shared, "user.empty", null);
    fs.setTimes(report, 1234567890123L, 987654321L);

    fs.mkdirs(limited);
    fs.setQuota(limited, 100, 1 << 20);
    fs.allowSnapshot(limited);
    fs.createSnapshot(limited, "first");
    fs.rename(write(new Path(limited, "before"), 10, 2, BLOCK), new Path(limited, "between"));
    fs.createSnapshot(limited, "second");
    fs.rename(new Path(limited, "between"), new Path(top, "moved-out"));
    fs.deleteSnapshot(limited, "second");
    fs.deleteSnapshot(limited, "first");
  }

  /** Makes what Cairn cannot take over. */
  private void obstruct() throws IOException {
    Path coded = new Path("/coded");
    Path cold = new Path("/cold");
    Path snapped = new Path("/snapped");

    fs.mkdirs(coded);
    fs.setErasureCodingPolicy(coded, null);
    fs.create(new Path(coded, "file")).close();

    fs.mkdirs(cold);
    fs.setStoragePolicy(cold, "COLD");
    fs.setQuotaByStorageType(cold, StorageType.SSD, 1 << 30);
    fs.setXAttr(new Path("/.reserved/raw/cold"), "raw.mark", null);
    fs.addCachePool(new CachePoolInfo("pool"));
    fs.addCacheDirective(new CacheDirectiveInfo.Builder().setPath(cold).setPool("pool").build());

    fs.create(new Path(snapped, "gone/file")).close();
    fs.create(new Path(snapped, "moved")).close();
    fs.allowSnapshot(snapped);
    fs.createSnapshot(snapped, "monday");
    fs.delete(new Path(snapped, "gone"), true);
    fs.rename(new Path(snapped, "moved"), new Path("/moved"));
  }

  private static List<AclEntry> acl(String text) {
    return AclEntry.parseAclSpec(text, true);
  }

  private void describeAll() throws IOException {
    var snapshottable = client.getSnapshottableDirListing();

    describe("/", client.getFileInfo("/"));
    if (snapshottable != null) {
      Arrays.stream(snapshottable).map(each -> "snapshottable " + each.getFullPath()).sorted()
          .forEach(System.out::println);
    }
  }

  private void describe(String path, HdfsFileStatus status) throws IOException {
    System.out.printf("%s id %d, %s:%s %s, times %d %d, %d bytes x %d in blocks of %d%n", path,
        status.getFileId(), status.getOwner(), status.getGroup(), status.getPermission(),
        status.getModificationTime(), status.getAccessTime(), status.getLen(),
        status.getReplication(), status.getBlockSize());
    if (status.isSymlink()) {
      System.out.println("  to " + new String(status.getSymlinkInBytes(), UTF_8));
      return;
    }
    System.out.println("  " + client.getAclStatus(path));
    new TreeMap<>(client.getXAttrs(path)).forEach((name, value) -> System.out.println(
        "  " + name + "=" + (value == null ? "" : HexFormat.of().formatHex(value))));
    if (!status.isDirectory()) {
      describeContent(path);
      return;
    }
    if (!path.equals("/")) { // HDFS gives the root a quota of 2^63 - 1 names.
      System.out.println("  " + fs.getContentSummary(new Path(path)).toString(true));
    }
    for (HdfsFileStatus child : client.listPaths(path, new byte[0]).getPartialListing()) {
      describe(path.replaceAll("/$", "") + "/" + child.getLocalName(), child);
    }
  }

  private void describeContent(String path) throws IOException {
    var crc = new CRC32();

    for (LocatedBlock block : client.getLocatedBlocks(path, 0, Long.MAX_VALUE).getLocatedBlocks()) {
      System.out.println("  " + block.getBlock() + " of " + block.getBlockSize());
    }
    if (!client.isFileClosed(path)) {
      System.out.println("  open");
      return;
    }
    try (var in = fs.open(new Path(path))) {
      crc.update(in.readAllBytes());
    }
    System.out.println("  crc " + crc.getValue() + ", " + fs.getFileChecksum(new Path(path)));
  }
}
