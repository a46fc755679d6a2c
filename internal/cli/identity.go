package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"ladle/internal/auth"
	"ladle/internal/store/stores"
)

var (
	identityFlags = slices.Concat(
		on("principal NAME", "Kerberos principal (default: the keytab's first, or the one that ran kinit)"),
		on("keytab FILE", "Log in with this keytab, and not with kinit's ticket"),
	)
	passwordAliasFlags = on("password-alias ALIAS", "Read the password from a Hadoop credential store")
)

// identitySettings turns the identity's flags into settings.
func (c *command) identitySettings(settings map[string]string) (err error) {
	if c.has("principal") {
		settings[auth.PrincipalKey] = c.get("principal")
	}
	if c.has("keytab") {
		settings[auth.KeytabKey], err = filepath.Abs(c.get("keytab"))
	}
	return err
}

func (c *command) readPasswordAlias(ctx context.Context, alias string) (string, error) {
	if err := c.openStores(); err != nil {
		return "", err
	}
	// The alias is not quoted, since people put the password itself here by mistake.
	switch password, err := c.stores.Secret(ctx, alias); {
	case err != nil:
		return "", fmt.Errorf("--password-alias: %w", err)
	case password != "":
		return password, nil
	case c.conf.Get(stores.ProvidersKey) == "":
		return "", fmt.Errorf("--password-alias needs a credential store: give -D %s=jceks://hdfs/PATH", stores.ProvidersKey)
	}
	return "", fmt.Errorf("--password-alias: %s is missing, or has no such alias; see: hadoop credential list", c.conf.Get(stores.ProvidersKey))
}
