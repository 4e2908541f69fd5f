package remote_test

import (
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestACachedPastMissesNoFailure(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		m := newMachine(t, database)
		job := m.writer()
		for day := 10; day < 50; day++ {
			m.add(job, historytest.FullRun(day, "main", history.Passed))
		}
		expectFailing := func(line string, want bool) {
			t.Helper()
			past := testenv.Must(job.Past(t.Context(), historytest.Suite, line))(t)
			if past.History.IsFailing(line) != want || !past.History.WasBuilt("commit 10", "main") {
				t.Errorf("%s is failing: %v, want %v; or the oldest run is gone", line, !want, want)
			}
		}
		expectFailing("main", false)

		// One failure arrives late, among the runs that the cache covers, and the other after them.
		m.add(job, historytest.FullRun(5, "early", history.Failed))
		expectFailing("early", true)
		m.add(job, historytest.FullRun(60, "main", history.Failed))
		expectFailing("main", true)
		m.leave(job, historytest.FullRun(6, "waiting", history.Failed))
		expectFailing("waiting", true)
	})
}

func TestAHubSendsOnlyTheRunsBeyondAKnownExtent(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		m := newMachine(t, database)
		records := []history.Record{
			historytest.FullRun(1, "main", history.Passed),
			historytest.FullRun(2, "main", history.Failed),
		}
		for _, record := range records {
			m.add(m.writer(), record)
		}
		sealed := sealAll(t, records...)
		known := history.Extent{UpTo: historytest.Day(1).UnixNano()}
		known.Digest.Add(sealed[0].ID)

		later := testenv.Must(m.hub.Store.RunsBeyond(t.Context(), "shop", historytest.Suite.ID, known))(t)
		if !later.Resumed || len(later.Runs) != 1 || later.Runs[0].ID != sealed[1].ID {
			t.Errorf("got %+v", later)
		}
		known.Digest.Add("a run that the hub lacks")
		if testenv.Must(m.hub.Store.RunsBeyond(t.Context(), "shop", historytest.Suite.ID, known))(t).Resumed {
			t.Error("the hub has resumed from other runs than its own")
		}
	})
}
