package features

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sort"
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
	// Time is the time of the commit. The start of a recorded build would give away which builds were restarted.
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

// FileMarks is stored with every run, so its text form is compact: the marks in little-endian order, in base64.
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

// Class is the kind of a change, which is that of its riskiest file.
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

// Footprint is what later decisions remember of a build: hashes of its commit, author and files. It holds no names.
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

// markedFiles holds the files of a change that go into its footprint.
type markedFiles struct {
	class Class
	// marks has one mark for each of files.
	marks FileMarks
	files []*datasets.FileChange
	// unmarked counts the files for which there was no room.
	unmarked int
}

// markedFilesOf returns none for a change that is nil or unknown. The change keeps the result.
func markedFilesOf(change *Change) *markedFiles {
	if !change.Known() {
		return &markedFiles{}
	}
	if change.marked == nil {
		change.marked = markFiles(change)
	}
	return change.marked
}

// markFiles leaves out the files that no build reads.
func markFiles(change *Change) *markedFiles {
	facts := change.fileFacts()
	marked := &markedFiles{}
	read := make([]int, 0, len(change.Files))
	for place, file := range change.Files {
		marked.class = max(marked.class, classOf(file))
		if !file.Kind.Harmless() || file.UsedByTest {
			read = append(read, place)
		}
	}
	if len(read) > maxMarkedFiles {
		marked.unmarked = len(read) - maxMarkedFiles
		read = lowestMarked(read, facts)
	}

	marked.files = make([]*datasets.FileChange, 0, len(read))
	marked.marks = slices.Grow(marked.marks, len(read))
	for _, place := range read {
		file := change.Files[place]
		marked.files = append(marked.files, file)
		marked.marks = append(marked.marks, FileMark{
			Path:    facts[place].mark,
			Folder:  facts[place].folderMark,
			Content: facts[place].mark ^ markOf(file.New.Blob) ^ Mark(file.New.Mode),
		})
	}
	return marked
}

// lowestMarked returns the maxMarkedFiles places whose paths have the lowest marks, in the order of those.
func lowestMarked(places []int, facts []*pathFacts) []int {
	lowest := make([]int, 0, maxMarkedFiles+1)
	for _, place := range places {
		mark := facts[place].mark
		if len(lowest) == maxMarkedFiles && mark >= facts[lowest[maxMarkedFiles-1]].mark {
			continue
		}
		position := sort.Search(len(lowest), func(i int) bool { return facts[lowest[i]].mark > mark })
		lowest = slices.Insert(lowest, position, place)
		lowest = lowest[:min(len(lowest), maxMarkedFiles)]
	}
	return lowest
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

// NewFootprint returns the footprint of a build. The change may be nil.
func NewFootprint(tip Tip, change *Change) Footprint {
	marked := markedFilesOf(change)
	footprint := Footprint{Commit: markOf(tip.Commit), Tree: markOf(tip.Tree), Class: marked.class, Files: marked.marks}
	if !tip.Time.IsZero() {
		footprint.Author = markOf(strconv.FormatInt(tip.Author, 10))
		footprint.Time = tip.Time.Unix()
	}
	return footprint
}
