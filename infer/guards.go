package infer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Guard is a guard that fired.
type Guard struct {
	Name   GuardName
	Reason string
}

func (g Guard) runsEverything() bool {
	return g.Name != GuardChangedTests && g.Name != GuardFailedTests && g.Name != GuardCheapTests
}

// isAboutKindOfFile reports whether the guard stands in for knowing what the changed files do.
func (g Guard) isAboutKindOfFile() bool {
	return g.Name == GuardBuildFiles || g.Name == GuardUnknownFiles || g.Name == GuardChangedTests
}

// isAboutKindOfRun reports whether the guard would have fired whatever the change and its risk.
func (g Guard) isAboutKindOfRun() bool {
	return g.Name == GuardProtected || g.Name == GuardRerun || g.Name == GuardOff
}

// guardRule is one guard. Its check returns the reason why the guard fires, or "".
type guardRule struct {
	name  GuardName
	check func(*Situation, *GuardSetting) string
}

// overrulesPass holds the guards that run a build although the very same files have passed.
var overrulesPass = []GuardName{GuardOff, GuardProtected, GuardRerun, GuardOldBase, GuardMarkedFull}

// guardRules is in the order in which a plan names them. The audit is apart, since it leaves the decision as it is.
// So is cheap-tests, which is checked only once a model would skip the build.
var guardRules = []guardRule{
	{GuardOff, checkOff},
	{GuardProtected, checkProtected},
	{GuardRerun, checkRerun},
	{GuardOpenFailure, checkOpenFailure},
	{GuardManySkips, checkManySkips},
	{GuardCatchUp, checkCatchUp},
	{GuardOldBase, checkOldBase},
	{GuardMarkedFull, checkMarkedFull},
	{GuardOwnFiles, checkOwnFiles},
	{GuardBuildFiles, checkBuildFiles},
	{GuardUnknownFiles, checkUnknownFiles},
	{GuardChangedTests, checkChangedTests},
	{GuardFailedTests, checkFailedTests},
}

// firedGuards is what one setting of the guards makes of a situation.
type firedGuards struct {
	setting       GuardSetting
	guards        []Guard
	drawnForAudit bool
}

// checkGuards returns the guards that fire, and whether the build is an audit.
func (s *Situation) checkGuards(policy *Policy) (guards []Guard, audited bool) {
	setting := &policy.Guards
	// A recall can be kept only if what is left out is sometimes run, so it keeps the audits even without guards.
	if !setting.Enabled && !policy.aimsAtRecall() {
		return nil, false
	}
	if s.guards == nil || !s.guards.setting.equal(setting) {
		s.guards = s.fireGuards(*setting)
	}
	return s.guards.guards, s.guards.drawnForAudit
}

func (s *Situation) fireGuards(setting GuardSetting) *firedGuards {
	fired := &firedGuards{setting: setting}
	// An audit checks an inference, and there is none in a pass of the same files.
	hasPassed := s.treeOutcome == features.Passed
	fired.drawnForAudit = !hasPassed && !setting.isOff(GuardAudit) && setting.drawsForAudit(s.Commit)
	for _, rule := range guardRules {
		if !setting.applies(rule.name) || (hasPassed && !slices.Contains(overrulesPass, rule.name)) {
			continue
		}
		if reason := rule.check(s, &fired.setting); reason != "" {
			fired.guards = append(fired.guards, Guard{Name: rule.name, Reason: reason})
		}
	}
	return fired
}

const (
	offReason   = "CISAVE=off is set"
	rerunReason = "this is a re-run"
)

// RunsInFull reports whether a guard is sure to run all of a request, whatever its change.
func (g *GuardSetting) RunsInFull(request *Request) bool {
	isProtected := request.Protected != "" && g.applies(GuardProtected)
	return isProtected || (g.Enabled && g.WhyOverrule(request.Off, request.Rerun) != "")
}

// WhyOverrule says why a job must run what an earlier decision leaves out, or returns "".
// It checks the two guards that depend on the job alone, since a retried job reuses the plan of its first attempt.
func (g *GuardSetting) WhyOverrule(off, rerun bool) string {
	switch {
	case off:
		return offReason
	case rerun && g.applies(GuardRerun):
		return rerunReason
	default:
		return ""
	}
}

func checkOff(s *Situation, _ *GuardSetting) string {
	if s.Off {
		return offReason
	}
	return ""
}

func checkProtected(s *Situation, _ *GuardSetting) string { return s.Protected }

func checkRerun(s *Situation, _ *GuardSetting) string {
	// A scheduled run is meant to come back to a commit.
	if s.Rerun || (!s.Scheduled && s.History.WasBuilt(s.subject(), s.Line)) {
		return rerunReason
	}
	return ""
}

func checkOpenFailure(s *Situation, _ *GuardSetting) string {
	switch {
	case s.History.IsFailing(s.Line):
		return "a run on this line failed, and none has passed since"
	case s.FailuresSinceBase > 0:
		return "a commit since the base failed"
	default:
		return ""
	}
}

func checkManySkips(s *Situation, setting *GuardSetting) string {
	reduced := s.History.ReducedRuns(s.Line)
	if reduced < setting.MaxReducedRuns {
		return ""
	}
	return fmt.Sprintf("the last %d runs on this line were reduced", reduced)
}

func checkCatchUp(s *Situation, setting *GuardSetting) string {
	if !s.OnDefaultBranch {
		return ""
	}
	lastFullRun := s.History.LastFullRun(s.Line)
	hours := int(s.Time.Sub(lastFullRun).Hours())
	// A shallow clone may not reach the base, and then each build counts as one commit.
	commits := s.History.ReducedRuns(s.Line) + 1
	if s.Change != nil {
		commits = max(commits, s.Change.Steps)
	}
	switch {
	case lastFullRun.IsZero():
		return "the default branch has had no full run"
	case commits >= setting.CatchUpCommits:
		return fmt.Sprintf("the default branch's last full pass was %d commits ago", commits)
	case hours >= setting.CatchUpHours:
		return fmt.Sprintf("the default branch's last full run was %d hours ago", hours)
	default:
		return ""
	}
}

func checkOldBase(s *Situation, setting *GuardSetting) string {
	whyOld := func(what string, when time.Time) string {
		const day = 24 * time.Hour
		age := s.Time.Sub(when)
		if when.IsZero() || age < time.Duration(setting.MaxBaseDays)*day {
			return ""
		}
		return fmt.Sprintf("%s %d days ago", what, age/day)
	}
	if s.Scheduled {
		return ""
	}
	if s.treeOutcome != features.Passed {
		return whyOld("the base was tested", s.BaseRanAt)
	}
	// A pull request's trace serves no other line, so a default branch that only adopted passes would get no new one.
	if reason := whyOld("the tests were traced", s.TracedAt); reason != "" && s.OnDefaultBranch {
		return reason
	}
	return whyOld("these files were tested", s.treeRun.RanAt)
}

func checkMarkedFull(s *Situation, _ *GuardSetting) string {
	if !s.Scheduled && (s.MarkedFull || (s.Change != nil && s.Change.MarkedFull)) {
		return "a commit message says [ci full]"
	}
	return ""
}

func checkOwnFiles(s *Situation, _ *GuardSetting) string {
	return s.nameChangedFiles("cisave's own files changed: ", func(file *datasets.FileChange) bool {
		return IsOwnFile(file.Path)
	})
}

func checkBuildFiles(s *Situation, _ *GuardSetting) string {
	return s.nameChangedFiles("build, dependency or CI files changed: ", func(file *datasets.FileChange) bool {
		return isInfrastructure(file) && !IsOwnFile(file.Path)
	})
}

func checkUnknownFiles(s *Situation, _ *GuardSetting) string {
	const prefix = "files changed that are neither known to be harmless nor used by a test: "
	reason := s.nameChangedFiles(prefix, func(file *datasets.FileChange) bool {
		return !isInfrastructure(file) && !file.UsedByTest && isUnexcused(file)
	})
	if reason == "" && s.Change != nil && s.MayBeRead != "" {
		return fmt.Sprintf("a test may read %q by a name that it puts together", s.MayBeRead)
	}
	return reason
}

func checkChangedTests(s *Situation, _ *GuardSetting) string {
	return s.nameChangedFiles("new and changed tests always run: ", func(file *datasets.FileChange) bool {
		return file.Kind == datasets.Test && file.New.Exists()
	})
}

func checkFailedTests(s *Situation, setting *GuardSetting) string {
	if s.Change == nil && !s.Impact.isObserved() {
		return ""
	}
	failed := s.failedTests(setting)
	if len(failed) == 0 {
		return ""
	}
	return "tests that failed lately always run: " + andMore(failed[0], len(failed))
}

// failedTests returns, sorted, the test files that are still failing on the line or that failed lately on any line.
// If the request lists its tests, files that are no longer among them are left out.
func (s *Situation) failedTests(setting *GuardSetting) []string {
	failed := s.History.FailedWithin(setting.RecentFailureDays, s.Time)
	failed = append(failed, s.History.OpenTests(s.Line)...)
	slices.Sort(failed)
	failed = slices.Compact(failed)
	if s.Tests == nil || len(failed) == 0 {
		return failed
	}
	var existing []string
	for _, test := range s.Tests {
		if containsSorted(failed, test.File) {
			existing = append(existing, test.File)
		}
	}
	slices.Sort(existing)
	return slices.Compact(existing)
}

func containsSorted(sorted []string, wanted string) bool {
	_, found := slices.BinarySearch(sorted, wanted)
	return found
}

// IsOwnFile reports whether a path from the repository's root is cisave's configuration or state.
func IsOwnFile(path string) bool {
	return strings.EqualFold(path, ".cisave.toml") || strings.EqualFold(datasets.Subsystem(path), ".cisave")
}

func isInfrastructure(file *datasets.FileChange) bool {
	return file.Kind == datasets.BuildFile || file.Kind == datasets.CIFile
}

// nameChangedFiles returns the prefix followed by the changed files that match, or "" if none does.
func (s *Situation) nameChangedFiles(prefix string, matches func(*datasets.FileChange) bool) string {
	if s.Change == nil {
		return ""
	}
	first, count := firstAndCount(s.Change.Files, matches)
	if count == 0 {
		return ""
	}
	return prefix + andMore(first, count)
}

func firstAndCount(files []*datasets.FileChange, matches func(*datasets.FileChange) bool) (first string, count int) {
	for _, file := range files {
		if !matches(file) {
			continue
		}
		if count == 0 {
			first = file.Path
		}
		count++
	}
	return first, count
}

// andMore names the first of some paths. It quotes the path, so that nothing in it can pass for a line of output.
func andMore(path string, count int) string {
	if count == 1 {
		return fmt.Sprintf("%q", path)
	}
	return fmt.Sprintf("%q and %d more", path, count-1)
}
