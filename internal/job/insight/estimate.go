package insight

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Estimate is what some past commits would have cost as pull requests. A cost is a share of the plain command's time.
type Estimate struct {
	Suite history.Suite `json:"suite"`
	// Traced is false for a command that was only watched.
	Traced bool `json:"traced"`
	// Tests counts the cases of the traced run, and Seconds is its time without what tracing is taken to add.
	Tests   int     `json:"tests"`
	Seconds float64 `json:"seconds"`
	// FileSeconds holds the part of that time which each test file takes.
	FileSeconds map[string]float64 `json:"-"`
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
	Commit      string            `json:"commit"`
	Subject     string            `json:"subject"`
	CommittedAt time.Time         `json:"committed_at"`
	Action      infer.Action      `json:"action"`
	Guards      []infer.GuardName `json:"guards"`
	Cost        float64           `json:"cost"`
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
		Suite:       w.Suite(),
		FileSeconds: fileSeconds(pass.Trace, r.prices.tracing),
		Traced:      pass.IsTraced(),
		Tests:       r.prices.caseCount,
		Seconds:     pass.seconds / r.prices.tracing,
		StartUp:     r.prices.startUp / r.prices.whole(),
		CutShort:    w.Repo.Shallow && len(commits) < s.commits,
		Commits:     []Commit{},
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

// fileSeconds takes how many times longer the tests took in the traced run than alone.
func fileSeconds(t *trace.Trace, tracing float64) map[string]float64 {
	seconds := map[string]float64{}
	for i := range t.Nodes {
		if node := &t.Nodes[i]; node.Kind == trace.Case || node.Kind == trace.Collection {
			seconds[node.Path] += float64(node.Seconds) / tracing
		}
	}
	return seconds
}

// Caveats returns a sentence for each way in which the estimate falls short.
func (e *Estimate) Caveats() []string {
	var caveats []string
	if !e.Traced {
		caveats = append(caveats, "This command was watched and not traced, so only skips of the whole command count.")
	}
	if e.Unknown > 0 {
		const text = "Counted as full: %s to code that is moved or gone since, or that this clone lacks."
		caveats = append(caveats, fmt.Sprintf(text, job.Count(e.Unknown, "commit")))
	}
	if e.Manifests > 0 {
		const text = "Build or lock files changed in %s that did not run in full. An upgrade runs everything."
		caveats = append(caveats, fmt.Sprintf(text, job.Count(e.Manifests, "commit")))
	}
	if e.CutShort {
		caveats = append(caveats, "The clone is shallow. `git fetch --unshallow` adds commits to the estimate.")
	}
	return caveats
}
