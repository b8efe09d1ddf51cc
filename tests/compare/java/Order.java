import java.util.HashMap;

/** A workload and its options, as `cairn bench` takes them: WORKLOAD --NAME=NUMBER... */
record Order(String workload, double seconds, long files, int clients, int depth, int batch,
    long rate) {
  static Order parse(String[] arguments, int first) {
    var options = new HashMap<String, Double>();

    for (int i = first + 1; i < arguments.length; i++) {
      String[] parts = arguments[i].split("=");
      options.put(parts[0], Double.parseDouble(parts[1]));
    }
    return new Order(arguments[first], options.get("--seconds"),
        options.get("--files").longValue(), options.get("--clients").intValue(),
        options.getOrDefault("--depth", 1.0).intValue(),
        options.getOrDefault("--batch", 1.0).intValue(),
        options.getOrDefault("--rate", 0.0).longValue());
  }
}
