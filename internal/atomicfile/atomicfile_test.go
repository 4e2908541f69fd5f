package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestOldContentStandsUntilTheWriteSucceeds(t *testing.T) {
	path := testenv.WriteFile(t, "file", "old")
	content := func() string { return string(testenv.Must(os.ReadFile(path))(t)) }

	failure := errors.New("disk full")
	err := Write(path, func(w io.Writer) error {
		testenv.Must(io.WriteString(w, strings.Repeat("new", 1<<20)))(t)
		if content() != "old" { // This is what a kill would leave.
			t.Error("the file changed before the write ended")
		}
		return failure
	})
	if !errors.Is(err, failure) || content() != "old" {
		t.Errorf("after the error %v, the file holds %.10q", err, content())
	}
	entries := testenv.Must(os.ReadDir(filepath.Dir(path)))(t)
	if len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}

	testenv.Check(t, WriteBytes(path, []byte("new")))
	if content() != "new" {
		t.Errorf("the file holds %q", content())
	}
}
