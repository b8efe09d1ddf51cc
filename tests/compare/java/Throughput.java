import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.hdfs.server.namenode.NNThroughputBenchmark;
import org.apache.hadoop.util.Tool;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.log4j.SimpleLayout;
import org.apache.log4j.WriterAppender;

/** Runs Hadoop's NNThroughputBenchmark with these arguments, and prints what that only logs. */
public final class Throughput extends Configured implements Tool {
  @Override
  public int run(String[] arguments) throws Exception {
    Logger logger = Logger.getLogger(NNThroughputBenchmark.class);

    logger.setLevel(Level.INFO);
    logger.addAppender(new WriterAppender(new SimpleLayout(), System.out));
    try {
      NNThroughputBenchmark.runBenchmark(getConf(), arguments);
    } finally {
      logger.removeAllAppenders();
    }
    return 0;
  }
}
