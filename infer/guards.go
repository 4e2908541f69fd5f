package infer

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Guard is a rule that runs a build whatever its risk.
type Guard struct {
	Name   string
	Reason string
}

const (
	maxReducedRuns = 10
	maxBaseAge     = 7 * 24 * time.Hour
	auditOneIn     = 20
)

func firedGuards(request Request, history *History) (guards []Guard) {
	fire := func(fires bool, name, reason string) {
		if fires {
			guards = append(guards, Guard{name, reason})
		}
	}
	lastFailed, _ := history.runs.LastOnLine(request.Line)
	fire(request.Off, "off", "CISAVE=off is set")
	fire(request.Protected != "", "protected", request.Protected)
	fire(lastFailed, "open-failure", "the last run on this line failed")
	fire(history.reduced[request.Line] >= maxReducedRuns, "many-skips", "ten builds in a row were skipped on this line")
	fire(!request.BaseRanAt.IsZero() && request.Time.Sub(request.BaseRanAt) >= maxBaseAge, "old-base", "the base was tested a week ago or more")
	fire(isAudit(request.Commit), "audit", "one commit in twenty, drawn by its hash, always runs")
	if request.Change == nil {
		return guards
	}
	fire(request.Change.MarkedFull, "ci-full", "a commit message says [ci full]")
	for _, guard := range fileGuards {
		if example, count := firstAndCount(request.Change.Files, guard.matches); count > 0 {
			guards = append(guards, Guard{guard.name, fmt.Sprintf(guard.reason, andMore(example, count))})
		}
	}
	return guards
}

var fileGuards = []struct {
	name, reason string
	matches      func(*datasets.FileChange) bool
}{
	{"build-files", "build, dependency or CI files changed: %s", isInfrastructure},
	{"unknown-files", "files changed that are neither known to be harmless nor used by a test: %s", func(f *datasets.FileChange) bool {
		return !isInfrastructure(f) && !f.UsedByTest && features.RulesFor(f) == features.NoRule
	}},
	{"changed-tests", "new and changed tests always run: %s", func(f *datasets.FileChange) bool {
		return f.Kind == datasets.Test && f.New.Exists()
	}},
}

func isInfrastructure(f *datasets.FileChange) bool {
	return f.Kind == datasets.BuildFile || f.Kind == datasets.CIFile
}

// isAudit hashes the ID again, so that every spelling of one is drawn evenly.
func isAudit(commit string) bool {
	digest := sha256.Sum256([]byte(commit))
	return binary.BigEndian.Uint32(digest[:])%auditOneIn == 0
}

func firstAndCount(files []*datasets.FileChange, matches func(*datasets.FileChange) bool) (first string, count int) {
	for _, file := range files {
		if matches(file) {
			if count++; count == 1 {
				first = file.Path
			}
		}
	}
	return first, count
}

// andMore quotes the path, so that nothing in it can pass for a line of output.
func andMore(path string, count int) string {
	if count == 1 {
		return fmt.Sprintf("%q", path)
	}
	return fmt.Sprintf("%q and %d more", path, count-1)
}
