package repolist

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/testenv"
)

func TestListsAsPeopleSaveThem(t *testing.T) {
	absolute := t.TempDir()
	plain := "acme/shop\tclones/shop\nacme/blog\t" + absolute + "\n"
	for name, content := range map[string]string{
		"plain":                plain,
		"BOM, header and CRLF": "\ufeffProject\tPath\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(plain, "\n", "\r"),
		"comments and blanks":  "# Ours, so far\n\n" + plain,
		"a repeated entry":     plain + "ACME/shop\tclones/shop\n",
		"semicolons, remarks":  strings.NewReplacer("\t", ";", "\n", ";old, but used\n;;\n").Replace(plain),
		"commas and quotes":    `"acme/shop", "clones/shop"` + "\nacme/blog," + absolute,
	} {
		list := testenv.WriteFile(t, "repos.tsv", content)
		want := []Entry{
			{Project: "acme/shop", Path: filepath.Join(filepath.Dir(list), "clones", "shop")},
			{Project: "acme/blog", Path: absolute},
		}
		if diff := cmp.Diff(want, testenv.Must(Read(list))(t)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		`line 2: "blog here" is not a project`:    "shop\there\nblog here\n",
		`line 3: "Shop" is listed with two paths`: "shop\there\n\nShop\tthere\n",
		"lists no repository":                     "project\tpath\n",
	} {
		_, err := Read(testenv.WriteFile(t, "repos.tsv", content))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
