package history

import (
	"fmt"
	"math"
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

// FoldBriefs decodes the briefs of one suite, in any order, and returns what they have shown.
func FoldBriefs(briefs []Brief) (Past, error) {
	runs := make([]Run, len(briefs))
	var log FileLog
	for i, brief := range briefs {
		if brief.Version > FormatVersion {
			const message = "a run has format version %d, and this cisave reads up to %d; upgrade cisave"
			return NewPast(), fmt.Errorf(message, brief.Version, FormatVersion)
		}
		run, err := brief.DecodeRun()
		if err != nil {
			return NewPast(), err
		}
		files, err := brief.decodeFiles()
		if err != nil {
			return NewPast(), err
		}
		runs[i] = run
		log.Set(run.ID, files)
	}
	return Fold(runs, log), nil
}
