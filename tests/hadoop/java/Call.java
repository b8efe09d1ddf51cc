import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hdfs.DFSClient;

/** One call for Differential to compare: {@code calls.of("delete", path).with(true).ask(...)}. */
final class Call {
  interface Deed {
    void on(DFSClient client) throws Exception;
  }

  /** Says whether two outcomes that are not equal are as documented. */
  interface Excuse {
    boolean covers(Side.Outcome ofHdfs, Side.Outcome ofCairn) throws Exception;
  }

  final String user;
  final String method;
  final List<String> paths;
  private final Differential test;
  private Object[] details = {};
  private Excuse excuse;

  Call(Differential test, KnownDifferences known, String user, String method, List<String> paths) {
    this.test = test;
    this.user = user;
    this.method = method;
    this.paths = paths;
    this.excuse = known.onTheWayIntoSnapshots(this);
  }

  /** The other arguments, to be shown if the outcomes differ. */
  Call with(Object... arguments) {
    details = arguments;
    return this;
  }

  Call excusing(Excuse another) {
    Excuse first = excuse;
    excuse = (hdfs, cairn) -> first.covers(hdfs, cairn) || another.covers(hdfs, cairn);
    return this;
  }

  /** Returns whether it succeeded. */
  boolean ask(Side.Action action) throws Exception {
    return test.compare(this, action, excuse);
  }

  /** For a call that has no result. */
  boolean order(Deed deed) throws Exception {
    return ask((client, side) -> {
      deed.on(client);
      return "done";
    });
  }

  @Override
  public String toString() {
    return "as " + user + ": " + method + " " + paths + " " + Arrays.toString(details);
  }
}
