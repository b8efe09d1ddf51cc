import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The paths of numbered files, laid out as in tools/bench/tree.c. */
record Tree(String base, Shape shape) {
  enum Shape { PLAIN, SCATTERED, WIDE, DEEP }

  private static final int FILES_PER_DIRECTORY = 1000;
  private static final int DIRECTORIES_AT_ONCE = 16;
  private static final int DAYS_PER_TABLE = 365;
  private static final String DEEP_LEVELS = IntStream.rangeClosed(1, 15)
      .mapToObj(level -> "/lv-" + padded(level, 2)).collect(Collectors.joining());

  /** It is there once all the files of a shared tree are. */
  String marker() {
    return base + "/_SUCCESS";
  }

  String directoryOf(long file) {
    long directory = shape == Shape.WIDE ? 0
        : file / (DIRECTORIES_AT_ONCE * FILES_PER_DIRECTORY) * DIRECTORIES_AT_ONCE
            + file % DIRECTORIES_AT_ONCE;

    return base + "/table-" + padded(directory / DAYS_PER_TABLE, 4) + "/day-"
        + padded(directory % DAYS_PER_TABLE, 3) + (shape == Shape.DEEP ? DEEP_LEVELS : "");
  }

  String pathOf(long file) {
    return directoryOf(file) + nameOf(file);
  }

  /** With its slash. */
  String nameOf(long file) {
    return switch (shape) {
      case SCATTERED -> "/" + HexFormat.of().toHexDigits(new SplittableRandom(file).nextLong());
      case WIDE -> "/part-" + padded(file, 9);
      default -> "/part-" + padded(file / DIRECTORIES_AT_ONCE % FILES_PER_DIRECTORY, 6);
    } + ".parquet";
  }

  /** String.format would be much of a client's work. */
  private static String padded(long number, int width) {
    String digits = Long.toString(number);

    return "0".repeat(Math.max(width - digits.length(), 0)) + digits;
  }
}
