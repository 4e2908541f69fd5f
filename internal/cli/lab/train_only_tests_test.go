package lab

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestOnlyTheModelOfTestsIsReplaced(t *testing.T) {
	data, corpus := importedDataset(t, 1, 60)
	importTestResults(t, data, corpus.Tests[0])
	bundle := filepath.Join(t.TempDir(), "bundle")
	lab.OK(t, "train", data, "--only-tests", "--out", bundle)

	embedded := contents(t, filepath.Join(testenv.Root(), "models", "default"))
	for name, content := range contents(t, bundle) {
		wantReplaced := strings.HasPrefix(name, "test_risk") || name == "manifest.json"
		isReplaced := content != embedded[name]
		if isReplaced != wantReplaced {
			t.Errorf("%s was replaced: %t", name, isReplaced)
		}
	}

	result := lab.OK(t, "eval", data, "--model", bundle, "--technique", "cisave", "--out", t.TempDir())
	if !strings.Contains(result.Stderr, "flatter") {
		t.Errorf("evaluated on its own training data, it says %q", result.Stderr)
	}
}
