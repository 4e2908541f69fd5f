package git

import (
	"errors"
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/testenv"
)

func TestTreatmentsFollowTheAttributes(t *testing.T) {
	repo := gittest.New(t)
	repo.Write(files{".gitattributes": "*.bin binary\n*.lfs filter=lfs -diff\n*.doc diff=word\n*.txt text -filter\n"})
	deltas := []Delta{{Path: "a.bin"}, {Path: "a.lfs"}, {Path: "a.doc"}, {Path: "a.txt"}, {Path: "plain"}}

	treatments := testenv.Must(openScratch(t, repo).treatments(t.Context(), deltas))(t)
	checkEqual(t, treatments, map[string]treatment{"a.bin": asBinary, "a.lfs": bySettings, "a.doc": bySettings})
}

func TestMeasureFile(t *testing.T) {
	plain := datasets.Entry{Mode: 0o100644}
	added := Delta{New: plain}
	edited := Delta{Old: plain, New: plain}
	for _, c := range []struct {
		name      string
		content   string
		delta     Delta
		treatment treatment
		wantLines int
		wantErr   error
	}{
		{name: "empty", delta: added},
		{name: "text", content: "1\n\n3\n", delta: added, wantLines: 3},
		{name: "no last line feed", content: "1\n2", delta: added, wantLines: 2},
		{name: "many buffers", content: strings.Repeat("12\n", 50_000), delta: added, wantLines: 50_000},
		{name: "late NUL", content: strings.Repeat("1", binaryTestBytes) + "\x00", delta: added, wantLines: 1},
		{name: "binary", content: "1\n\x00\n", delta: edited},
		{name: "binary by attribute", content: "1\n", delta: edited, treatment: asBinary},
		{name: "edited text", content: "1\n", delta: edited, wantErr: errNeedsGit},
		{name: "filtered", content: "1\n", delta: added, treatment: bySettings, wantErr: errNeedsGit},
		{name: "link", delta: Delta{New: datasets.Entry{Mode: SymlinkMode}}, wantErr: errNeedsGit},
		{
			name:    "may shrink below the limit for scanning",
			content: strings.Repeat("\r\n", source.MaxBytes/2+1),
			delta:   added,
			wantErr: errNeedsGit,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := measureFile(testenv.WriteFile(t, "file", c.content), c.delta, c.treatment)
			if !errors.Is(err, c.wantErr) {
				t.Fatalf("got error %v, want %v", err, c.wantErr)
			}
			want := measurement{size: int64(len(c.content)), lines: c.wantLines}
			if err == nil && got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}
