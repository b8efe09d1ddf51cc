import java.io.IOException;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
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
  private int calls;

  Side hdfs;
  Side cairn;
  List<String> users;

  @Override
  public int run(String[] arguments) throws Exception {
    FileSystem.enableSymlinks(); // For the NameNode too, which is in this JVM.
    users = new ArrayList<>(ORDINARY_USERS);
    users.add(0, UserGroupInformation.getCurrentUser().getUserName());
    try (Side reference = new Side(URI.create(arguments[0]), getConf(), users);
         Side ours = new Side(FileSystem.getDefaultUri(getConf()), getConf(), users)) {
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
    }
    tally.forEach((what, count) -> System.out.println(what + "\t" + count));
    return 0;
  }

  /** Counts a meeting with a difference that docs/hadoop-differences.md lists. */
  void note(String difference) {
    tally.merge("difference\t" + difference, 1, Integer::sum);
  }

  /** Says whether two outcomes that are not equal are as documented. */
  interface Excuse {
    boolean covers(Side.Outcome ofHdfs, Side.Outcome ofCairn);
  }

  /** {@code call} starts with the method's name and a space. Returns whether it succeeded. */
  boolean compare(String user, String call, Side.Action action, Excuse excuse) {
    Side.Outcome expected = hdfs.run(user, action);
    Side.Outcome actual = cairn.run(user, action);

    recent.add("call " + ++calls + ", as " + user + ": " + call + " -> " + expected.text());
    if (recent.size() > CALLS_REMEMBERED) {
      recent.remove();
    }
    if (!expected.text().equals(actual.text()) && !excuse.covers(expected, actual)) {
      throw mismatch(expected.failure() != null ? expected.failure() : expected.text(),
          actual.failure() != null ? actual.failure() : actual.text());
    }
    String outcome = expected.failure() != null ? expected.text().replaceAll(".*[.$]", "")
        : expected.text().equals("false")       ? "false"
                                                : "ok";
    tally.merge(call.split(" ")[0] + "\t" + outcome, 1, Integer::sum);
    return expected.failure() == null;
  }

  /** For the test's own housekeeping, which must succeed. */
  void onBoth(Side.Action action) throws Exception {
    action.on(hdfs.superuser, hdfs);
    action.on(cairn.superuser, cairn);
  }

  private void compareTrees() throws IOException {
    var expected = new ArrayList<String>();
    var actual = new ArrayList<String>();

    hdfs.survey("/", expected);
    cairn.survey("/", actual);
    expected.add("the end");
    actual.add("the end");
    for (int i = 0; i < expected.size(); i++) {
      if (!expected.get(i).equals(actual.get(i))) {
        throw mismatch(expected.get(i), actual.get(i));
      }
    }
    tally.merge("survey\tinodes", expected.size() - 1, Integer::sum);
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
