import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyShell;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.tools.DelegationTokenFetcher;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.alias.CredentialShell;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * The kerberized file systems and the metastores that the working directory describes. With
 * Hadoop's own tools it makes token files for the user of the keytab args[1], and credential
 * stores. Then it takes one order from each connection to the port args[0].
 */
public final class SecureCluster {
  public static void main(String[] args) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    new File("webapps/hdfs").mkdirs();
    new File("webapps/datanode").mkdirs();
    String password = new String(Files.readAllBytes(new File("password").toPath()));
    run(new KeyShell(), "create", "zone", "-provider", "jceks://file" + local("zones.jceks"));

    NameService prod = new NameService("prod", 3);
    FileSystem files = share(prod, "/tmp", "/user", "/warehouse", "/warehouse/managed", "/warehouse/external");
    share(new NameService("signed", 1), "/tmp", "/zone").createEncryptionZone(new Path("/zone"), "zone");
    share(new NameService("sealed", 1), "/tmp");
    share(new NameService("weak", 1), "/tmp");
    FileSystem.mkdirs(files, new Path("/tmp/shared"), new FsPermission((short) 0777));
    files.setOwner(new Path("/tmp/shared"), null, "analysts");

    // The JVM hands out tokens of the metastore that was started last.
    for (String name : new String[] {"weak", "tls", "password", "http", "jwt", "kerberos"}) {
      startMetastore(name);
    }
    UserGroupInformation.loginUserFromKeytabAndReturnUGI("etl", args[1]).doAs((PrivilegedExceptionAction<Void>) () -> {
      fetchTokens(password);
      for (String provider : new String[] {"jceks://file" + local("secrets.jceks"), "jceks://hdfs/tmp/secrets.jceks"}) {
        for (String alias : new String[] {"Shop.Password", "etl", "hive.metastore.truststore.password"}) {
          run(new CredentialShell(), "create", alias, "-value", password, "-provider", provider);
        }
        run(new CredentialShell(), "create", "accents", "-value", "p\u00e4ss \u5bc6", "-provider", provider);
      }
      return null;
    });
    takeOrders(Integer.parseInt(args[0]), prod);
  }

  private static String local(String name) {
    return new File(name).getAbsolutePath();
  }

  private static void run(Tool tool, String... args) throws Exception {
    if (ToolRunner.run(new HdfsConfiguration(), tool, args) != 0) {
      throw new IOException(tool + " failed");
    }
  }

  private static DistributedFileSystem share(NameService service, String... directories) throws Exception {
    FileSystem files = FileSystem.newInstance(service.conf);
    for (String directory : directories) {
      FileSystem.mkdirs(files, new Path(directory), new FsPermission((short) 01777));
    }
    return (DistributedFileSystem) files;
  }

  private static Configuration metastoreConf(String file) {
    Configuration conf = MetastoreConf.newMetastoreConf();
    conf.addResource(new Path(new File(file).toURI()));
    return conf;
  }

  private static void startMetastore(String name) throws Exception {
    Configuration conf = metastoreConf("metastores/" + name + ".xml");
    int port = conf.getInt("metastore.thrift.port", 0);
    Thread server = new Thread(() -> {
      try {
        HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), conf);
      } catch (Throwable failure) {
        failure.printStackTrace();
        System.exit(1);
      }
    });
    server.start();
    // Until its start() is called, Hive keeps the server in a static field, which the next would overwrite.
    while (Arrays.stream(server.getStackTrace()).noneMatch(
        frame -> frame.getClassName().contains(".HiveMetaStore$") && frame.getMethodName().equals("start"))) {
      Thread.sleep(100);
    }
    while (true) {
      try (Socket ready = new Socket("127.0.0.1", port)) {
        return;
      } catch (IOException notYet) {
        Thread.sleep(100);
      }
    }
  }

  /** Writes what Oozie gives an action, in each of Hadoop's two layouts. */
  private static void fetchTokens(String password) throws Exception {
    DelegationTokenFetcher.main(new String[] {"--renewer", "etl", local("hdfs.tokens")});
    Configuration conf = metastoreConf("conf/hive-site.xml");
    conf.set("metastore.kerberos.principal", conf.get("hive.metastore.kerberos.principal"));
    Credentials credentials = Credentials.readTokenStorageFile(new File("hdfs.tokens"), conf);
    Token<?> token = new Token<>();
    token.decodeFromUrlString(new HiveMetaStoreClient(conf).getDelegationToken("etl", "etl"));
    credentials.addToken(new Text("HCat Token"), token);
    credentials.addSecretKey(new Text("shop.password"), password.getBytes());
    credentials.writeTokenStorageFile(new Path("file://" + local("writable.tokens")), conf, Credentials.SerializedFormat.WRITABLE);
    credentials.writeTokenStorageFile(new Path("file://" + local("protobuf.tokens")), conf, Credentials.SerializedFormat.PROTOBUF);
  }

  private static void takeOrders(int port, NameService prod) throws Exception {
    ServerSocket listener = new ServerSocket(port);
    while (true) {
      try (Socket socket = listener.accept()) {
        switch (String.valueOf(new BufferedReader(new InputStreamReader(socket.getInputStream())).readLine())) {
          case "fail over":
            prod.failOver();
            break;
          case "stop a DataNode":
            prod.stopDataNode();
            break;
          case "start the DataNodes":
            prod.startDataNodes();
            break;
          default:
            continue;
        }
        socket.getOutputStream().write("done".getBytes());
      }
    }
  }
}
