package features

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Tip is the newest commit of a build that a person made. For a pull request
// that is its own commit, and not the service's merge of it.
type Tip struct {
	Commit  string
	Parents []string
	Author  int64
	// Time is the commit's. That of a recorded build would give away which ones were restarted.
	Time time.Time
	// Tree holds the files to be tested. It may be empty.
	Tree string
}

// Mark is a short hash of a name. Zero stands for none. Two names that share
// one can move a risk, but never make a base.
type Mark uint32

func markOf(name string) Mark { return Mark(crc32.ChecksumIEEE([]byte(name))) }

// FileMark stands for a changed file, and for its new content at that path.
type FileMark struct{ Path, Folder, Content Mark }

// FileMarks is stored with every run, and so as compactly as it can be.
type FileMarks []FileMark

// MarshalText implements encoding.TextMarshaler.
func (m FileMarks) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.LittleEndian, []FileMark(m))
	return base64.StdEncoding.AppendEncode(nil, packed), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *FileMarks) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*m = make(FileMarks, len(packed)/binary.Size(FileMark{}))
	_, err = binary.Decode(packed, binary.LittleEndian, []FileMark(*m))
	return err
}

// Class is the sort of a change, by its riskiest file.
type Class uint8

// The classes. They are stored, so their numbers stay.
const (
	UnknownClass Class = iota
	// Excused changes fall wholly under Abdalkareem19's rules.
	Excused
	Code
	CodeAndTests
	Infrastructure
)

// Footprint is what later decisions remember of a build. It holds no names.
type Footprint struct {
	Commit Mark      `json:"commit,omitempty"`
	Tree   Mark      `json:"tree,omitempty"`
	Author Mark      `json:"author,omitempty"`
	Time   int64     `json:"time,omitempty"`
	Class  Class     `json:"class,omitempty"`
	Files  FileMarks `json:"files,omitempty"`
}

// maxMarkedFiles bounds a footprint. A larger change keeps the files whose
// paths hash lowest, so that two changes which overlap keep the same ones.
const maxMarkedFiles = 64

// trace is a change as a track record sees it.
type trace struct {
	class Class
	marks FileMarks
	files []*datasets.FileChange // one for each mark
	// unmarked counts the files for which there was no room.
	unmarked int
}

// traceOf leaves out the files that no build reads. The change may be nil.
func traceOf(change *Change) *trace {
	if !change.Known() {
		return &trace{}
	}
	if change.traced != nil {
		return change.traced
	}
	trace := &trace{}
	change.traced = trace
	type hashed struct {
		path Mark
		file *datasets.FileChange
	}
	all := make([]hashed, 0, len(change.Files))
	for _, file := range change.Files {
		trace.class = max(trace.class, classOf(file))
		if !file.Kind.Harmless() || file.UsedByTest {
			all = append(all, hashed{markOf(file.Path), file})
		}
	}
	if len(all) > maxMarkedFiles {
		trace.unmarked = len(all) - maxMarkedFiles
		slices.SortStableFunc(all, func(a, b hashed) int { return cmp.Compare(a.path, b.path) })
	}
	for _, h := range all[:min(len(all), maxMarkedFiles)] {
		trace.files = append(trace.files, h.file)
		trace.marks = append(trace.marks, FileMark{h.path, markOf(path.Dir(h.file.Path)), h.path ^ markOf(h.file.New.Blob) ^ Mark(h.file.New.Mode)})
	}
	return trace
}

func classOf(file *datasets.FileChange) Class {
	switch {
	case RulesFor(file) != NoRule:
		return Excused
	case file.Kind == datasets.BuildFile || file.Kind == datasets.CIFile:
		return Infrastructure
	case file.Kind == datasets.Test:
		return CodeAndTests
	}
	return Code
}

// NewFootprint returns that of a build, whose change may be nil.
func NewFootprint(tip Tip, change *Change) Footprint {
	t := traceOf(change)
	footprint := Footprint{Commit: markOf(tip.Commit), Tree: markOf(tip.Tree), Class: t.class, Files: t.marks}
	if !tip.Time.IsZero() {
		footprint.Author = markOf(strconv.FormatInt(tip.Author, 10))
		footprint.Time = tip.Time.Unix()
	}
	return footprint
}
