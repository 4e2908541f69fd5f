package history

import (
	"encoding/binary"
	"math"

	"github.com/cisave/cisave/datasets"
)

// PackedFiles is a [Files] in the compact form that stores keep.
type PackedFiles struct {
	// Entries has three unsigned varints for each file: the number of its path, the kind of entry,
	// and its time in microseconds plus one. Zero stands for no time.
	Entries []byte
	// Paths gives the path of each number. All the runs of one store may share it.
	Paths map[int64]string
}

// entryKind says in which list of a Files a path is, and for a result how it ended. The values are stored.
type entryKind uint64

const (
	passedEntry entryKind = iota
	failedEntry
	flakyEntry
	leftOutEntry
	changedEntry
)

const microsecondsPerSecond = 1e6

// Pack returns the Entries of a [PackedFiles]. It asks numberOf for the number of each path, in order.
func (f Files) Pack(numberOf func(path string) int64) []byte {
	entries := []byte{}
	for _, result := range f.Results {
		entries = appendEntry(entries, numberOf(result.Test), kindOf(result), result.Seconds)
	}
	for _, path := range f.LeftOut {
		entries = appendEntry(entries, numberOf(path), leftOutEntry, math.NaN())
	}
	for _, path := range f.Changed {
		entries = appendEntry(entries, numberOf(path), changedEntry, math.NaN())
	}
	return entries
}

func kindOf(result datasets.TestResult) entryKind {
	switch {
	case result.Flaky:
		return flakyEntry
	case result.Failed:
		return failedEntry
	default:
		return passedEntry
	}
}

func appendEntry(entries []byte, number int64, kind entryKind, seconds float64) []byte {
	var storedTime uint64
	if seconds >= 0 {
		storedTime = uint64(math.Round(seconds*microsecondsPerSecond)) + 1
	}
	entries = binary.AppendUvarint(entries, uint64(number))
	entries = binary.AppendUvarint(entries, uint64(kind))
	return binary.AppendUvarint(entries, storedTime)
}

// Unpack returns the files. If the entries are damaged, it returns those before the damage.
func (p PackedFiles) Unpack() Files {
	const usualEntryBytes = 5
	files := Files{Results: make([]datasets.TestResult, 0, len(p.Entries)/usualEntryBytes)}
	p.eachEntry(func(number int64, kind entryKind, seconds float64) {
		path := p.Paths[number]
		switch kind {
		case leftOutEntry:
			files.LeftOut = append(files.LeftOut, path)
		case changedEntry:
			files.Changed = append(files.Changed, path)
		default:
			files.Results = append(files.Results, datasets.TestResult{
				Test:    path,
				Seconds: seconds,
				Failed:  kind != passedEntry,
				Flaky:   kind == flakyEntry,
			})
		}
	})
	return files
}

// IsIntact reports whether every entry can be read.
func (p PackedFiles) IsIntact() bool {
	return p.eachEntry(func(int64, entryKind, float64) {})
}

// eachEntry stops and reports false at an entry that is damaged.
func (p PackedFiles) eachEntry(visit func(number int64, kind entryKind, seconds float64)) bool {
	const numberField, kindField, timeField = 0, 1, 2
	rest := p.Entries
	for len(rest) > 0 {
		var fields [3]uint64
		for i := range fields {
			value, size := binary.Uvarint(rest)
			if size <= 0 {
				return false
			}
			fields[i] = value
			rest = rest[size:]
		}

		seconds := math.NaN()
		if fields[timeField] > 0 {
			seconds = float64(fields[timeField]-1) / microsecondsPerSecond
		}
		visit(int64(fields[numberField]), entryKind(fields[kindField]), seconds)
	}
	return true
}
