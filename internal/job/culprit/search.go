package culprit

// This file chooses the failing tests to follow, and sums up what was found for them.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/runner"
)

// search is one call of [Find].
type search struct {
	*prober
	// chain starts with the base, and ends with the files that the user has.
	chain []string
	// uncommitted is the commit that stands for uncommitted edits, or empty.
	uncommitted string
	// recorded holds the test files that the history has as failing, the quickest first.
	recorded []string
	// failedOnOtherFiles means that the line's failure on record is not of the files that the user has.
	failedOnOtherFiles bool
	// staysWhole means that the failing tests behave differently when they run alone.
	staysWhole bool

	traced []history.TracedBuild
	// failingCases are those that are being followed, and weights holds the suspicion of each commit.
	failingCases []runner.CaseResult
	weights      map[string]float64
	// beforeRenaming holds, by commit, a run of the test files that it changed, as its parent has them.
	beforeRenaming map[string]*probe
}

// finding is the answer for one target.
type finding struct {
	target  target
	verdict Verdict
	// commits holds the culprit, or all that it may be. parent is the commit before those.
	commits []string
	parent  string
}

// sampleSize is how many of the failing files, and then of the failing tests, are followed at first.
// One commit has most often broken them all, and many failing tests can take longer than the whole suite does to pass.
const sampleSize = 3

// run returns at least one cause.
func (s *search) run(ctx context.Context) ([]Cause, error) {
	s.only.Files = s.recorded[:min(sampleSize, len(s.recorded))]
	first, err := s.firstFailure(ctx)
	if err != nil {
		return nil, err
	}
	if first == nil && s.failedOnOtherFiles {
		return []Cause{{Verdict: Mended, Tests: append([]string{}, s.recorded...)}}, nil
	}
	if first == nil {
		return []Cause{{Verdict: Flaky, Tests: append([]string{}, s.recorded...)}}, nil
	}

	findings, err := s.followAll(ctx, first.quickestFailures(sampleSize), first, s.chain)
	if err != nil {
		return nil, err
	}
	if len(first.failures()) > sampleSize || len(s.recorded) > sampleSize {
		others, err := s.followOthers(ctx, first, findings)
		if err != nil {
			return nil, err
		}
		findings = append(findings, others...)
	}
	return s.causesOf(ctx, findings), nil
}

// followOthers follows the failing tests that the sample lacks, if they fail before any culprit that it has found.
func (s *search) followOthers(ctx context.Context, first *probe, sample []finding) ([]finding, error) {
	chain := s.chain
	for _, found := range sample {
		if found.verdict != Commit {
			continue
		}
		hasCulprit := func(commit string) bool { return s.workspace.Repo.IsAncestor(ctx, found.commits[0], commit) }
		if place := slices.IndexFunc(chain, hasCulprit); place >= 0 {
			chain = chain[:place]
		}
	}
	// No commit is to blame for what fails at the base.
	if len(chain) < 2 {
		return nil, nil
	}

	if !s.staysWhole {
		s.narrowTo(first.failures(), first)
	}
	if !s.isWhole() {
		s.only.Files = slices.Concat(s.only.Files, s.recorded)
		s.asked = nil
	}
	earlier, err := s.probeAt(ctx, chain[len(chain)-1])
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(earlier.failures(), func(t target) bool {
		isFollowed := slices.ContainsFunc(sample, func(found finding) bool { return found.target == t })
		return isFollowed || t == target{} || first.outcomeOf(t) == passed
	})
	if len(others) == 0 {
		return nil, nil
	}
	return s.followAll(ctx, others, earlier, chain)
}

// firstFailure runs the tip until something fails. It returns nil if the failure cannot be repeated.
func (s *search) firstFailure(ctx context.Context) (*probe, error) {
	// The last run is of the whole command, since a test may fail only after others, or the failure may be another one.
	for attempt := range leastLead + 1 {
		if attempt == leastLead {
			s.runWhole()
		}
		result, err := s.probeAt(ctx, s.chain[len(s.chain)-1])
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

// followAll follows some tests that have failed in a probe of a chain's last commit.
func (s *search) followAll(ctx context.Context, targets []target, seenIn *probe, chain []string) ([]finding, error) {
	s.runWhole()
	if !s.staysWhole {
		s.narrowTo(targets, seenIn)
	}
	s.failingCases = seenIn.casesOf(targets)

	findings := make([]finding, len(targets))
	for i, t := range targets {
		found, err := s.follow(ctx, t, chain)
		if err != nil {
			return nil, err
		}
		found.target = t
		findings[i] = found
	}
	if s.staysWhole {
		return findings, nil
	}

	misled, err := s.wasMisledByNarrowing(ctx, findings, chain)
	if err != nil || !misled {
		return findings, err
	}
	s.notef("the tests behave differently when they run alone, so the whole command runs from now on")
	s.staysWhole = true
	s.forgetNarrowedProbes()
	return s.followAll(ctx, targets, seenIn, chain)
}

// wasMisledByNarrowing checks, with the whole command, each verdict that lets the commits off.
// A test may fail only after another has left something behind, or pass only after another has set something up.
func (s *search) wasMisledByNarrowing(ctx context.Context, findings []finding, chain []string) (bool, error) {
	s.runWhole()
	for _, found := range findings {
		var commit string
		var expected outcome
		switch found.verdict {
		case "":
			return true, nil
		case Flaky:
			commit, expected = chain[len(chain)-1], passed
		case Before:
			commit, expected = chain[0], failed
		default:
			continue
		}
		whole, err := s.wholeProbeAt(ctx, commit)
		if err != nil {
			return false, err
		}
		if whole.outcomeOf(found.target) != expected {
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

// causesOf groups the targets by what was found. The cause that matters most is first, and of commits the oldest.
func (s *search) causesOf(ctx context.Context, findings []finding) []Cause {
	var causes []Cause
	places := map[string]int{}
	for _, found := range findings {
		key := fmt.Sprint(found.verdict, found.commits)
		place, isKnown := places[key]
		if !isKnown {
			place = len(causes)
			places[key] = place
			causes = append(causes, s.causeOf(ctx, found))
		}
		if id := found.target.id; id != "" {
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
