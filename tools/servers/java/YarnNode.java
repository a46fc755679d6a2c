import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;

/** A NodeManager that leaves its process id in the file "pid", for tests that suspend it. */
public final class YarnNode {
  public static void main(String[] args) throws Exception {
    Files.write(Paths.get("pid"), Files.readSymbolicLink(Paths.get("/proc/self")).toString().getBytes());
    NodeManager.main(args);
  }
}
