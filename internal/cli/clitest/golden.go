package clitest

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files with what the commands print now")

// Golden compares text with the file testdata/golden/NAME.golden. With `go test -update` it rewrites the file instead.
// The caller pins or masks whatever differs from run to run, such as times and temporary paths.
func Golden(t testing.TB, name, text string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name+".golden")
	if *update {
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		testenv.Check(t, os.WriteFile(path, []byte(text), 0o666))
		return
	}
	want := testenv.Must(os.ReadFile(path))(t)
	if difference := cmp.Diff(string(want), text); difference != "" {
		t.Errorf("%s differs; if that is meant, run the test with -update (-want +got):\n%s", path, difference)
	}
}
