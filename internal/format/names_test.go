package format

import (
	"slices"
	"strings"
	"testing"
)

func TestSqoopName(t *testing.T) {
	for column, want := range map[string]string{
		"id": "id", "a b": "ab", "a-b": "a_b", "1x": "_1x", "_x": "__x", "class": "_class", "Class": "Class",
		"Text": "_Text", "null": "_null", "a$$b": "a_b", "#n": "_n", "größe": "größe", " ": "_",
	} {
		if got := SqoopName(column); got != want {
			t.Errorf("SqoopName(%q) = %q, want %q", column, got, want)
		}
	}
}

func TestStoredNames(t *testing.T) {
	appending := Layout{Properties: KeepNames([]string{"__x", "___x"})}
	for _, c := range []struct {
		layout        Layout
		columns, want []string
	}{
		{Layout{}, []string{"_x", "a b"}, []string{"__x", "ab"}},
		{Layout{SerDe: "any"}, []string{"_x", "a b"}, []string{"_x", "a b"}},
		{appending, []string{"_x", "__x"}, []string{"__x", "___x"}},
		{appending, []string{"__x", "___x", "1y"}, []string{"__x", "___x", "_1y"}},
	} {
		if got, err := StoredNames(c.columns, c.layout); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, %v, want %q", c.columns, got, err, c.want)
		}
	}
	if _, err := StoredNames([]string{"a-b", "a_b"}, Layout{}); err == nil || !strings.Contains(err.Error(), `"a-b" and "a_b"`) {
		t.Errorf("got %v, want both columns named", err)
	}
}
