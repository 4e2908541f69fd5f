package culprit

// This file follows the failing tests through the commits.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/insight"
	"github.com/cisave/cisave/internal/runner"
)

// search is one call of [Find].
type search struct {
	*prober
	// chain starts with the base, and ends with the files that the user has.
	chain []string
	// uncommitted is the commit that stands for uncommitted edits, or empty.
	uncommitted string
	// failedOnOtherFiles means that the line's failure on record is not of the files that the user has.
	failedOnOtherFiles bool
	// staysWhole means that the failing tests behave differently when they run alone.
	staysWhole bool

	traced []history.TracedBuild
	// failingCases are those at the tip, and weights holds the suspicion of each commit that has been weighed.
	failingCases []runner.CaseResult
	weights      map[string]float64
	// beforeRenaming holds, by commit, a run of the test files that it changed, as its parent has them.
	beforeRenaming map[string]*probe
}

// finding is the answer for one target.
type finding struct {
	verdict Verdict
	// commits holds the culprit, or all that it may be. parent is the commit before those.
	commits []string
	parent  string
}

func (s *search) tip() string { return s.chain[len(s.chain)-1] }

// run returns at least one cause.
func (s *search) run(ctx context.Context) ([]Cause, error) {
	recorded := s.only.Files
	first, err := s.firstFailure(ctx)
	if err != nil {
		return nil, err
	}
	if first == nil && s.failedOnOtherFiles {
		return []Cause{{Verdict: Mended, Tests: append([]string{}, recorded...)}}, nil
	}
	if first == nil {
		return []Cause{{Verdict: Flaky, Tests: append([]string{}, recorded...)}}, nil
	}

	targets := first.failures()
	s.failingCases = slices.DeleteFunc(slices.Clone(first.results.Cases), func(result runner.CaseResult) bool {
		return !result.Failed
	})
	findings, err := s.followAll(ctx, targets, first)
	if err != nil {
		return nil, err
	}
	misled, err := s.wasMisledByNarrowing(ctx, targets, findings)
	if err == nil && misled {
		s.notef("the tests behave differently when they run alone, so the whole command runs from now on")
		s.staysWhole = true
		s.forgetNarrowedProbes()
		findings, err = s.followAll(ctx, targets, first)
	}
	if err != nil {
		return nil, err
	}
	return s.causesOf(ctx, targets, findings), nil
}

// firstFailure runs the tip until something fails. It returns nil if the failure cannot be repeated.
func (s *search) firstFailure(ctx context.Context) (*probe, error) {
	// The last run is of the whole command, since a test may fail only after others, or the failure may be another one.
	for attempt := range leastLead + 1 {
		if attempt == leastLead {
			s.runWhole()
		}
		result, err := s.probeAt(ctx, s.tip())
		if err != nil {
			return nil, err
		}
		if !result.isSetUp {
			return nil, fmt.Errorf("the set-up fails on the files that you have: %s", s.setupFailure)
		}
		failures := result.failures()
		if len(failures) > 0 && (failures[0] != target{} || s.isWhole()) {
			return result, nil
		}
		// A command that fails without naming a test is followed as the user gave it.
		if len(failures) > 0 {
			s.runWhole()
		}
	}
	return nil, nil
}

func (s *search) followAll(ctx context.Context, targets []target, seenIn *probe) ([]finding, error) {
	if !s.staysWhole {
		s.narrowTo(targets, seenIn)
	}
	findings := make([]finding, len(targets))
	for i, t := range targets {
		var err error
		findings[i], err = s.follow(ctx, t, s.chain)
		if err != nil {
			return nil, err
		}
	}
	return findings, nil
}

// wasMisledByNarrowing checks, with the whole command, each verdict that lets the commits off.
// A test may fail only after another has left something behind, or pass only after another has set something up.
func (s *search) wasMisledByNarrowing(ctx context.Context, targets []target, findings []finding) (bool, error) {
	s.runWhole()
	for i, t := range targets {
		var commit string
		var expected outcome
		switch findings[i].verdict {
		case "":
			return true, nil
		case Flaky:
			commit, expected = s.tip(), passed
		case Before:
			commit, expected = s.chain[0], failed
		default:
			continue
		}
		whole, err := s.wholeProbeAt(ctx, commit)
		if err != nil {
			return false, err
		}
		if whole.outcomeOf(t) != expected {
			return true, nil
		}
	}
	return false, nil
}

// wholeProbeAt returns the last run of the whole command at a commit, and makes one if there is none.
func (s *search) wholeProbeAt(ctx context.Context, commit string) (*probe, error) {
	for _, earlier := range slices.Backward(s.probes[commit]) {
		if earlier.files == nil {
			return earlier, nil
		}
	}
	return s.probeAt(ctx, commit)
}

func (s *search) forgetNarrowedProbes() {
	for commit, probes := range s.probes {
		s.probes[commit] = slices.DeleteFunc(probes, func(earlier *probe) bool { return earlier.files != nil })
	}
}

// follow bisects a chain, and goes on wherever the commit that it finds may only have brought the failure along.
func (s *search) follow(ctx context.Context, t target, chain []string) (finding, error) {
	found, err := s.bisect(ctx, t, chain)
	if err != nil || found.verdict != Commit || len(found.commits) > 1 {
		return found, err
	}
	commit := found.commits[0]
	header, err := s.workspace.Repo.Header(ctx, commit)
	if err != nil {
		return found, err
	}

	var deeper finding
	if len(header.Parents) > 1 {
		deeper, err = s.followIntoMerge(ctx, t, header.Parents)
	}
	if err == nil && deeper.verdict != Commit && s.isAbsent(t, found.parent) {
		deeper, err = s.followRenamed(ctx, commit, chain[:slices.Index(chain, commit)])
	}
	if err != nil || deeper.verdict == Commit {
		return deeper, err
	}
	return found, nil
}

// followIntoMerge searches the commits that a merge brings in. If the test passes on both sides, the merge is at fault.
func (s *search) followIntoMerge(ctx context.Context, t target, parents []string) (finding, error) {
	// A shallow clone may not have those commits.
	merged, _ := chainSince(ctx, s.workspace.Repo, parents[0], parents[1])
	if len(merged) < 2 {
		return finding{}, nil
	}
	return s.follow(ctx, t, merged)
}

// followRenamed is for a commit before which the failing test did not exist. The test may have failed already under
// another name, so this follows any test that fails in the files that the commit changed, and that the commit lacks.
func (s *search) followRenamed(ctx context.Context, commit string, before []string) (finding, error) {
	parent := before[len(before)-1]
	deltas, err := s.workspace.Repo.Diff(ctx, parent, commit)
	if err != nil {
		return finding{}, err
	}
	var files []string
	for _, delta := range deltas {
		if delta.Old.Exists() && evidence.IsTestFile(delta.Path) {
			files = append(files, delta.Path)
		}
	}
	if len(files) == 0 || len(before) < 2 {
		return finding{}, nil
	}

	only, asked := s.only, s.asked
	defer func() { s.only, s.asked = only, asked }()
	s.only, s.asked = job.Only{Files: files}, nil
	// Many tests may have been renamed together.
	if s.beforeRenaming[commit] == nil {
		s.beforeRenaming[commit], err = s.probeAt(ctx, parent)
		if err != nil {
			return finding{}, err
		}
	}
	for _, old := range s.beforeRenaming[commit].failures() {
		if old.file != "" && !s.isReported(old, commit) {
			return s.follow(ctx, old, before)
		}
	}
	return finding{}, nil
}

func (s *search) isAbsent(t target, commit string) bool {
	return slices.ContainsFunc(s.probes[commit], func(earlier *probe) bool { return earlier.outcomeOf(t) == absent })
}

func (s *search) isReported(t target, commit string) bool {
	return slices.ContainsFunc(s.probes[commit], func(earlier *probe) bool { return earlier.outcomes[t.id] != "" })
}

// bisect returns the zero finding if the chain's last commit cannot be tested.
func (s *search) bisect(ctx context.Context, t target, chain []string) (finding, error) {
	tip := len(chain) - 1
	for {
		suspects := s.tally(t, chain)
		if suspects[tip].untestable && suspects[tip].lead() == 0 {
			return finding{}, nil
		}
		if suspects[tip].lead() > 0 && tip > 1 {
			s.weigh(ctx, chain, suspects)
		}
		next := step{probe: tip}
		if !suspects[tip].isUntried() {
			next = nextStep(suspects, slices.Index(chain, s.current))
		}

		if next.verdict == Commit {
			return finding{verdict: Commit, commits: chain[next.good+1 : next.bad+1], parent: chain[next.good]}, nil
		}
		if next.verdict != "" {
			return finding{verdict: next.verdict}, nil
		}
		if _, err := s.probeAt(ctx, chain[next.probe]); err != nil {
			return finding{}, err
		}
	}
}

// tally sums up what the runs so far have shown of a target.
func (s *search) tally(t target, chain []string) []suspect {
	suspects := make([]suspect, len(chain))
	for i, commit := range chain {
		for _, earlier := range s.probes[commit] {
			switch earlier.outcomeOf(t) {
			case passed:
				suspects[i].passes++
			case absent:
				// That a test is not there needs no second run.
				suspects[i].passes += leastLead
			case failed:
				suspects[i].failures++
			case untestable:
				suspects[i].untestable = true
			case unknown:
			}
		}
	}
	return suspects
}

// weigh gives each suspect its weight. Where nothing is known, they are all alike.
func (s *search) weigh(ctx context.Context, chain []string, suspects []suspect) {
	const leastWeight = 1e-6
	tip := chain[len(chain)-1]
	if _, isWeighed := s.weights[tip]; !isWeighed {
		s.weights[tip] = 0
		request := insight.Suspects{Tip: tip, Commits: len(chain) - 1, Failing: s.failingCases, Traced: s.traced}
		maps.Copy(s.weights, insight.Suspicion(ctx, s.options.Job, s.workspace, request))
	}
	total := 0.0
	for i, commit := range chain {
		suspects[i].weight = max(s.weights[commit], leastWeight)
		// Edits that nothing has tested yet are ruled out first.
		if commit == s.uncommitted {
			suspects[i].weight += total
		}
		total += suspects[i].weight
	}
}

// causesOf groups the targets by what was found. The cause that matters most is first, and of commits the oldest.
func (s *search) causesOf(ctx context.Context, targets []target, findings []finding) []Cause {
	var causes []Cause
	places := map[string]int{}
	for i, found := range findings {
		key := fmt.Sprint(found.verdict, found.commits)
		place, isKnown := places[key]
		if !isKnown {
			place = len(causes)
			places[key] = place
			causes = append(causes, s.causeOf(ctx, found))
		}
		if id := targets[i].id; id != "" {
			causes[place].Tests = append(causes[place].Tests, id)
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		byVerdict := slices.Index(verdictsByWeight, a.Verdict) - slices.Index(verdictsByWeight, b.Verdict)
		switch {
		case byVerdict != 0 || a.Commit == nil:
			return byVerdict
		case s.workspace.Repo.IsAncestor(ctx, *a.Commit, *b.Commit):
			return -1
		default:
			return 1
		}
	})
	return causes
}

func (s *search) causeOf(ctx context.Context, found finding) Cause {
	// A test that has failed at the tip, and then could not be run there, is flaky too.
	cause := Cause{Verdict: cmp.Or(found.verdict, Flaky), Tests: []string{}}
	switch {
	case found.verdict != Commit:
	case len(found.commits) > 1:
		cause.Verdict = Several
		cause.Candidates = found.commits
	case found.commits[0] == s.uncommitted:
		cause.Verdict = Uncommitted
	default:
		cause.Commit = &found.commits[0]
		header, _ := s.workspace.Repo.Header(ctx, *cause.Commit) // The subject is only a help to the reader.
		cause.Subject, _, _ = strings.Cut(header.Message, "\n")
	}
	return cause
}
