package cli

import "slices"

func exportTool() tool {
	return tool{
		name: "export", summary: "Copy a Hive table or files into a database", run: (*command).export,
		groups: []flagGroup{
			connectionFlags, exportSourceFlags, exportTargetFlags, exportingFlags, validateFlags, inputFlags, textFlags, hadoopFlags, outputFlags,
		},
		examples: []string{
			exampleConnection + " \\\n--table orders --hcatalog-database mart --hcatalog-table orders \\\n--update-key id --update-mode allowinsert",
			exampleConnection + " \\\n--table orders --export-dir /user/etl/orders",
		},
	}
}

var (
	exportSourceFlags = flagGroup{"What to export", slices.Concat(
		on("export-dir PATH", "A directory, a file or a glob"),
		on("hcatalog-table NAME", "A Hive table"),
		on("hcatalog-database NAME", `The table's database (default "default")`),
		on("hcatalog-partition-keys A,B", "Only the partitions in which these columns..."),
		on("hcatalog-partition-values X,Y", "...have these values"),
		on("hive-partition-key KEY", "The same, for one column..."),
		on("hive-partition-value VALUE", "...and its value"),
	)}

	exportTargetFlags = flagGroup{"Into the database", slices.Concat(
		on("table NAME", "Table to fill"),
		on("call PROCEDURE", "Call this procedure with each row instead"),
		on("columns A,B", "Columns to fill; for text, in the order of its fields"),
		on("update-key A,B", "Update the rows that match on these columns"),
		on("update-mode MODE", "updateonly (the default), or allowinsert to insert the rows that match none"),
		on("truncate", "Replace the table's rows, in the same transaction"),
		on("create-table", "Create the table from the source's columns, and fail if it exists"),
		on("staging-table NAME", "Pass the rows through this empty table"),
		on("clear-staging-table", "Empty that table first"),
		on("non-atomic", "Accept a table that cannot roll back, such as a MyISAM table"),
	)}

	exportingFlags = flagGroup{"Exporting", slices.Concat(
		on("num-mappers|m N", "The most parts of files to decode at once (default 4)"),
		on("dry-run", "Print the plan and change nothing"),
		on("time-zone ZONE", "Zone of the timestamps that go into timestamptz and MySQL TIMESTAMP columns"),
		on("map-column-java COL=String,...", "Let the database read infinity, NaN and 0000-00-00 in these columns"),
		declare(accepted, "An export always takes the database's bulk path", "batch", "direct"),
		declare(accepted, "An export takes its types from the two tables", "map-column-hive COL=TYPE,..."),
		declare(accepted, "An export runs no job and generates no Java class",
			"mapreduce-job-name NAME", "outdir DIR", "bindir DIR", "class-name NAME", "package-name NAME",
			"escape-mapping-column-names BOOL", "delete-compile-dir", "parquet-configurator-implementation NAME"),
		declare(refused, "An export stays on this machine, where its one transaction is; leave the flag out", "engine NAME"),
		declare(refused, "Ladle cannot read the delimiters compiled into a jar; give them as flags instead", "jar-file FILE"),
	)}
)
