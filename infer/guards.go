package infer

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// GuardName identifies a rule that runs a build whatever its risk.
type GuardName string

// The guards. The last two call only for some tests, and the others for all.
const (
	GuardOff          GuardName = "off"
	GuardOwnFiles     GuardName = "cisave-files"
	GuardProtected    GuardName = "protected"
	GuardRerun        GuardName = "re-run"
	GuardOpenFailure  GuardName = "open-failure"
	GuardManySkips    GuardName = "many-skips"
	GuardOldBase      GuardName = "old-base"
	GuardAudit        GuardName = "audit"
	GuardMarkedFull   GuardName = "ci-full"
	GuardBuildFiles   GuardName = "build-files"
	GuardUnknownFiles GuardName = "unknown-files"
	GuardChangedTests GuardName = "changed-tests"
	GuardFailedTests  GuardName = "failed-tests"
)

// OptionalGuards lists those that configuration may turn off. A change to the
// configuration cannot excuse itself, and CISAVE=off always works.
func OptionalGuards() []GuardName {
	return []GuardName{
		GuardProtected, GuardRerun, GuardOpenFailure, GuardManySkips, GuardOldBase, GuardAudit,
		GuardMarkedFull, GuardBuildFiles, GuardUnknownFiles, GuardChangedTests, GuardFailedTests,
	}
}

// Guard is a guard that fired.
type Guard struct {
	Name   GuardName
	Reason string
}

func (g Guard) runsEverything() bool {
	return g.Name != GuardChangedTests && g.Name != GuardFailedTests
}

// exempts reports whether the guard is about the sort of run, which no change or risk could alter.
func (g Guard) exempts() bool {
	return g.Name == GuardProtected || g.Name == GuardRerun || g.Name == GuardOff
}

// Guarding says which guards apply. The zero value has none, like the papers.
type Guarding struct {
	Enabled bool
	Off     []GuardName
	// AlwaysAudits keeps the audits when the rest is not enabled.
	AlwaysAudits bool
	// The limits of the guards audit, many-skips, old-base and failed-tests. Each is at least 1.
	AuditOneIn, MaxReducedRuns, MaxBaseDays, RecentFailureDays int
}

const defaultAuditOneIn = 20

// Guards returns the default guards, or none.
func Guards(enabled bool) Guarding {
	return Guarding{Enabled: enabled, AuditOneIn: defaultAuditOneIn, MaxReducedRuns: 10, MaxBaseDays: 7, RecentFailureDays: 7}
}

func (g Guarding) applies(name GuardName) bool {
	return (g.Enabled || (g.AlwaysAudits && name == GuardAudit)) && !slices.Contains(g.Off, name)
}

func (g Guarding) fired(request Request, history *History) (guards []Guard) {
	if !g.Enabled && !g.AlwaysAudits {
		return nil
	}
	fire := func(fires bool, name GuardName, reason string) {
		if fires && g.applies(name) {
			guards = append(guards, Guard{name, reason})
		}
	}
	if oneIn := cmp.Or(g.AuditOneIn, defaultAuditOneIn); isAudit(request.Commit, oneIn) {
		fire(true, GuardAudit, fmt.Sprintf("one commit in %d, drawn by its hash, always runs", oneIn))
	}
	if !g.Enabled {
		return guards
	}
	open := history.IsFailing(request.Line)
	_, builtBefore := history.arrived[subjectOnLine{request.subject(), request.Line}]
	baseAge := request.Time.Sub(request.BaseRanAt)
	fire(request.Off, GuardOff, "CISAVE=off is set")
	fire(request.Protected != "", GuardProtected, request.Protected)
	fire(request.Rerun || builtBefore, GuardRerun, "this is a re-run")
	fire(open, GuardOpenFailure, "a run on this line failed, and none has passed since")
	fire(!open && request.FailuresSinceBase > 0, GuardOpenFailure, "a commit since the base failed")
	fire(history.reduced[request.Line] >= g.MaxReducedRuns, GuardManySkips, fmt.Sprintf("the last %d runs on this line were reduced", history.reduced[request.Line]))
	fire(!request.BaseRanAt.IsZero() && baseAge >= time.Duration(g.MaxBaseDays)*24*time.Hour, GuardOldBase, fmt.Sprintf("the base was tested %d days ago", baseAge/(24*time.Hour)))
	if request.Change == nil {
		return guards
	}
	fire(request.Change.MarkedFull, GuardMarkedFull, "a commit message says [ci full]")
	for _, guard := range fileGuards {
		if example, count := firstAndCount(request.Change.Files, guard.matches); count > 0 {
			fire(true, guard.name, fmt.Sprintf(guard.reason, andMore(example, count)))
		}
	}
	if !slices.ContainsFunc(guards, func(guard Guard) bool { return guard.Name == GuardUnknownFiles }) {
		fire(request.MayBeRead != "", GuardUnknownFiles, fmt.Sprintf("a test may read %q by a name that it puts together", request.MayBeRead))
	}
	if failed := g.failedTests(request, history); len(failed) > 0 {
		fire(true, GuardFailedTests, "tests that failed lately always run: "+andMore(failed[0], len(failed)))
	}
	return guards
}

// failedTests returns, sorted, the tests that are still failing on the line or failed lately on any.
func (g Guarding) failedTests(request Request, history *History) []string {
	if !g.applies(GuardFailedTests) {
		return nil
	}
	tests := append(history.runs.FailedWithin(g.RecentFailureDays, request.Time), history.OpenTests(request.Line)...)
	slices.Sort(tests)
	tests = slices.Compact(tests)
	if request.Tests == nil || len(tests) == 0 {
		return tests
	}
	var existing []string
	for _, test := range request.Tests {
		if _, failed := slices.BinarySearch(tests, test.Path); failed {
			existing = append(existing, test.Path)
		}
	}
	slices.Sort(existing)
	return existing
}

var fileGuards = []struct {
	name    GuardName
	reason  string
	matches func(*datasets.FileChange) bool
}{
	{GuardOwnFiles, "cisave's own files changed: %s", func(f *datasets.FileChange) bool { return IsOwnFile(f.Path) }},
	{GuardBuildFiles, "build, dependency or CI files changed: %s", func(f *datasets.FileChange) bool { return isInfrastructure(f) && !IsOwnFile(f.Path) }},
	{GuardUnknownFiles, "files changed that are neither known to be harmless nor used by a test: %s", func(f *datasets.FileChange) bool {
		return !isInfrastructure(f) && !f.UsedByTest && features.RulesFor(f) == features.NoRule
	}},
	{GuardChangedTests, "new and changed tests always run: %s", func(f *datasets.FileChange) bool {
		return f.Kind == datasets.Test && f.New.Exists()
	}},
}

// IsOwnFile reports whether a path from the repository's root is cisave's configuration or state.
func IsOwnFile(path string) bool {
	return strings.EqualFold(path, ".cisave.toml") || strings.EqualFold(datasets.Subsystem(path), ".cisave")
}

func isInfrastructure(f *datasets.FileChange) bool {
	return f.Kind == datasets.BuildFile || f.Kind == datasets.CIFile
}

// isAudit hashes the ID again, so that every spelling of one is drawn evenly.
func isAudit(commit string, oneIn int) bool {
	digest := sha256.Sum256([]byte(commit))
	return int64(binary.BigEndian.Uint32(digest[:]))%int64(oneIn) == 0
}

func firstAndCount(files []*datasets.FileChange, matches func(*datasets.FileChange) bool) (first string, count int) {
	for _, file := range files {
		if matches(file) {
			count++
			if count == 1 {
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
