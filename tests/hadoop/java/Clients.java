import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.inotify.Event;
import org.apache.hadoop.hdfs.inotify.EventBatch;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.UserGroupInformation.AuthenticationMethod;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.Tool;

/** The stock client in its less usual forms. The argument names one, and it prints what it saw. */
public final class Clients extends Configured implements Tool {
  @Override
  public int run(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "inotify" -> printEvents((DistributedFileSystem) FileSystem.get(getConf()));
      case "observed" -> readOwnWrites(Integer.parseInt(arguments[1]));
      case "token" -> holdToken();
      case "proxy" -> printOwnerFor(
          UserGroupInformation.createProxyUser("bob", UserGroupInformation.getCurrentUser()));
      case "kerberos" -> insistOnKerberos();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    return 0;
  }

  private static void printEvents(DistributedFileSystem fs) throws Exception {
    var events = fs.getInotifyEventStream();
    var file = new Path("/events/file");
    var other = new Path("/events/other");

    events.poll(); // It starts from now.
    fs.mkdirs(file.getParent());
    fs.create(file, false).close();
    try (var out = fs.create(file, true, 4096, (short) 1, 1 << 20)) {
      out.write(new byte[100]);
      out.hsync();
    }
    try (var out = fs.append(file)) {
      out.write(new byte[50]);
    }
    fs.setReplication(file, (short) 2);
    fs.setPermission(file, new FsPermission("600"));
    fs.setOwner(file, "ann", "staff");
    fs.setTimes(file, 1000, 2000);
    fs.setXAttr(file, "user.a", new byte[] {1});
    fs.removeXAttr(file, "user.a");
    fs.setAcl(file, List.copyOf(
        AclEntry.parseAclSpec("user::rw-,user:bob:r--,group::---,mask::r--,other::---", true)));
    fs.truncate(file, 0);
    fs.create(other, false).close();
    fs.rename(file, other, Options.Rename.OVERWRITE);
    fs.delete(file.getParent(), true);
    for (boolean isOver = false; !isOver; ) {
      EventBatch batch = events.take();
      for (Event event : batch.getEvents()) {
        System.out.println(event.toString().replaceAll("\\d{13}", "NOW"));
        isOver = event instanceof Event.UnlinkEvent;
      }
    }
  }

  /** Through a second client, which calls msync as Hadoop asks. */
  private void readOwnWrites(int count) throws IOException {
    try (var writer = FileSystem.newInstance(getConf());
         var reader = FileSystem.newInstance(getConf())) {
      for (int i = 0; i < count; i++) {
        var path = new Path("/observed/" + i);
        writer.mkdirs(path);
        reader.msync();
        reader.getFileStatus(path);
      }
    }
  }

  /** As a task in a YARN container does, which makes it negotiate. */
  private void holdToken() throws Exception {
    var task = UserGroupInformation.createRemoteUser("task");

    task.addToken(new Token<>(new byte[1], new byte[1], new Text("job"), new Text("job")));
    printOwnerFor(task);
  }

  private void insistOnKerberos() throws Exception {
    var secure = new Configuration(getConf());
    var user = UserGroupInformation.createRemoteUser("ann");

    user.setAuthenticationMethod(AuthenticationMethod.KERBEROS);
    secure.set("hadoop.security.authentication", "kerberos");
    System.setProperty("java.security.krb5.realm", "TEST.INVALID");
    System.setProperty("java.security.krb5.kdc", "127.0.0.1");
    UserGroupInformation.setConfiguration(secure);
    try {
      printOwnerFor(user);
    } finally {
      UserGroupInformation.setConfiguration(getConf());
    }
  }

  private void printOwnerFor(UserGroupInformation user) throws Exception {
    user.doAs((PrivilegedExceptionAction<Void>) () -> {
      try (var fs = FileSystem.newInstance(getConf())) {
        var path = new Path("/open/" + user.getShortUserName());
        fs.mkdirs(path);
        System.out.print(fs.getFileStatus(path).getOwner());
      }
      return null;
    });
  }
}
