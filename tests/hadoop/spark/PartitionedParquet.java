import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * Takes a table's path and a count of rows. Writes them by day, replaces one day, and prints each
 * day's count and sum as it reads them back.
 */
final class PartitionedParquet {
  public static void main(String[] arguments) {
    String table = arguments[0];

    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      Dataset<Row> rows =
          spark
              .range(0, Long.parseLong(arguments[1]), 1, 4)
              .selectExpr("id", "sha2(string(id), 256) AS filler", "id % 5 AS day");

      rows.write().partitionBy("day").option("parquet.block.size", 1 << 18).parquet(table);
      rows.where("day = 3 AND id < 1000")
          .write()
          .partitionBy("day")
          .mode(SaveMode.Overwrite)
          .option("partitionOverwriteMode", "dynamic")
          .parquet(table);

      spark.read().parquet(table).createOrReplaceTempView("stored");
      String query =
          "SELECT day, count(*), sum(id) FROM stored WHERE filler = sha2(string(id), 256)"
              + " GROUP BY day ORDER BY day";
      for (Row row : spark.sql(query).collectAsList()) {
        System.out.println(row.mkString(" "));
      }
    }
  }
}
