package datasets

import (
	"strings"
	"testing"
)

func TestCleanTestName(t *testing.T) {
	start := strings.Repeat("a", 299)
	for _, test := range []struct{ name, want string }{
		{name: " CartTest\n", want: "CartTest"},
		{name: start + "bc", want: start + "b"},
		// The limit of 300 bytes falls inside the last letter.
		{name: start + "é", want: start},
	} {
		if got := CleanTestName(test.name); got != test.want {
			t.Errorf("%q becomes %q", test.name, got)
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
