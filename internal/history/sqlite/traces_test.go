package sqlite

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/testenv"
)

const largeTraceBytes = 200_000

// largeTraces returns a pass on main for each day.
func largeTraces(days int) []history.Record {
	var records []history.Record
	for day := range days {
		record := historytest.Traced(day, "main")
		record.Trace = bytes.Repeat([]byte{byte(day)}, largeTraceBytes)
		records = append(records, record)
	}
	return records
}

func fileSize(t *testing.T, db *DB) int64 { return testenv.Must(os.Stat(db.file))(t).Size() }

func TestNewTracesTakeThePagesOfOldOnes(t *testing.T) {
	records := largeTraces(20)
	db := dbOf(t)
	for _, record := range records {
		testenv.Must(db.Add(t.Context(), record))(t)
	}
	historytest.ExpectTraces(t, db.Trace, records, 15, 16, 17, 18, 19)
	if size := fileSize(t, db); size > 6*largeTraceBytes {
		t.Errorf("five traces take %d bytes", size)
	}
}

func TestPruningSharesTheBytesBetweenRunsAndTraces(t *testing.T) {
	records := largeTraces(5)
	cases := []struct {
		limits Limits
		runs   int
		traces []int
	}{
		{limits: Limits{Runs: 2, Bytes: noLimit}, runs: 2, traces: []int{3, 4}},
		{limits: Limits{Runs: noLimit, Bytes: 700_000}, runs: 5, traces: []int{2, 3, 4}},
		{limits: Limits{Runs: noLimit, Bytes: 100_000}, runs: 5},
	}
	for _, c := range cases {
		db := dbOf(t, records...)
		pruned := testenv.Must(db.Prune(t.Context(), c.limits))(t)
		historytest.ExpectTraces(t, db.Trace, records, c.traces...)
		if size := fileSize(t, db); pruned.Kept != c.runs || size > c.limits.Bytes {
			t.Errorf("%+v keeps %d runs in %d bytes", c.limits, pruned.Kept, size)
		}
	}
}

func TestBulkyRunsLeaveRoomForATrace(t *testing.T) {
	var records []history.Record
	for day := range 200 {
		records = append(records, bulkyPass(day))
	}
	records[199].Trace = make([]byte, largeTraceBytes)
	db := dbOf(t, records...)
	const limit = 500_000
	testenv.Must(db.Prune(t.Context(), Limits{Runs: noLimit, Bytes: limit}))(t)
	historytest.ExpectTraces(t, db.Trace, records[199:], 0)
	if size := fileSize(t, db); size > limit {
		t.Errorf("the file has %d bytes", size)
	}
}

func TestMergedTracesGiveTheSameBytesInAnyOrder(t *testing.T) {
	records := largeTraces(8)
	older, newer := dbOf(t, records[:5]...), dbOf(t, records[4:]...)
	want := exportedBytes(t, dbOf(t, records...))
	for _, order := range [][]*DB{{older, newer}, {newer, older, newer}} {
		into := dbOf(t)
		for _, from := range order {
			testenv.Must(into.Merge(t.Context(), from))(t)
			testenv.Check(t, into.MergeTraces(t.Context(), from))
		}
		historytest.ExpectTraces(t, into.Trace, records, 3, 4, 5, 6, 7)
		if exportedBytes(t, into) != want {
			t.Error("the order matters")
		}
	}
}

func TestADamagedTraceCostsOnlyItself(t *testing.T) {
	records := []history.Record{historytest.Traced(0, "main"), historytest.Traced(1, "main")}
	db := dbOf(t, records...)
	damagedID := history.TraceID(records[0].Trace)
	testenv.Must(db.pool.ExecContext(t.Context(), "UPDATE traces SET content = 'x' WHERE id = ?", damagedID))(t)
	if _, err := db.Trace(t.Context(), damagedID); err == nil || errors.Is(err, history.ErrNoTrace) {
		t.Errorf("reading it gives %v", err)
	}

	var notes string
	request := ExportRequest{File: filepath.Join(t.TempDir(), "copy.db"), Note: func(note string) { notes += note }}
	if count := testenv.Must(db.Export(t.Context(), request))(t); count != 2 || !strings.Contains(notes, "damaged") {
		t.Errorf("%d runs are exported, with the notes %q", count, notes)
	}
	historytest.ExpectTraces(t, Store{Path: request.File}.Trace, records, 1)

	again := historytest.Traced(2, "main")
	again.Trace = records[0].Trace
	testenv.Must(db.Add(t.Context(), again))(t)
	historytest.ExpectTraces(t, db.Trace, records, 0, 1)
}

func TestARunIsStoredThoughItsTraceCannotBe(t *testing.T) {
	db := dbOf(t)
	testenv.Must(db.pool.ExecContext(t.Context(), "PRAGMA max_page_count = 20"))(t)
	receipt := testenv.Must(db.Add(t.Context(), largeTraces(1)[0]))(t)
	runs := testenv.Must(db.Runs(t.Context()))(t)
	if len(runs) != 1 || len(receipt.Notes) != 1 || !strings.Contains(receipt.Notes[0], "full") {
		t.Errorf("the store has %d runs, and the receipt is %+v", len(runs), receipt)
	}
}

func TestOlderFormatsAreReadAndThenTakeTraces(t *testing.T) {
	records := []history.Record{historytest.Traced(1, "main")}
	for _, version := range []string{"1", "2"} {
		made := dbOf(t, historytest.FullRun(0, "main", history.Passed))
		downgrade := "DROP TABLE traces; DROP TABLE traced_runs; PRAGMA user_version = " + version
		testenv.Must(made.pool.ExecContext(t.Context(), downgrade))(t)

		old := testenv.Must(Open(t.Context(), made.file))(t)
		historytest.ExpectTraces(t, old.Trace, records)
		testenv.Check(t, dbOf(t).MergeTraces(t.Context(), old))
		testenv.Must(old.Prune(t.Context(), Limits{Runs: noLimit, Bytes: noLimit}))(t)
		old.Close()

		store := Store{Path: made.file}
		testenv.Must(store.Add(t.Context(), records[0]))(t)
		historytest.ExpectTraces(t, store.Trace, records, 0)
		if runs := testenv.Must(made.Runs(t.Context()))(t); len(runs) != 2 {
			t.Errorf("version %s has %d runs after it is migrated", version, len(runs))
		}
	}
}

// BenchmarkAddWithATrace adds to a store in which 30 lines have traces.
func BenchmarkAddWithATrace(b *testing.B) {
	for name, size := range map[string]int{"none": 0, "100kB": 100_000, "20MB": 20_000_000} {
		b.Run(name, func(b *testing.B) {
			store := Store{Path: b.TempDir()}
			day := 0
			add := func(line string, size int) {
				day++
				record := historytest.Traced(day, line)
				trace := make([]byte, size)
				copy(trace, record.Trace)
				record.Trace = trace
				testenv.Must(store.Add(b.Context(), record))(b)
			}
			for i := range 60 {
				add(strings.Repeat("x", 1+i%30), min(size, 1000))
			}
			for b.Loop() {
				add("main", size)
			}
		})
	}
}
