package history_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/history"
)

// packByLetter packs files whose paths are single letters. Each letter's code is its number.
func packByLetter(files history.Files) history.PackedFiles {
	paths := map[int64]string{}
	entries := files.Pack(func(path string) int64 {
		paths[int64(path[0])] = path
		return int64(path[0])
	})
	return history.PackedFiles{Entries: entries, Paths: paths}
}

func TestPackedFilesKeepTheirStoredBytes(t *testing.T) {
	files := history.Files{
		Results: []datasets.TestResult{
			{Test: "a", Seconds: 0},
			{Test: "b", Seconds: math.NaN(), Failed: true},
			{Test: "c", Seconds: 0.0002, Failed: true, Flaky: true},
		},
		LeftOut: []string{"d"},
		Changed: []string{"e"},
	}
	packed := packByLetter(files)
	// The time of c is stored as 201, which is 0x49 + 1<<7.
	want := []byte{'a', 0, 1, 'b', 1, 0, 'c', 2, 0x80 | 0x49, 1, 'd', 3, 0, 'e', 4, 0}
	if diff := cmp.Diff(want, packed.Entries); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(files, packed.Unpack(), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}

	cutShort := history.PackedFiles{Entries: want[:len(want)-1]}
	if !packed.IsIntact() || cutShort.IsIntact() {
		t.Error("only the whole entries are intact")
	}
}

func TestAFileThatAnyShardRanIsNotLeftOut(t *testing.T) {
	ranA := datasets.TestResult{Test: "a", Seconds: 1}
	ranB := datasets.TestResult{Test: "b", Seconds: 2}
	var log history.FileLog
	log.Set("1", packByLetter(history.Files{Results: []datasets.TestResult{ranA}, LeftOut: []string{"b", "c"}}))
	log.Set("2", packByLetter(history.Files{Results: []datasets.TestResult{ranB}}))

	got := log.Of(&history.Build{Runs: []history.Run{{ID: "1"}, {ID: "2"}}})
	want := history.Files{Results: []datasets.TestResult{ranA, ranB}, LeftOut: []string{"c"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
