import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/** Chooses the calls that Differential makes, and holds what their subjects share. */
final class RandomCalls {
  static final Predicate<HdfsFileStatus> ANY = status -> true;
  static final Predicate<HdfsFileStatus> FILE = HdfsFileStatus::isFile;
  static final Predicate<HdfsFileStatus> DIRECTORY = HdfsFileStatus::isDirectory;

  interface Maker {
    void make() throws Exception;
  }

  final Differential test;
  final Random random;
  final RandomPaths paths;
  final KnownDifferences known;
  private final List<Maker> makers = new ArrayList<>();

  // Of the present call
  String user;
  String zone;

  RandomCalls(Differential test, Random random) throws Exception {
    this.test = test;
    this.random = random;
    this.paths = new RandomPaths(random);
    this.known = new KnownDifferences(test, paths);
    var files = new FileCalls(this);
    files.offer();
    new NameCalls(this).offer();
    new AttributeCalls(this, files).offer();
    new SnapshotCalls(this, files).offer();
    new LookupCalls(this).offer();
    new OddCalls(this).offer();
    for (String each : RandomPaths.ZONES) {
      test.onBoth((client, side) -> client.primitiveMkdir(each, mode(0777), false));
    }
  }

  void offer(int weight, Maker maker) {
    makers.addAll(Collections.nCopies(weight, maker));
  }

  void makeCall() throws Exception {
    user = oneIn(3) ? test.superuser() : pick(test.users);
    zone = pick(RandomPaths.ZONES);
    pick(makers).make();
  }

  /** Of the present user's. */
  Call of(String method, String... paths) {
    return new Call(test, known, user, method, List.of(paths));
  }

  boolean oneIn(int n) {
    return random.nextInt(n) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  static FsPermission mode(int bits) {
    return new FsPermission((short) bits);
  }

  FsPermission anyMode() {
    return mode(
        oneIn(5) ? random.nextInt(02000) : pick(List.of(0777, 0777, 01777, 0775, 0755, 0770)));
  }

  /** Most of the time it exists and is of the kind that is wanted. */
  String path(Predicate<HdfsFileStatus> isWanted, boolean entersSnapshots) throws IOException {
    return oneIn(8) ? paths.fresh(zone)
                    : paths.existing(zone, oneIn(10) ? ANY : isWanted, entersSnapshots);
  }

  String pathToMake() throws IOException {
    return paths.fresh(zone) + (oneIn(40) ? ":" : "");
  }

  String pathToChange(Predicate<HdfsFileStatus> isWanted) throws IOException {
    String path = path(isWanted, oneIn(10));
    return path.equals(zone) && !oneIn(10) ? Side.join(zone, paths.name()) : path;
  }

  /** The zones themselves stay. */
  String pathToRemove() throws IOException {
    String path = path(ANY, oneIn(10));
    return path.equals(zone) ? Side.join(zone, paths.name()) : path;
  }

  /** Owners are the likeliest to be let do something. */
  void preferOwnerOf(String path) {
    HdfsFileStatus status = paths.statusOf(path);
    if (status != null && test.users.contains(status.getOwner()) && !oneIn(3)) {
      user = status.getOwner();
    }
  }
}
