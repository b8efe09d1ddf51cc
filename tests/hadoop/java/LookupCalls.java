import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsPartialListing;

/** Random calls for statuses, listings, blocks and totals. */
record LookupCalls(RandomCalls calls) {
  void offer() {
    calls.offer(12, this::stat);
    calls.offer(5, this::list);
    calls.offer(2, this::listSeveral);
    calls.offer(2, this::statById);
    calls.offer(2, this::open);
    calls.offer(6, this::readTotals);
  }

  private void stat() throws Exception {
    String path = calls.path(RandomCalls.ANY, true);

    switch (calls.random.nextInt(5)) {
      case 0 ->
        calls.of("getFileLinkInfo", path)
            .ask((client, side) -> Side.describe(path, client.getFileLinkInfo(path)));
      case 1 ->
        calls.of("getLinkTarget", path).ask((client, side) -> new Path(client.getLinkTarget(path)));
      case 2 ->
        calls.of("getLocatedFileInfo", path)
            .excusing(calls.known.forLocations(calls.user, path))
            .ask((client, side) -> Side.describe(path, client.getLocatedFileInfo(path, false)));
      default ->
        calls.of("getFileInfo", path)
            .ask((client, side) -> Side.describe(path, client.getFileInfo(path)));
    }
  }

  private void statById() throws Exception {
    String path = calls.paths.existing(calls.zone, RandomCalls.ANY, false);

    calls.of("getFileInfoById", path)
        .excusing(calls.known.forId(calls.user, path))
        .ask((client, side) -> {
          long id = side.superuser.getFileLinkInfo(path).getFileId();
          return Side.describe(path, client.getFileInfo("/.reserved/.inodes/" + id));
        });
  }

  static String page(DFSClient client, String path, String after) throws IOException {
    var page = client.listPaths(path, after.getBytes(UTF_8));
    if (page == null) {
      return Side.MISSING;
    }
    var entries = new ArrayList<String>();
    for (HdfsFileStatus entry : page.getPartialListing()) {
      entries.add(Side.describe(Side.join(path, entry.getLocalName()), entry));
    }
    return entries + " and " + page.getRemainingEntries();
  }

  private void list() throws Exception {
    String path = calls.path(RandomCalls.ANY, true);
    String after = calls.oneIn(3) ? calls.pick(List.of("a", "aa", "\u00E9", "zz")) : "";

    calls.of("getListing", path).with(after).ask((client, side) -> page(client, path, after));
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

  private void listSeveral() throws Exception {
    String[] several = new String[3];

    for (int i = 0; i < several.length; i++) {
      several[i] = calls.path(i == 0 ? RandomCalls.ANY : RandomCalls.DIRECTORY, false)
          .replace("/.snapshot", "/a");
    }
    calls.of("getBatchedListing", several).ask((client, side) -> batch(client, several));
  }

  private void open() throws Exception {
    String path = calls.path(RandomCalls.FILE, true);

    calls.of("getBlockLocations", path)
        .excusing(calls.known.forHiddenPath(calls.user, path))
        .ask((client, side) -> Side.describeBlocks(path, client.getLocatedBlocks(path, 0)));
  }

  private void readTotals() throws Exception {
    calls.zone = RandomPaths.QUOTAS;
    String path = calls.path(calls.oneIn(4) ? RandomCalls.ANY : RandomCalls.DIRECTORY, false);

    if (calls.oneIn(2)) {
      calls.of("getContentSummary", path)
          .ask((client, side) -> client.getNamenode().getContentSummary(path).toString(true));
    } else {
      calls.of("getQuotaUsage", path)
          .excusing(calls.known::isStoppedBySticky)
          .ask((client, side) -> client.getNamenode().getQuotaUsage(path));
    }
  }
}
