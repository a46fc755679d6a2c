import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.lower;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** Spark SQL on the port args[0], tuned for tiny queries over files that change under it. */
public final class SparkEngine implements EngineServer.Session {
  public static void main(String[] args) throws Exception {
    SparkSession spark =
        SparkSession.builder()
            .master("local[4]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.retainedJobs", "10")
            .config("spark.ui.retainedStages", "10")
            .config("spark.sql.ui.retainedExecutions", "10")
            .config("spark.default.parallelism", "1")
            .config("spark.sql.shuffle.partitions", "1")
            .config("spark.sql.adaptive.enabled", "false")
            .config("spark.sql.artifact.isolation.enabled", "false")
            .config("spark.sql.codegen.wholeStage", "false")
            .config("spark.sql.codegen.factoryMode", "NO_CODEGEN")
            .config("spark.sql.filesourceTableRelationCacheSize", "0")
            .config("spark.sql.hive.filesourcePartitionFileCacheSize", "0")
            .config("spark.sql.orc.filterPushdown", "true")
            .config("spark.sql.session.timeZone", "UTC")
            .enableHiveSupport()
            .getOrCreate();
    EngineServer.serve(
        args[0], () -> new SparkEngine(spark.newSession()), "SHOW DATABASES", "SELECT sum(id) FROM range(3)");
  }

  private final SparkSession spark;

  private SparkEngine(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public List<String[]> query(String sql) {
    SparkSession.setActiveSession(spark);
    Dataset<Row> result = spark.sql(sql);
    StructField[] fields = result.schema().fields();
    List<String[]> rows = new ArrayList<>();
    if (fields.length == 0) {
      return rows;
    }
    // The query's own names may repeat or need quoting.
    String[] names = new String[fields.length];
    Column[] texts = new Column[fields.length];
    for (int i = 0; i < fields.length; i++) {
      names[i] = "c" + i;
      Column value = col(names[i]);
      texts[i] = fields[i].dataType() == DataTypes.BinaryType ? lower(hex(value)) : value.cast("string");
    }
    for (Row row : result.toDF(names).select(texts).collectAsList()) {
      String[] cells = new String[fields.length];
      Arrays.setAll(cells, row::getString);
      rows.add(cells);
    }
    return rows;
  }

  @Override
  public void close() {}
}
