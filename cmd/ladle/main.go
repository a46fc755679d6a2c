// Ladle moves tables between relational databases and Hive, with Apache Sqoop's command line.
package main

import (
	"os"

	"ladle/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
