import java.io.File;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskId;
import org.apache.hadoop.mapreduce.v2.app.speculate.LegacyTaskRuntimeEstimator;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** A ResourceManager and a job history server, ready once args[0] NodeManagers have joined. */
public final class YarnMaster {
  public static void main(String[] args) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    JobHistoryServer history = new JobHistoryServer();
    history.init(new YarnConfiguration(new JobConf()));
    history.start();
    // Of two web applications in one JVM, only the later answers.
    ResourceManager manager = new ResourceManager();
    manager.init(new YarnConfiguration());
    manager.start();
    while (manager.getResourceScheduler().getNumClusterNodes() < Integer.parseInt(args[0])) {
      Thread.sleep(50);
    }
    new File("ready").createNewFile();
    Thread.currentThread().join();
  }

  /** Finds every running task slow, so that a job which names it is sure to speculate. */
  public static final class Impatient extends LegacyTaskRuntimeEstimator {
    @Override
    public long thresholdRuntime(TaskId task) {
      return 0;
    }

    @Override
    public long estimatedRuntime(TaskAttemptId attempt) {
      return Integer.MAX_VALUE;
    }

    @Override
    public long estimatedNewAttemptRuntime(TaskId task) {
      return 0;
    }
  }
}
