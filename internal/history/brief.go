package history

import (
	"cmp"
	"fmt"
	"math"

	"github.com/cisave/cisave/internal/parallel"
)

// Brief is a sealed record with, in place of its details, only the [Files] that a decision reads of them.
type Brief struct {
	Version int    `json:"format_version"`
	ID      string `json:"id"`
	// Run is as in a [Sealed].
	Run []byte `json:"run"`
	// Files is the gzipped JSON of a briefFiles. It is empty if the files were left out.
	Files []byte `json:"files,omitempty"`
}

// briefFiles is the JSON form of a [PackedFiles]. The number of a path is its position.
type briefFiles struct {
	Paths   []string `json:"paths"`
	Entries []byte   `json:"entries"`
}

// NewBrief takes a sealed record, and the files of its details.
func NewBrief(sealed Sealed, files Files) (Brief, error) {
	var paths []string
	entries := files.Pack(func(path string) int64 {
		paths = append(paths, path)
		return int64(len(paths) - 1)
	})
	zipped, err := zipJSON(briefFiles{Paths: paths, Entries: entries})
	if err != nil {
		return Brief{}, err
	}
	return Brief{Version: sealed.Version, ID: sealed.ID, Run: sealed.Run, Files: zipped}, nil
}

// DecodeRun decodes the run.
func (b Brief) DecodeRun() (Run, error) { return decodeRun(b.ID, b.Run) }

func (b Brief) decodeFiles() (PackedFiles, error) {
	if len(b.Files) == 0 {
		return PackedFiles{}, nil
	}
	files, err := unzipJSON[briefFiles](b.Files, math.MaxInt32)
	if err != nil {
		return PackedFiles{}, err
	}
	paths := make(map[int64]string, len(files.Paths))
	for number, path := range files.Paths {
		paths[int64(number)] = path
	}
	return PackedFiles{Entries: files.Entries, Paths: paths}, nil
}

// DecodeBriefs decodes the briefs of one suite, which may be in any order.
func DecodeBriefs(briefs []Brief) (Unfolded, error) {
	runs := make([]Run, len(briefs))
	files := make([]PackedFiles, len(briefs))
	errs := make([]error, len(briefs))
	parallel.Each(len(briefs), func(i int) { runs[i], files[i], errs[i] = briefs[i].decode() })
	if err := cmp.Or(errs...); err != nil {
		return Unfolded{}, err
	}

	decoded := Unfolded{Runs: OldestFirst(runs)}
	for i, run := range runs {
		decoded.Log.Set(run.ID, files[i])
	}
	return decoded, nil
}

func (b Brief) decode() (Run, PackedFiles, error) {
	if b.Version > FormatVersion {
		const message = "a run has format version %d, and this cisave reads up to %d; upgrade cisave"
		return Run{}, PackedFiles{}, fmt.Errorf(message, b.Version, FormatVersion)
	}
	run, err := b.DecodeRun()
	if err != nil {
		return Run{}, PackedFiles{}, err
	}
	files, err := b.decodeFiles()
	return run, files, err
}
