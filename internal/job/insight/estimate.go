package insight

import (
	"context"
	"fmt"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Estimate is what some past commits would have cost as pull requests. A cost is a share of the plain command's time.
type Estimate struct {
	// Traced is false for a command that was only watched.
	Traced bool `json:"traced"`
	// Tests counts the cases of the traced run, and Seconds is its time without what tracing is taken to add.
	Tests   int     `json:"tests"`
	Seconds float64 `json:"seconds"`
	// StartUp is the share of a full run that any run pays, however few its tests.
	StartUp float64 `json:"start_up"`

	// MeanCost is nil if there is no commit to estimate.
	MeanCost *float64 `json:"mean_cost"`
	Skipped  int      `json:"skipped"`
	Narrowed int      `json:"narrowed"`
	Full     int      `json:"full"`
	// Audits and Unknown count some of the full ones, and Manifests some of the others. See [Commit].
	Audits    int `json:"audits"`
	Unknown   int `json:"unknown"`
	Manifests int `json:"manifests"`
	// CutShort means that the clone is shallow, and has fewer commits than were asked for.
	CutShort bool `json:"cut_short"`

	Obstacles []Obstacle `json:"obstacles"`
	// Commits is newest first.
	Commits []Commit `json:"commits"`
}

// Commit is the estimate for one commit.
type Commit struct {
	Commit  string            `json:"commit"`
	Subject string            `json:"subject"`
	Action  infer.Action      `json:"action"`
	Guards  []infer.GuardName `json:"guards"`
	Cost    float64           `json:"cost"`
	// Tests counts the cases that run, and NewTests those of them that the commit has added.
	Tests    int `json:"tests"`
	NewTests int `json:"new_tests"`
	// CollectsAll means that a narrowed run loads every test file.
	CollectsAll bool `json:"collects_all"`
	// ChangesManifest means that the commit may have changed what is installed, which would run everything.
	ChangesManifest bool `json:"changes_manifest"`
	// IsUnknown means that it counts as full because today's trace cannot judge it.
	IsUnknown bool `json:"unknown"`
	// Chain explains more of the cost than any other. It starts at the change.
	Chain []Link `json:"chain"`
}

// Link is a [reach.Step] without its cause.
type Link struct {
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// linksOf returns the chain that ends in a step, which may be nil. The result is never nil.
func linksOf(last *reach.Step) []Link {
	links := []Link{}
	for _, step := range last.Chain() {
		links = append(links, Link{Path: step.Path, Line: step.Line, Text: step.Text})
	}
	return links
}

// span is a revision and up to a number of first-parent commits that end in it.
type span struct {
	tip     string
	commits int
}

func estimate(
	ctx context.Context, w *workspace.Workspace, checkout *evidence.Checkout, pass *Pass, s span,
) (*Estimate, error) {
	commits, err := readCommits(ctx, w.Repo, s.tip, s.commits)
	if err != nil {
		return nil, err
	}
	r, err := newReplay(ctx, w, checkout, pass, s.tip)
	if err != nil {
		return nil, err
	}
	r.blobs, err = readBlobs(ctx, w.Repo, checkout, pass.Trace, commits)
	if err != nil {
		return nil, fmt.Errorf("reading the past versions of the code: %w", err)
	}

	e := &Estimate{
		Traced:   pass.IsTraced(),
		Tests:    r.prices.caseCount,
		Seconds:  pass.seconds / r.prices.tracing,
		StartUp:  r.prices.startUp / r.prices.whole(),
		CutShort: w.Repo.Shallow && len(commits) < s.commits,
		Commits:  []Commit{},
	}
	past := newLedger(r.prices)
	total := 0.0
	for _, commit := range commits {
		estimated, charged := r.next(commit)
		e.add(estimated)
		// The user can do nothing about a commit that is full because the trace cannot judge it.
		if !estimated.IsUnknown {
			past.add(charged)
		}
		total += estimated.Cost
	}
	if len(commits) > 0 {
		e.MeanCost = new(total / float64(len(commits)))
	}
	e.Obstacles = r.obstacles(past)
	return e, nil
}

func (e *Estimate) add(commit Commit) {
	e.Commits = append(e.Commits, commit)
	switch commit.Action {
	case infer.Skip:
		e.Skipped++
	case infer.Partial:
		e.Narrowed++
	default:
		e.Full++
	}
	switch {
	case slices.Contains(commit.Guards, infer.GuardAudit):
		e.Audits++
	case commit.IsUnknown && commit.Action == infer.Run:
		e.Unknown++
	case commit.ChangesManifest && commit.Action != infer.Run:
		e.Manifests++
	}
}
