package stores_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

func noCache(name string) string {
	if name == "CISAVE_CACHE" {
		return "off"
	}
	return ""
}

// onEachKind runs a test on an empty local store, and on an empty hub.
func onEachKind(t *testing.T, test func(t *testing.T, address string, getenv func(string) string)) {
	t.Run("file", func(t *testing.T) { test(t, t.TempDir(), noCache) })
	t.Run("hub", func(t *testing.T) {
		hub := hubtest.Start(t, hubtest.SQLite(t))
		env := cli.Env{Variables: append(hub.Variables("shop", store.Write), "CISAVE_CACHE=off")}
		test(t, hub.URL, env.Getenv)
	})
}

func readRuns(t *testing.T, address string, getenv func(string) string) []history.Run {
	t.Helper()
	var runs []history.Run
	testenv.Check(t, stores.Read(t.Context(), address, getenv, func(db *sqlite.DB) (err error) {
		runs, err = db.Runs(t.Context())
		return err
	}))
	return runs
}

func TestEachKindGivesBackWhatWasAdded(t *testing.T) {
	onEachKind(t, func(t *testing.T, address string, getenv func(string) string) {
		record := historytest.FullRun(0, "main", history.Failed)
		record.Details.Tests = []reports.Test{historytest.Test("cart", 2, reports.Failed)}
		opened := testenv.Must(stores.Open(address, getenv))(t)
		if receipt := testenv.Must(opened.Add(t.Context(), record))(t); receipt.Delivery != history.Added {
			t.Fatalf("got %+v", receipt)
		}

		past := testenv.Must(opened.Past(t.Context(), historytest.Suite, "main"))(t)
		if !past.History.IsFailing("main") || past.History.TestState("cart").Seconds != 2 {
			t.Error("the past lacks the failure, or the test's time")
		}
		runs := readRuns(t, address, getenv)
		if len(runs) != 1 {
			t.Fatalf("the store has %+v", runs)
		}
		details := testenv.Must(opened.Details(t.Context(), runs[0].ID))(t)
		if len(details) != 1 || details[0].TotalSeconds() != 2 {
			t.Errorf("the details are %+v", details)
		}
	})
}

func TestMergingTakesEveryVisibleStoreDespiteABadOne(t *testing.T) {
	folder := t.TempDir()
	for day, name := range []string{"a.db", "deeper/b.db", ".hidden.db", "other.sqlite"} {
		source := sqlite.Store{Path: filepath.Join(folder, name)}
		testenv.Must(source.Add(t.Context(), historytest.FullRun(day, "main", history.Passed)))(t)
	}
	sources := []string{filepath.Join(folder, "absent.db"), folder}

	onEachKind(t, func(t *testing.T, address string, getenv func(string) string) {
		request := stores.MergeRequest{Into: address, Sources: sources, Getenv: getenv, Note: func(string) {}}
		for _, want := range []int{2, 0} {
			merged := testenv.Must(stores.Merge(t.Context(), request))(t)
			if merged.Added != want || !errors.Is(merged.Problems, os.ErrNotExist) {
				t.Errorf("got %+v, want %d added", merged, want)
			}
		}
		if runs := readRuns(t, address, getenv); len(runs) != 2 {
			t.Errorf("the store has %d runs", len(runs))
		}
	})
}

// No request is made.
func TestWrongAddressesHaveErrorsOfTheirOwn(t *testing.T) {
	if _, err := stores.Open("ftp://127.0.0.1", noCache); !errors.As(err, &stores.SettingsError{}) {
		t.Errorf("opening a malformed address gives %v", err)
	}
	_, err := stores.Prune(t.Context(), "https://127.0.0.1", sqlite.Limits{})
	if !errors.Is(err, stores.ErrCannotPruneHub) {
		t.Errorf("pruning a hub gives %v", err)
	}
	if err := stores.Read(t.Context(), t.TempDir(), noCache, nil); !errors.Is(err, history.ErrNoStore) {
		t.Errorf("reading an empty folder gives %v", err)
	}
}
