package org.apache.hadoop.fs.contract.hdfs;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.mockito.Mockito;

/**
 * Comes before Hadoop's class of this name on the class path. That one starts a NameNode for each
 * of HDFS's contract suites; this one gives them, unchanged, a cluster that is already running.
 */
public final class HDFSContract extends AbstractFSContract {
  private static final String OPTIONS = "contract/hdfs.xml";

  private static Configuration site;
  private static DistributedFileSystem files;

  public HDFSContract(Configuration conf) {
    super(conf);
    addConfResource(OPTIONS);
  }

  public static void use(Configuration conf) {
    site = conf;
    site.addResource(OPTIONS);
  }

  /** Each suite expects an empty namespace. */
  public static void createCluster() throws IOException {
    files = (DistributedFileSystem) FileSystem.newInstance(site);
    for (FileStatus entry : files.listStatus(new Path("/"))) {
      files.delete(entry.getPath(), true);
    }
  }

  public static void destroyCluster() throws IOException {
    files.close();
  }

  public static MiniDFSCluster getCluster() {
    return Mockito.mock(MiniDFSCluster.class, call -> files);
  }

  @Override
  public FileSystem getTestFileSystem() {
    return files;
  }

  @Override
  public String getScheme() {
    return files.getScheme();
  }

  @Override
  public Path getTestPath() {
    return new Path("/test");
  }
}
