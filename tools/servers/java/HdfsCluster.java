import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** A NameNode at the address args[0] and three DataNodes, stored in the working directory. */
public final class HdfsCluster {
  private static final int DATA_NODES = 3;

  public static void main(String[] args) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    Configuration conf = new HdfsConfiguration();
    conf.set("fs.defaultFS", "hdfs://" + args[0]);
    conf.set("dfs.replication", "2");
    conf.set("dfs.namenode.name.dir", new File("name").toURI().toString());
    conf.set("dfs.namenode.fs-limits.min-block-size", "1024");
    conf.set("dfs.namenode.redundancy.considerLoad", "false");
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    for (String key : new String[] {"namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address"}) {
      conf.set("dfs." + key, "127.0.0.1:0");
    }

    // The web pages are in no jar, but the nodes want their directories on the class path.
    new File("webapps/hdfs").mkdirs();
    new File("webapps/datanode").mkdirs();

    NameNode.format(conf);
    NameNode nameNode = new NameNode(conf);
    for (int i = 0; i < DATA_NODES; i++) {
      Configuration own = new HdfsConfiguration(conf);
      own.set("dfs.datanode.data.dir", new File("data" + i).toURI().toString());
      DataNode.createDataNode(new String[0], own);
    }
    while (nameNode.getNamesystem().getNumLiveDataNodes() < DATA_NODES) {
      Thread.sleep(50);
    }
    FileSystem.mkdirs(FileSystem.get(conf), new Path("/tmp"), new FsPermission((short) 01777));
    new File("ready").createNewFile();
    nameNode.join();
  }
}
