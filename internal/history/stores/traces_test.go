package stores_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/testenv"
)

// tracedRecords returns a pass of a pull request, and then seven on main.
func tracedRecords() []history.Record {
	records := []history.Record{historytest.Traced(0, "pull request 1")}
	for day := 1; day <= 7; day++ {
		records = append(records, historytest.Traced(day, "main"))
	}
	return records
}

func addAll(t *testing.T, store history.Store, records []history.Record) {
	for _, record := range records {
		if receipt := testenv.Must(store.Add(t.Context(), record))(t); len(receipt.Notes) > 0 {
			t.Errorf("got the notes %q", receipt.Notes)
		}
	}
}

func TestEachKindKeepsRecentTraces(t *testing.T) {
	onEachKind(t, func(t *testing.T, address string, getenv func(string) string) {
		records := tracedRecords()
		opened := testenv.Must(stores.Open(address, getenv))(t)
		historytest.ExpectTraces(t, opened.Trace, records)
		addAll(t, opened, records)
		historytest.ExpectTraces(t, opened.Trace, records, 0, 3, 4, 5, 6, 7)

		builds := testenv.Must(opened.Past(t.Context(), historytest.Suite, "main"))(t).TracesFor("main")
		if len(builds) != 7 || builds[0].TraceIDs[0] != history.TraceID(records[7].Trace) {
			t.Errorf("main has the builds %+v", builds)
		}
	})
}

func TestEachKindRecordsARunWithoutATraceThatIsTooLarge(t *testing.T) {
	onEachKind(t, func(t *testing.T, address string, getenv func(string) string) {
		record := historytest.Traced(0, "main")
		record.Trace = make([]byte, history.MaxTraceBytes+1)
		receipt := testenv.Must(testenv.Must(stores.Open(address, getenv))(t).Add(t.Context(), record))(t)
		if len(receipt.Notes) != 1 || !strings.Contains(receipt.Notes[0], "64 MiB") {
			t.Errorf("got %+v", receipt)
		}
		if runs := readRuns(t, address, getenv); len(runs) != 1 || runs[0].TraceID != "" {
			t.Errorf("the store has %+v", runs)
		}
	})
}

func TestTracesAreMergedAndExported(t *testing.T) {
	records := tracedRecords()
	source := sqlite.Store{Path: t.TempDir()}
	addAll(t, source, records)

	onEachKind(t, func(t *testing.T, address string, getenv func(string) string) {
		noNote := func(note string) { t.Error(note) }
		merge := stores.MergeRequest{Into: address, Sources: []string{source.Path}, Getenv: getenv, Note: noNote}
		testenv.Check(t, testenv.Must(stores.Merge(t.Context(), merge))(t).Problems)

		expectExported := func(request sqlite.ExportRequest, want ...int) {
			t.Helper()
			request.File = filepath.Join(t.TempDir(), "copy.db")
			request.Note = noNote
			testenv.Must(stores.Export(t.Context(), address, getenv, request))(t)
			historytest.ExpectTraces(t, sqlite.Store{Path: request.File}.Trace, records, want...)
		}
		expectExported(sqlite.ExportRequest{}, 0, 3, 4, 5, 6, 7)
		expectExported(sqlite.ExportRequest{Since: historytest.Day(6)}, 6, 7)
		expectExported(sqlite.ExportRequest{WithoutTraces: true})
	})
}
