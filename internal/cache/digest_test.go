package cache

import (
	"path/filepath"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestDigestDependsOnNamesAndContentsButNotOnFolders(t *testing.T) {
	// Each call writes its file to a new folder.
	digest := func(name, content string) string {
		return testenv.Must(Digest(testenv.WriteFile(t, name, content)))(t)
	}
	original := digest("a", "one")
	if digest("a", "one") != original {
		t.Error("the folder matters")
	}
	if digest("b", "one") == original || digest("a", "two") == original {
		t.Error("the name or the content does not matter")
	}
	if _, err := Digest(filepath.Join(t.TempDir(), "missing")); err == nil {
		t.Error("a missing file has a digest")
	}
}
