package sources_test

import (
	"strings"
	"testing"

	"ladle/internal/db"
	"ladle/internal/db/sources"
)

func TestRedact(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:mysql://h:3306/d?user=a&password=s3;c,r)t&useSSL=true": "jdbc:mysql://h:3306/d?user=a&password=***&useSSL=true",
		"jdbc:mysql://h/d?trustCertificateKeyStorePassword=s3":       "jdbc:mysql://h/d?trustCertificateKeyStorePassword=***",
		"jdbc:mysql://a:s3@c/r?t@h:3306/d":                           "jdbc:mysql://a:***@h:3306/d",
		"jdbc:mysql://a:12/34@h/d":                                   "jdbc:mysql://a:***@h/d",
		"jdbc:mysql://(host=h,password=s3)/d":                        "jdbc:mysql://(host=h,password=***",
		"jdbc:postgresql://h:5432/d?user=a@b&PASSWORD=s@3":           "jdbc:postgresql://h:5432/d?user=a@b&PASSWORD=***",
		"jdbc:postgresql://[::1]:5432/d":                             "jdbc:postgresql://[::1]:5432/d",
		"jdbc:sqlserver://h;user=a;password=s3":                      "jdbc:sqlserver://h;user=a;password=***",
		"jdbc:oracle:thin:scott/s3@//h:1521/x":                       "jdbc:oracle:thin:scott/***@//h:1521/x",
		"jdbc:sqlite:data/a@b.db":                                    "jdbc:sqlite:data/a@b.db",
	} {
		if got := sources.Redact(url); got != want {
			t.Errorf("Redact(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:oracle:thin:scott/s3cret@h": "no driver for jdbc:oracle",
		"jdbc:sqlit:x.db":                 `did you mean "sqlite"`,
		"mysql://a:s3cret@h/d":            "takes a JDBC URL",
		"jdbc:sqlite:" + t.TempDir():      "there is no SQLite file",
	} {
		_, err := sources.Open(t.Context(), db.Config{URL: url})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}
