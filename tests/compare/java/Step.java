/** One operation. Only a rename has a destination. */
record Step(Kind kind, String path, String destination) {
  enum Kind { CREATE, MKDIR, STAT, LIST, RENAME, DELETE }

  Step(Kind kind, String path) {
    this(kind, path, null);
  }

  boolean reads() {
    return kind == Kind.STAT || kind == Kind.LIST;
  }
}
