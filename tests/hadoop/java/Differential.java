import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Tool;

/**
 * Sends the same random calls to a real NameNode and to Cairn, and fails at the first difference in
 * a result, an exception's class or the tree. Its configuration is Cairn's.
 *
 * <p>Arguments: the NameNode's URI, a seed, the number of calls. It prints a line for each method
 * and outcome, and for each documented difference that it has met, with how often.
 */
final class Differential extends Configured implements Tool {
  private static final int CALLS_PER_SURVEY = 250;
  private static final int CALLS_REMEMBERED = 12;

  /** Accounts that every Debian has, each with a group. Two share one, and the last is unknown. */
  private static final List<String> ORDINARY_USERS =
      List.of("daemon", "bin", "sync", "nobody", "stranger");

  private final Map<String, Integer> tally = new TreeMap<>();
  private final Deque<String> recent = new ArrayDeque<>();
  private final ExecutorService second = Executors.newSingleThreadExecutor();
  private int calls;

  Side hdfs;
  Side cairn;
  List<String> users;

  @Override
  public int run(String[] arguments) throws Exception {
    FileSystem.enableSymlinks(); // For the NameNode too, which is in this JVM.
    users = new ArrayList<>(ORDINARY_USERS);
    users.add(0, UserGroupInformation.getCurrentUser().getUserName());
    var nameNode = Host.nameNode.getRpcServer();
    try (Side reference = new Side(URI.create(arguments[0]), getConf(), users, nameNode);
         Side ours = new Side(FileSystem.getDefaultUri(getConf()), getConf(), users, null)) {
      hdfs = reference;
      cairn = ours;
      var generator = new RandomCalls(this, new Random(Long.parseLong(arguments[1])));
      for (int surveyed = 0, count = Integer.parseInt(arguments[2]); calls < count;) {
        generator.makeCall();
        if (calls >= Math.min(surveyed + CALLS_PER_SURVEY, count)) {
          compareTrees();
          surveyed = calls;
        }
      }
    } finally {
      second.shutdown();
    }
    tally.forEach((what, count) -> System.out.println(what + "\t" + count));
    return 0;
  }

  String superuser() {
    return users.get(0);
  }

  void count(String subject, String what, int times) {
    tally.merge(subject + "\t" + what, times, Integer::sum);
  }

  private interface Job<T> {
    T on(Side side) throws Exception;
  }

  private record Both<T>(T ofHdfs, T ofCairn) {}

  /** The two sides wait for their DataNodes and their logs at the same time. */
  private <T> Both<T> atOnce(Job<T> job) throws Exception {
    Future<T> ofCairn = second.submit(() -> job.on(cairn));
    return new Both<>(job.on(hdfs), ofCairn.get());
  }

  /** For the test's own housekeeping, which must succeed. */
  void onBoth(Side.Action action) throws Exception {
    atOnce(side -> action.on(side.superuser, side));
  }

  /** Returns whether it succeeded. */
  boolean compare(Call call, Side.Action action, Call.Excuse excuse) throws Exception {
    Both<Side.Outcome> both = atOnce(side -> side.run(call.user, action));
    Side.Outcome expected = both.ofHdfs();
    Side.Outcome actual = both.ofCairn();

    recent.add("call " + ++calls + ", " + call + " -> " + expected.text());
    if (recent.size() > CALLS_REMEMBERED) {
      recent.remove();
    }
    if (!expected.text().equals(actual.text()) && !excuse.covers(expected, actual)) {
      throw mismatch(expected.failure() != null ? expected.failure() : expected.text(),
          actual.failure() != null ? actual.failure() : actual.text());
    }
    count(call.method, expected.kind(), 1);
    return expected.failure() == null;
  }

  private void compareTrees() throws Exception {
    Both<List<String>> both = atOnce(Side::survey);
    List<String> expected = both.ofHdfs();
    List<String> actual = both.ofCairn();

    for (int i = 0; i < expected.size(); i++) {
      if (!expected.get(i).equals(actual.get(i))) {
        throw mismatch(expected.get(i), actual.get(i));
      }
    }
    count("survey", "inodes", expected.size() - 1);
  }

  private AssertionError mismatch(Object expected, Object actual) {
    return new AssertionError("\n" + String.join("\n", recent) + "\nHDFS:  " + firstLine(expected)
        + "\nCairn: " + firstLine(actual));
  }

  /** A remote exception's message goes on with the NameNode's stack. */
  private static String firstLine(Object value) {
    return value instanceof Exception ? value.toString().lines().findFirst().orElse("")
                                      : value.toString();
  }
}
