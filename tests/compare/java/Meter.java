import java.util.Arrays;
import java.util.Locale;

/** Times a run, from when it is made, and prints the figures as `cairn bench --json` does. */
final class Meter {
  final long startNs = System.nanoTime();

  private final long stopNs;
  private long[] latenciesNs = new long[1024];
  private int answers;
  private long operations;
  private long errors;
  private long lastAnswerNs = startNs;
  private long longestGapNs;

  Meter(double seconds) {
    stopNs = startNs + (long) (seconds * 1e9);
  }

  boolean isOverAt(long timeNs) {
    return timeNs - stopNs >= 0;
  }

  synchronized void answered(long dueNs, int operationCount) {
    long nowNs = System.nanoTime();

    if (answers == latenciesNs.length) {
      latenciesNs = Arrays.copyOf(latenciesNs, 2 * answers);
    }
    latenciesNs[answers++] = nowNs - dueNs;
    operations += operationCount;
    longestGapNs = Math.max(longestGapNs, nowNs - lastAnswerNs);
    lastAnswerNs = nowNs;
  }

  synchronized void failed() {
    errors++;
  }

  synchronized void print() {
    double seconds = (lastAnswerNs - startNs) / 1e9;

    Arrays.sort(latenciesNs, 0, answers);
    System.out.printf(Locale.ROOT, """
        {"seconds": %f, "ops": %d, "errors": %d, "ops_per_second": %.0f, "p50_us": %.1f, \
        "p99_us": %.1f, "p999_us": %.1f, "longest_gap_ms": %.1f}
        """, seconds, operations, errors, operations / Math.max(seconds, 1e-9), quantileUs(0.5),
        quantileUs(0.99), quantileUs(0.999), longestGapNs / 1e6);
  }

  private double quantileUs(double share) {
    return latenciesNs[(int) (share * answers)] / 1e3;
  }
}
