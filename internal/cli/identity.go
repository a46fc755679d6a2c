package cli

var (
	identityFlags      []flag
	passwordAliasFlags = declare(refused, "Ladle reads no Hadoop credential store; use --password-file", "password-alias ALIAS")
)
