package culprit

// This file follows one failing test through the commits.

import (
	"context"
	"maps"
	"slices"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/insight"
)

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
