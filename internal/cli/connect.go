package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/term"

	"ladle/internal/dataset"
	"ladle/internal/db"
	"ladle/internal/db/sources"
)

// passwordVariable holds the database's password when no flag gives one.
const passwordVariable = "LADLE_PASSWORD"

// connect opens the database as c.source.
func (c *command) connect(ctx context.Context) error {
	config, err := c.databaseConfig(ctx)
	if err != nil {
		return err
	}
	source, err := sources.Open(ctx, config)
	if err == nil {
		c.source = source
	}
	return err
}

// databaseConfig says how to reach the database. It may ask for the password, but only once.
func (c *command) databaseConfig(ctx context.Context) (config db.Config, err error) {
	if !c.has("connect") {
		return config, errors.New("name the database with --connect, as in --connect jdbc:mysql://host/shop")
	}
	config = db.Config{URL: c.get("connect"), User: c.get("username"), Schema: c.get("schema")}
	if c.has("connection-param-file") {
		if config.Properties, err = readProperties(c.get("connection-param-file")); err != nil {
			return config, fmt.Errorf("--connection-param-file: %w", err)
		}
	}
	config.Password, err = c.password(ctx)
	return config, err
}

func readProperties(name string) (map[string]string, error) {
	text, err := readLocalText(name)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	p, err := loader.LoadBytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p.Map(), nil
}

func (c *command) password(ctx context.Context) (string, error) {
	err := errors.Join(c.exclusive("password-file", "password"), c.exclusive("password-file", "P"),
		c.exclusive("password-alias", "password"), c.exclusive("password-alias", "P"), c.exclusive("password-alias", "password-file"))
	if err != nil {
		return "", err
	}
	switch {
	case c.has("P"):
		return askPasswordOnce(ctx)
	case c.has("password-file"):
		password, err := c.readPasswordFile(ctx, c.get("password-file"))
		if err != nil {
			return "", fmt.Errorf("--password-file: %w", err)
		}
		return password, nil
	case c.has("password-alias"):
		return c.readPasswordAlias(ctx, c.get("password-alias"))
	case c.has("password"):
		return c.get("password"), nil
	}
	return os.Getenv(passwordVariable), nil
}

func (c *command) readPasswordFile(ctx context.Context, name string) (string, error) {
	if err := c.openStores(); err != nil {
		return "", err
	}
	const loaderKey = "org.apache.sqoop.credentials.loader.class"
	if loader := c.conf.Get(loaderKey); loader != "" && !strings.HasSuffix(loader, ".FilePasswordLoader") {
		return "", fmt.Errorf("Ladle reads only plain password files, so it cannot honour %s", loaderKey) //nolint:staticcheck // a name
	}
	content, err := dataset.ReadFile(ctx, c.stores, name, maxSettingsFile)
	if at, _ := c.stores.Resolve(name); errors.Is(err, fs.ErrNotExist) && at.Scheme != "file" {
		return "", fmt.Errorf("there is no %s; write a local file as file:///path", at)
	} else if err != nil {
		return "", err
	}
	text, err := decodeText(content)
	return strings.Trim(text, "\r\n"), err
}

// typedPassword is the answer to -P. A process has one standard input, so it asks once.
var typedPassword *string

func askPasswordOnce(ctx context.Context) (string, error) {
	if typedPassword == nil {
		password, err := askPassword(ctx)
		if err != nil {
			return "", err
		}
		typedPassword = &password
	}
	return *typedPassword, nil
}

// askPassword prompts at a terminal, and otherwise takes a line of standard input.
func askPassword(ctx context.Context) (string, error) {
	read := func() (string, error) {
		line, err := bufio.NewReader(io.LimitReader(os.Stdin, maxSettingsFile)).ReadString('\n')
		if line == "" {
			return "", fmt.Errorf("-P found no terminal and no password on standard input (%w); use --password-file", err)
		}
		return strings.TrimRight(line, "\r\n"), nil
	}
	stdin := int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); err == nil {
		fmt.Fprint(os.Stderr, "Enter password: ")
		defer fmt.Fprintln(os.Stderr)
		defer term.Restore(stdin, state) //nolint:errcheck // needed only after a signal, with the echo still off
		read = func() (string, error) {
			password, err := term.ReadPassword(stdin)
			return string(password), err
		}
	}
	var password string
	done := make(chan error, 1)
	go func() {
		var err error
		password, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return password, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
