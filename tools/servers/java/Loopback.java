import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;

/**
 * Runs the main class args[0] so that it listens on 127.0.0.1 only. Metastores before Hive 4 have
 * no setting for that: they bind to the JVM's one wildcard address object, which this rewrites.
 */
public final class Loopback {
  public static void main(String[] args) throws Exception {
    Field holderField = InetAddress.class.getDeclaredField("holder");
    holderField.setAccessible(true);
    Object wildcard = holderField.get(new InetSocketAddress(0).getAddress());
    Field address = wildcard.getClass().getDeclaredField("address");
    address.setAccessible(true);
    address.setInt(wildcard, 0x7f000001);

    try {
      Object rest = Arrays.copyOfRange(args, 1, args.length);
      Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1); // or the threads it started would keep a dead server alive
    }
  }
}
