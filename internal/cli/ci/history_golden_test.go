//go:build unix

package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// storeSession runs commands on stores in one folder, 100 days after the first sample run,
// and compares what they print with golden files.
type storeSession struct {
	t          *testing.T
	transcript *clitest.Transcript
	runner     clitest.Runner
	folder     string
}

var firstSampleDay = time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)

func newStoreSession(t *testing.T, name string) *storeSession {
	s := &storeSession{
		t:          t,
		transcript: clitest.NewTranscript(t, name),
		runner:     clitest.Runner{Program: Command, Clock: firstSampleDay.AddDate(0, 0, 100).Add(time.Hour)},
		folder:     t.TempDir(),
	}
	s.transcript.MaskText(s.folder, "TMP")
	return s
}

// run takes the arguments as one line, in which TMP stands for the session's folder.
func (s *storeSession) run(line string) {
	args := strings.Fields(line)
	for i, arg := range args {
		args[i] = strings.Replace(arg, "TMP", s.folder, 1)
	}
	s.transcript.Run(s.runner, args...)
}

func (s *storeSession) writeStore(name string, records []history.Record) {
	db := testenv.Must(sqlite.Create(s.t.Context(), filepath.Join(s.folder, name)))(s.t)
	defer db.Close()
	testenv.Must(db.AddAll(s.t.Context(), records))(s.t)
}

// sampleRuns has one run a day.
type sampleRuns []history.Record

// add returns the new record, which the caller may change until it adds another.
func (s *sampleRuns) add(suite string, action infer.Action, status history.Status, seconds float64) *history.Record {
	day := len(*s)
	run := history.Run{
		Subject: history.Subject{
			Suite:  history.Suite{ID: suite, Label: suite},
			Line:   "main",
			Commit: fmt.Sprint("commit", day),
			Tree:   fmt.Sprint("tree", day),
		},
		StartedAt:       firstSampleDay.AddDate(0, 0, day),
		Seconds:         &seconds,
		DecidingSeconds: 0.25,
		Status:          status,
		Action:          action,
		Plan:            &history.PlanSummary{Action: action},
	}
	*s = append(*s, history.Record{Run: run})
	return &(*s)[day]
}

// variedRuns has suites that together bring out every line of the status.
func variedRuns() sampleRuns {
	var runs sampleRuns
	passed := []reports.Outcome{reports.Passed}
	retried := []reports.Outcome{reports.Failed, reports.Passed}

	runs.add("imported", infer.Run, history.Passed, 60).Imported = true

	runs.add("unit", infer.Run, history.Passed, 200).Details.Tests = []reports.Test{
		{ID: "cart::items", File: "cart", Attempts: retried, Seconds: 50},
		{ID: "tax::rate", File: "tax", Attempts: passed, Seconds: 120},
	}
	runs.add("unit", infer.Partial, history.Passed, 70).Details.LeftOut = []string{"tax"}
	runs.add("unit", infer.Skip, history.Passed, 0)
	runs.add("unit", infer.Partial, history.Passed, 5).RunnerCaches = true
	runs.add("unit", infer.Run, history.Cancelled, 1)
	runs.add("unit", infer.Run, history.Passed, 90).Shard = pipeline.Shard{Index: 1, Count: 2}
	runs.add("unit", infer.Run, history.Failed, 9).Plan.Doubt = true
	runs.add("unit", infer.Run, history.Failed, 9).Plan.Unbounded = true
	runs.add("unit", infer.Run, history.Failed, 9).Plan.Guards = []infer.GuardName{infer.GuardOpenFailure}

	for i := range 12 {
		audit := runs.add("audited", infer.Run, history.Failed, 2.34)
		audit.Plan.Guards = []infer.GuardName{infer.GuardAudit}
		audit.Plan.Would = infer.Partial
		audit.Plan.WouldMiss = i < 2
		audit.Plan.WouldSaveSeconds = 1.5
	}

	for _, flakyTests := range []int{22, 1} {
		details := &runs.add("flaky", infer.Run, history.Passed, 30).Details
		for i := range flakyTests {
			test := reports.Test{ID: fmt.Sprintf("net::%02d", i), File: "net", Attempts: retried}
			details.Tests = append(details.Tests, test)
		}
	}
	return runs
}

func TestGoldenStatus(t *testing.T) {
	s := newStoreSession(t, "status")
	runs := variedRuns()
	s.writeStore("all.db", runs)
	s.writeStore("few.db", runs[:10])
	testenv.Check(t, os.WriteFile(filepath.Join(s.folder, "text.db"), []byte("This is no database."), 0o600))

	s.run("status --help")
	s.run("status --history TMP/all.db")
	s.run("status --history TMP/few.db --format json")
	s.run("status --history TMP/absent.db")
	s.run("status --history TMP/absent.db --format json")
	s.run("status --history TMP/text.db")
	s.run("status --history ftp://127.0.0.1")
	s.run("status -C TMP")
}

func TestGoldenHistoryOfFiles(t *testing.T) {
	s := newStoreSession(t, "history")
	runs := variedRuns()
	s.writeStore("parts/first.db", runs[:10])
	s.writeStore("parts/deeper/second.db", runs[8:])
	testenv.Check(t, os.WriteFile(filepath.Join(s.folder, "text.db"), []byte("This is no database."), 0o600))

	for _, command := range []string{"", "export", "merge", "prune", "send"} {
		s.run("history " + command + " --help")
	}
	s.runner = s.runner.With("CISAVE_HISTORY=" + filepath.Join(s.folder, "all.db"))
	s.run("history export TMP/copy.db")
	s.run("history prune")
	s.run("history merge TMP/parts/first.db")
	s.run("history merge TMP/text.db TMP/parts TMP/absent.db")
	s.run("history merge TMP/parts --history TMP/text.db")
	s.run("history export TMP/copy.db")
	s.run("history export TMP/copy.db --since 2026-01-20")
	s.run("history export TMP/all.db")
	s.run("history prune --runs 0")
	s.run("history prune --days 95")
	s.run("history prune --runs 4")
	s.run("history send")
}

func TestGoldenHistoryOfAHub(t *testing.T) {
	s := newStoreSession(t, "history-hub")
	s.writeStore("few.db", variedRuns()[:10])
	hub := hubtest.Start(t, hubtest.SQLite(t))
	s.transcript.MaskText(hub.URL, "HUB")

	s.runner = s.runner.With(hub.Variables("shop", store.Write)...)
	s.run("status")
	s.run("history merge TMP/few.db")
	s.run("history merge TMP/few.db")
	s.run("history merge TMP/few.db --history ftp://127.0.0.1")
	s.run("status")
	s.run("history export TMP/copy.db")
	s.run("history prune")
	s.run("history send")

	s.runner = s.runner.With(hub.Variables("shop", store.Read)...)
	s.run("history merge TMP/few.db")
	s.runner = s.runner.With("CISAVE_HUB_TOKEN=")
	s.run("history export TMP/copy.db")
}
