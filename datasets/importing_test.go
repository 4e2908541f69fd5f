package datasets

import (
	"strings"
	"testing"
)

func TestCleanTestName(t *testing.T) {
	start := strings.Repeat("a", 299)
	for name, want := range map[string]string{
		" CartTest\n": "CartTest",
		start + "bc":  start + "b",
		// The limit of 300 bytes falls inside the last letter.
		start + "é": start,
	} {
		if got := CleanTestName(name); got != want {
			t.Errorf("%q becomes %q", name, got)
		}
	}
}

func TestProjectOf(t *testing.T) {
	for path, want := range map[string]string{
		"exports/acme+shop.CSV.gz": "acme/shop",
		"acme+shop.js.parquet":     "acme/shop.js",
		"exports/shop/":            "shop",
	} {
		if got := ProjectOf(path); got != want {
			t.Errorf("%s belongs to %q, want %q", path, got, want)
		}
	}
}
