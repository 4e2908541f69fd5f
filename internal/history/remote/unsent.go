package remote

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/history"
)

// Unsent is a run that is still in the outbox after an attempt to send it.
type Unsent struct {
	file waitingFile
	// run is nil if the file cannot be read.
	run    *history.Run
	reason error
}

// String says where the run is, what it is, and why it is unsent.
func (u Unsent) String() string {
	if u.run == nil {
		return fmt.Sprintf("%s is not sent: %v", u.file.path, u.reason)
	}
	what := fmt.Sprintf("%q %s at %.12s on %q", u.run.Suite.Label, u.run.Status, u.run.Commit, u.run.Line)
	return fmt.Sprintf("%s (%s) is not sent: %v", u.file.path, what, u.reason)
}

// UnsentError lists the runs that are still in the outbox.
type UnsentError []Unsent

func (e UnsentError) Error() string {
	lines := make([]string, len(e))
	for i, run := range e {
		lines[i] = run.String()
	}
	return strings.Join(lines, "\n")
}

// withUnsentFailures adds a suite's unsent failures to what the hub has. Whoever left one, it is safe to count
// once it vouches for nothing, and a later pass closes it like any other.
//
// A file that cannot be read may hold a failure too. It is an error until the suite has passed in full since.
func withUnsentFailures(briefs []history.Brief, unsent []Unsent, suite history.Suite) ([]history.Brief, error) {
	for _, waiting := range unsent {
		run := waiting.run
		if run == nil && !passedSince(briefs, suite, waiting.file.writtenAt) {
			const message = "%s; it may hold a failure, so nothing is left out until the suite passes or you delete it"
			return nil, fmt.Errorf(message, waiting)
		}
		if run == nil || run.Status != history.Failed || run.Suite.ID != suite.ID {
			continue
		}
		if slices.ContainsFunc(briefs, func(brief history.Brief) bool { return brief.ID == run.ID }) {
			continue // The run arrived, though its receipt did not.
		}

		sealed, err := history.Seal(bareFailure(*run))
		if err != nil {
			return nil, err
		}
		briefs = append(briefs, history.Brief{Version: sealed.Version, ID: sealed.ID, Run: sealed.Run})
	}
	return briefs, nil
}

// passedSince reports whether a suite has a full pass whose runs all started after a time.
func passedSince(briefs []history.Brief, suite history.Suite, since time.Time) bool {
	var later []history.Run
	for _, brief := range briefs {
		run, err := brief.DecodeRun()
		if err == nil && run.Suite.ID == suite.ID && run.StartedAt.After(since) {
			later = append(later, run)
		}
	}
	builds, _ := history.Builds(later)
	return slices.ContainsFunc(builds, (*history.Build).IsFullPass)
}
