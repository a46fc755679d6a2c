"""Runs the lines of the file argv[1] side by side in ClickHouse. argv[2] is ORC's codec."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chdb

SETTINGS = """SET
    mysql_datatypes_support_level = 'decimal,datetime64,date2Date32',
    output_format_orc_compression_method = '{}',
    output_format_parquet_compression_method = 'snappy',
    output_format_avro_codec = 'snappy'"""


def main() -> None:
    statements = Path(sys.argv[1]).read_text().splitlines()
    connections = [chdb.connect(":memory:") for _ in statements]
    for connection in connections:
        connection.query(SETTINGS.format(sys.argv[2]))
    with ThreadPoolExecutor() as pool:
        queries = [pool.submit(c.query, sql) for c, sql in zip(connections, statements, strict=True)]
    for query in queries:
        query.result()


main()
