import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongFunction;

/**
 * What `cairn bench` asks in its workload of the same name. No I/O.
 *
 * @param stock the tree that must have its files first, or null
 * @param steps the step of each call's number, or null once the files are used up
 */
record Workload(Tree stock, LongFunction<Step> steps) {
  private static final String ROOT = "/cairn-bench/";
  private static final double ZIPF_EXPONENT = 0.99;
  private static final long POPULAR_SPACING = 1_000_003;
  private static final int POPULAR_DRAWS = 1 << 20;

  static Workload of(Order order) {
    long files = order.files();
    String base = ROOT + order.workload() + "-" + System.currentTimeMillis();
    var shared = new Tree(ROOT + "files-" + files, Tree.Shape.PLAIN);
    var own = new Tree(base, Tree.Shape.PLAIN);

    return switch (order.workload()) {
      case "create" -> filling(own, Long.MAX_VALUE);
      case "mkdir" -> new Workload(null, call -> new Step(Step.Kind.MKDIR, own.pathOf(call)));
      case "stat" -> new Workload(shared, call -> stat(shared, draw(files)));
      case "list" ->
          new Workload(shared, call -> new Step(Step.Kind.LIST, shared.directoryOf(draw(files))));
      case "rename" -> new Workload(own, upTo(files,
          call -> new Step(Step.Kind.RENAME, own.pathOf(call), own.pathOf(call) + ".done")));
      case "delete" ->
          new Workload(own, upTo(files, call -> new Step(Step.Kind.DELETE, own.pathOf(call))));
      case "read-heavy" -> readHeavy(shared, own, files);
      case "one-directory" -> filling(new Tree(base, Tree.Shape.WIDE), Long.MAX_VALUE);
      case "scattered" -> scattered(files);
      case "deep" -> deep(new Tree(base, Tree.Shape.DEEP), files);
      default -> throw new IllegalArgumentException(order.workload());
    };
  }

  static Workload filling(Tree tree, long files) {
    return new Workload(null, upTo(files, call -> create(tree, call)));
  }

  private static Workload readHeavy(Tree shared, Tree own, long files) {
    long[] popular = drawPopular(files);

    return new Workload(shared, call -> call % 20 == 19 ? create(own, call / 20)
        : stat(shared, popular[(int) (call % popular.length)]));
  }

  private static Workload scattered(long files) {
    var tree = new Tree(ROOT + "scattered-files-" + files, Tree.Shape.SCATTERED);

    return new Workload(tree, call -> new Step(Step.Kind.CREATE,
        tree.directoryOf(draw(files)) + tree.nameOf(ThreadLocalRandom.current().nextLong())));
  }

  private static Workload deep(Tree own, long files) {
    var shared = new Tree(ROOT + "deep-files-" + files, Tree.Shape.DEEP);

    return new Workload(shared,
        call -> call % 2 == 0 ? create(own, call / 2) : stat(shared, draw(files)));
  }

  /** Files by Zipf's law, drawn beforehand so that the client is not slowed. */
  private static long[] drawPopular(long files) {
    var weightUpTo = new double[Math.toIntExact(files)];
    double total = 0;

    for (int rank = 0; rank < files; rank++) {
      total += Math.pow(rank + 1, -ZIPF_EXPONENT);
      weightUpTo[rank] = total;
    }
    return ThreadLocalRandom.current().doubles(POPULAR_DRAWS, 0, total).mapToLong(weight -> {
      int place = Arrays.binarySearch(weightUpTo, weight);
      return (place < 0 ? ~place : place) * POPULAR_SPACING % files;
    }).toArray();
  }

  private static Step create(Tree tree, long file) {
    return new Step(Step.Kind.CREATE, tree.pathOf(file));
  }

  private static Step stat(Tree tree, long file) {
    return new Step(Step.Kind.STAT, tree.pathOf(file));
  }

  private static LongFunction<Step> upTo(long calls, LongFunction<Step> steps) {
    return call -> call < calls ? steps.apply(call) : null;
  }

  private static long draw(long bound) {
    return ThreadLocalRandom.current().nextLong(bound);
  }
}
