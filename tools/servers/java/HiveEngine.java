import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.apache.commons.codec.binary.Hex;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.processors.SetProcessor;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.hive.serde2.FetchFormatter;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorConverters;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.BinaryObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/** The SQL engine of Hive 3 or 4 on the port args[0]. */
public final class HiveEngine implements EngineServer.Session {
  public static void main(String[] args) throws Exception {
    EngineServer.serve(args[0], HiveEngine::new, "SHOW DATABASES", "SELECT count(*) FROM (SELECT explode(array(1, 2))) t");
  }

  private final HiveConf conf = new HiveConf();

  private HiveEngine() {
    conf.set(SerDeUtils.LIST_SINK_OUTPUT_FORMATTER, Cells.class.getName());
    SessionState.start(conf);
  }

  @Override
  public List<String[]> query(String sql) throws Exception {
    List<String[]> rows = new ArrayList<>();
    String[] words = sql.trim().split("\\s+", 2);
    if (words[0].equalsIgnoreCase("SET")) {
      check(new SetProcessor().run(words[1]));
      return rows;
    }
    // Local MapReduce jobs share static state, so only one may run at a time.
    synchronized (HiveEngine.class) {
      IDriver driver = DriverFactory.newDriver(conf);
      try {
        check(driver.run(sql));
        for (List<String[]> page = new ArrayList<>(); driver.getResults(page); page.clear()) {
          rows.addAll(page);
        }
      } finally {
        driver.close();
        driver.destroy();
      }
    }
    return rows;
  }

  /** Hive 4 throws on failure, but Hive 3 returns a response that is itself an exception. */
  private static void check(Object response) throws Exception {
    if (response instanceof Exception
        && (int) response.getClass().getMethod("getResponseCode").invoke(response) != 0) {
      throw (Exception) response;
    }
  }

  @Override
  public void close() throws Exception {
    SessionState.get().close();
  }

  /** Turns a row into cells with the converter behind CAST(... AS STRING). */
  public static final class Cells implements FetchFormatter<String[]> {
    @Override
    public String[] convert(Object row, ObjectInspector inspector) {
      StructObjectInspector struct = (StructObjectInspector) inspector;
      List<? extends StructField> fields = struct.getAllStructFieldRefs();
      String[] cells = new String[fields.size()];
      for (int i = 0; i < cells.length; i++) {
        StructField field = fields.get(i);
        Object value = struct.getStructFieldData(row, field);
        cells[i] = value == null ? null : text(value, field.getFieldObjectInspector());
      }
      return cells;
    }

    private static String text(Object value, ObjectInspector type) {
      if (type instanceof BinaryObjectInspector) {
        return Hex.encodeHexString(((BinaryObjectInspector) type).getPrimitiveJavaObject(value));
      }
      if (type.getCategory() != ObjectInspector.Category.PRIMITIVE) {
        return SerDeUtils.getJSONString(value, type);
      }
      ObjectInspector string = PrimitiveObjectInspectorFactory.writableStringObjectInspector;
      Object text = ObjectInspectorConverters.getConverter(type, string).convert(value);
      return text == null ? null : text.toString();
    }

    @Override
    public void initialize(Configuration conf, Properties properties) {}

    @Override
    public void close() {}
  }
}
