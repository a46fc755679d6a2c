import java.io.File;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

/** The nodes of the HDFS that hdfs/NAME.xml describes, with one NameNode or an active and a standby. */
final class NameService {
  final Configuration conf = new HdfsConfiguration();
  private final String name;
  private final List<String> ids;
  private final NameNode[] nameNodes;
  private final DataNode[] dataNodes;
  private int active;

  NameService(String name, int dataNodeCount) throws Exception {
    this.name = name;
    conf.addResource(new Path(new File("hdfs/" + name + ".xml").toURI()));
    Collection<String> pair = conf.getTrimmedStringCollection("dfs.ha.namenodes." + name);
    ids = new ArrayList<>(pair.isEmpty() ? Collections.singleton("") : pair);
    nameNodes = new NameNode[ids.size()];
    dataNodes = new DataNode[dataNodeCount];

    NameNode.format(nameNodeConf(0));
    for (int i = 1; i < ids.size(); i++) {
      FileUtils.copyDirectory(directory("name", 0), directory("name", i));
    }
    for (int i = 0; i < ids.size(); i++) {
      nameNodes[i] = new NameNode(nameNodeConf(i));
    }
    if (ids.size() > 1) {
      activate(0);
    }
    startDataNodes();
  }

  private File directory(String kind, int i) {
    return new File("hdfs/" + name + "-" + kind + i);
  }

  private Configuration nameNodeConf(int i) {
    Configuration own = new HdfsConfiguration(conf);
    own.set("dfs.nameservice.id", name);
    if (ids.size() > 1) {
      own.set("dfs.ha.namenode.id", ids.get(i));
    }
    own.set("dfs.namenode.name.dir", directory("name", i).toURI().toString());
    return own;
  }

  private void activate(int i) throws Exception {
    nameNodes[i].getRpcServer().transitionToActive(new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER));
    active = i;
  }

  /** Stops the active NameNode, lets the other take over, and brings the first back as the standby. */
  void failOver() throws Exception {
    int stopped = active;
    nameNodes[stopped].stop();
    nameNodes[stopped].join();
    activate(1 - stopped);
    nameNodes[stopped] = new NameNode(nameNodeConf(stopped));
    awaitDataNodes();
  }

  /** Stops the first DataNode. The NameNode goes on offering it for ten minutes. */
  void stopDataNode() {
    dataNodes[0].shutdown();
    dataNodes[0] = null;
  }

  /** Starts those that are not running. */
  void startDataNodes() throws Exception {
    for (int i = 0; i < dataNodes.length; i++) {
      if (dataNodes[i] == null) {
        Configuration own = new HdfsConfiguration(conf);
        own.set("dfs.datanode.data.dir", directory("data", i).toURI().toString());
        dataNodes[i] = DataNode.createDataNode(new String[0], own);
      }
    }
    awaitDataNodes();
  }

  private void awaitDataNodes() throws Exception {
    for (DataNode dataNode : dataNodes) {
      while (dataNode != null && !dataNode.isDatanodeFullyStarted(true)) {
        Thread.sleep(50);
      }
    }
    for (NameNode nameNode : nameNodes) {
      while (nameNode.getNamesystem().getNumLiveDataNodes() < dataNodes.length || nameNode.isInSafeMode()) {
        Thread.sleep(50);
      }
    }
  }
}
