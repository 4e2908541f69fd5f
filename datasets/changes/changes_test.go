package changes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

func classify(path string) datasets.FileKind {
	if strings.HasSuffix(path, ".md") {
		return datasets.Doc
	}
	return datasets.Source
}

// folderWith returns a new folder with the table of changes, and with that of commits unless it is empty.
func folderWith(t *testing.T, changes, commits string) string {
	t.Helper()
	folder := filepath.Dir(testenv.WriteFile(t, "changes.csv", changes))
	if commits != "" {
		testenv.Check(t, os.WriteFile(filepath.Join(folder, "commits.csv"), []byte(commits), 0o600))
	}
	return folder
}

func TestRead(t *testing.T) {
	const changes = `commit,path,status
aaa,new.py,a
aaa,README.md,
aaa,gone.py,D
aaa,new.py,D
`
	// The second date shows that the day comes first.
	const commits = `commit,parents,committed_at
aaa,,01/02/2024
bbb,aaa zzz,13/02/2024
`
	before := datasets.Entry{Mode: 0o100644}
	after := datasets.Entry{Mode: 0o100644, Blob: "aaa"}
	want := map[string]*datasets.Commit{
		"aaa": {
			ID:         "aaa",
			Parents:    []string{},
			Time:       time.Date(2024, time.February, 1, 0, 0, 0, 0, time.UTC),
			Commits:    1,
			Incomplete: true,
			Files: []*datasets.FileChange{
				{Path: "README.md", Kind: datasets.Doc, Edit: datasets.Content, Old: before, New: after},
				{Path: "gone.py", Kind: datasets.Source, Edit: datasets.Content, Old: before},
				{Path: "new.py", Kind: datasets.Source, Edit: datasets.Content, New: after},
			},
		},
		"bbb": {
			ID:         "bbb",
			Parents:    []string{"aaa", "zzz"},
			Time:       time.Date(2024, time.February, 13, 0, 0, 0, 0, time.UTC),
			Commits:    1,
			Incomplete: true,
		},
	}

	got := testenv.Must(Read(folderWith(t, changes, commits), classify, datasets.DetectDateOrder))(t)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParentsMayBeAParquetList(t *testing.T) {
	type row struct {
		Commit  string   `parquet:"commit"`
		Parents []string `parquet:"parents,list"`
	}
	folder := folderWith(t, "commit,path\naaa,a.py\n", "")
	rows := []row{{Commit: "aaa", Parents: []string{"first", "second"}}}
	testenv.Check(t, parquet.WriteFile(filepath.Join(folder, "commits.parquet"), rows))

	got := testenv.Must(Read(folder, classify, datasets.DetectDateOrder))(t)
	if diff := cmp.Diff(rows[0].Parents, got["aaa"].Parents); diff != "" {
		t.Error(diff)
	}
}

func TestProblemsAreNamed(t *testing.T) {
	const changes = "commit,path\naaa,a.py\n"
	for want, folder := range map[string]string{
		"has no changes.parquet":      t.TempDir(),
		"no column is called path":    folderWith(t, "commit,file\naaa,a.py\n", ""),
		"every row needs a commit":    folderWith(t, "commit,path\n,a.py\n", ""),
		"every row needs a path":      folderWith(t, "commit,path\naaa,\n", ""),
		"write a rename as D and A":   folderWith(t, "commit,path,status\naaa,a.py,R100\n", ""),
		"no column is called parents": folderWith(t, changes, "commit,parent\naaa,bbb\n"),
		"pass --date-order":           folderWith(t, changes, "commit,parents,committed_at\naaa,,01/02/2024\n"),
	} {
		_, err := Read(folder, classify, datasets.DetectDateOrder)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
