// Package tester is Conch's algorithm 1. It tests a configuration on the nearest stored
// environment, building and testing only what is missing, and publishes what it did.
package tester

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub"
)

// Tester tests configurations one after another.
type Tester struct {
	Graph *planner.Graph
	// Hub becomes nil if it is down.
	Hub *hub.Client
	// Trust names the other projects whose work may be reused.
	Trust []string
	// Work is an absolute path, which must not exist. It holds the prefix, and is removed afterwards.
	Work string
	// Again tests a subject though it has passed.
	Again bool
	// Variables is the caller's environment, of which commands get only a part. Log takes their output, and notes.
	Variables []string
	Log       io.Writer

	platform hub.Description
	sources  map[planner.Release]source
	readOnly bool
}

// Origin says how a component's files, or its result, came about.
type Origin string

// A reused result leaves the files NotNeeded. A failed provider leaves its users Blocked.
const (
	Made      Origin = "made"
	Reused    Origin = "reused"
	NotNeeded Origin = "not_needed"
	NoCommand Origin = "no_command"
	Blocked   Origin = "blocked"
)

// Step is what became of one component.
type Step struct {
	planner.Release
	Commit      string `json:"commit,omitempty"`
	Fingerprint string `json:"fingerprint"`
	Build       Origin `json:"build"`
	Tests       Origin `json:"tests"`
	// Outcome is empty if it is blocked. From is the project whose result was reused.
	Outcome      hub.Outcome `json:"outcome,omitempty"`
	From         string      `json:"from,omitempty"`
	FailedTests  []string    `json:"failed_tests,omitempty"`
	BuildSeconds float64     `json:"build_seconds"`
	TestSeconds  float64     `json:"test_seconds"`
	LayerBytes   int64       `json:"layer_bytes,omitempty"`
	// Published means that the hub has acknowledged a new result.
	Published bool `json:"published"`
}

// Report is about one configuration.
type Report struct {
	Configuration string `json:"configuration"`
	Passed        bool   `json:"passed"`
	Steps         []Step `json:"steps"`
}

func (t *Tester) prefix() string { return filepath.Join(t.Work, "prefix") }

func (t *Tester) notef(format string, args ...any) {
	fmt.Fprintf(t.Log, "cisave-hub: "+format+"\n", args...)
}

// Run tests each configuration. A failing command is in the reports, and is no error.
func (t *Tester) Run(ctx context.Context, plan []planner.Configuration) (reports []Report, err error) {
	// Making the folder is also the lock on it, and so nothing of the user's is ever removed.
	if err := os.Mkdir(t.Work, 0o700); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists; remove it if no other test is using it, or name a new folder with --work", t.Work)
	} else if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, layers.Clear(t.Work), os.Remove(t.Work)) }()
	t.platform, err = t.describePlatform(ctx)
	if err != nil {
		return nil, err
	}
	t.sources = map[planner.Release]source{}
	for _, instance := range slices.Concat(plan...) {
		if _, known := t.sources[instance.Release]; !known {
			t.sources[instance.Release], err = t.findSource(ctx, instance.Release)
			if err != nil {
				return nil, err
			}
		}
	}
	reports = []Report{}
	for _, configuration := range plan {
		steps, err := t.test(ctx, configuration)
		if err != nil {
			return reports, fmt.Errorf("%s: %w", configuration, err)
		}
		reports = append(reports, Report{configuration.String(), !slices.ContainsFunc(steps, func(s Step) bool { return s.Outcome != hub.Passed }), steps})
	}
	return reports, nil
}

func (t *Tester) test(ctx context.Context, configuration planner.Configuration) ([]Step, error) {
	steps := make([]Step, len(configuration))
	descriptions := make([]hub.Description, len(configuration))
	for i, instance := range configuration {
		descriptions[i] = t.describe(configuration.Under(i))
		steps[i] = Step{Release: instance.Release, Commit: descriptions[i].Subject().Commit, Fingerprint: descriptions[i].Fingerprint(), Build: Blocked, Tests: Blocked}
	}
	nearest, err := t.reuseResults(ctx, steps)
	if err != nil || !slices.ContainsFunc(steps, func(s Step) bool { return s.Outcome != hub.Passed }) {
		return steps, err
	}
	e, err := t.provision(ctx, nearest)
	for i := 0; i < len(steps) && err == nil; i++ {
		step := &steps[i]
		if slices.ContainsFunc(e.layers, func(l hub.Layer) bool { return l.Fingerprint == step.Fingerprint }) {
			step.Build = Reused
			continue
		}
		err = t.buildAndTest(ctx, step)
		if err == nil {
			err = t.publish(ctx, e, step, descriptions[i])
		}
		if step.Outcome != hub.Passed {
			break
		}
	}
	return steps, err
}

// reuseResults takes over only passes. A failure may have been the other machine's, and is worth seeing again.
func (t *Tester) reuseResults(ctx context.Context, steps []Step) (nearest hub.Environment, err error) {
	if t.Hub == nil {
		return nearest, nil
	}
	wanted := hub.Wanted{Trust: t.Trust}
	for _, step := range steps {
		wanted.Fingerprints = append(wanted.Fingerprints, step.Fingerprint)
	}
	reusable, err := hub.Post[hub.Reusable](ctx, t.Hub, "/reusable", wanted)
	if status := hub.StatusOf(err); ctx.Err() != nil || (status >= http.StatusBadRequest && status < http.StatusRequestTimeout) {
		return nearest, err
	} else if err != nil {
		t.Hub = nil
		t.notef("building and testing everything, and publishing nothing: %v", err)
		return nearest, nil
	}
	passed := map[string]bool{}
	for i := range steps {
		step := &steps[i]
		result := reusable.Results[steps[i].Fingerprint]
		if isSubject := i == len(steps)-1; result.Outcome == hub.Passed && result.Description.Fingerprint() == step.Fingerprint && (!isSubject || !t.Again) {
			step.Build = NotNeeded
			step.Tests = Reused
			step.Outcome = hub.Passed
			step.From = result.Project
			passed[step.Fingerprint] = !isSubject
			if t.Graph.Components[step.Component].Test == "" {
				step.Tests = NoCommand
			}
		}
	}
	return hub.Nearest([]hub.Environment{reusable.Nearest}, func(fingerprint string) bool { return passed[fingerprint] }), nil
}
