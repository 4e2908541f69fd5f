package sqlite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/testenv"
)

func dbOf(t *testing.T, records ...history.Record) *DB {
	t.Helper()
	db := testenv.Must(Create(t.Context(), t.TempDir()))(t)
	t.Cleanup(db.Close)
	testenv.Must(db.AddAll(t.Context(), records))(t)
	return db
}

func exportedBytes(t *testing.T, db *DB) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "copy.db")
	testenv.Must(db.Export(t.Context(), ExportRequest{File: file, Note: func(note string) { t.Error(note) }}))(t)
	return string(testenv.Must(os.ReadFile(file))(t))
}

func TestMergesGiveTheSameBytesInAnyOrder(t *testing.T) {
	a := historytest.FullRun(1, "main", history.Passed)
	b := historytest.FullRun(1, "main", history.Failed)
	c := historytest.FullRun(2, "topic", history.Passed)
	parts := []*DB{dbOf(t, a, b), dbOf(t, c, b), dbOf(t, c), dbOf(t)}
	want := exportedBytes(t, dbOf(t, a, b, c))
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {1, 0, 1, 0}, {2, 0}} {
		into := dbOf(t)
		for _, part := range order {
			testenv.Must(into.Merge(t.Context(), parts[part]))(t)
		}
		if exportedBytes(t, into) != want {
			t.Errorf("the order %v gives other bytes", order)
		}
	}
}

func TestAMergeThatFailsAddsNothingAndSaysSo(t *testing.T) {
	good := testenv.Must(history.Seal(historytest.FullRun(1, "main", history.Passed)))(t)
	bad := testenv.Must(history.Seal(historytest.FullRun(2, "main", "no status")))(t)
	db := dbOf(t)
	added, err := db.AddSealed(t.Context(), []history.Sealed{good, bad})
	runs := testenv.Must(db.Runs(t.Context()))(t)
	if err == nil || added != 0 || len(runs) != 0 {
		t.Errorf("it says that it added %d, and has %d: %v", added, len(runs), err)
	}
}

func TestForeignAndDamagedStoresAreRefused(t *testing.T) {
	for statement, want := range map[string]string{
		"PRAGMA user_version = 4":                                "format version 4",
		"PRAGMA application_id = 7":                              "not a cisave history",
		`UPDATE runs SET run = replace(run, 'failed', 'passed')`: "is damaged",
	} {
		spoilt := dbOf(t, historytest.FullRun(1, "main", history.Failed))
		testenv.Must(spoilt.pool.ExecContext(t.Context(), statement))(t)
		if err := openAndMerge(t, spoilt.file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

func openAndMerge(t *testing.T, file string) error {
	opened, err := Create(t.Context(), file)
	if err != nil {
		return err
	}
	defer opened.Close()
	_, err = dbOf(t).Merge(t.Context(), opened)
	return err
}
