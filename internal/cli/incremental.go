package cli

var incrementalFlags = flagGroup{"Only what is new", declare(refused,
	"This version has no incremental imports; select the new rows with --where and add them with --append",
	"incremental MODE", "check-column COLUMN", "last-value VALUE", "merge-key COLUMN")}
