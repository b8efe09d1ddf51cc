import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.contract.AbstractContractContentSummaryTest;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.apache.hadoop.fs.contract.hdfs.HDFSContract;
import org.apache.hadoop.hdfs.TestHDFSFileSystemContract;
import org.apache.hadoop.util.Tool;
import org.junit.Before;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/**
 * Runs the suites that its arguments name against the default file system. It prints a line for
 * each test that skips itself, a trace for each that fails, and how many ran.
 */
public final class Contract extends Configured implements Tool {
  /** Hadoop has this suite, but no form of it for HDFS. */
  public static final class ContentSummary extends AbstractContractContentSummaryTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new HDFSContract(conf);
    }
  }

  /** FileSystemContractBaseTest, with the tests that HDFS adds to it. */
  public static final class Base extends TestHDFSFileSystemContract {
    @Before
    @Override
    public void setUp() throws IOException {
      HDFSContract.destroyCluster();
      HDFSContract.createCluster();
      fs = new HDFSContract(new Configuration()).getTestFileSystem();
      fs.getConf().set("fs.permissions.umask-mode", TEST_UMASK);
    }

    @Override
    protected String getDefaultWorkingDirectory() {
      return "/user/" + System.getProperty("user.name");
    }
  }

  @Override
  public int run(String[] suites) throws Exception {
    var junit = new JUnitCore();
    int ran = 0;
    int failed = 0;

    junit.addListener(new RunListener() {
      @Override
      public void testAssumptionFailure(Failure skip) {
        System.out.println("skipped " + skip.getTestHeader());
      }
    });
    for (String suite : suites) {
      HDFSContract.use(new Configuration(getConf()));
      HDFSContract.createCluster();
      Result result = junit.run(Class.forName(suite));
      for (Failure failure : result.getFailures()) {
        System.out.println("failed " + failure.getTestHeader() + "\n" + failure.getTrimmedTrace());
      }
      ran += result.getRunCount();
      failed += result.getFailureCount();
    }
    System.out.println("ran " + ran);
    return failed == 0 ? 0 : 1;
  }
}
