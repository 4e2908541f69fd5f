package tester

import (
	"slices"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
)

// Report says what became of one configuration.
type Report struct {
	Configuration string `json:"configuration"`
	// Passed means that every step passed.
	Passed bool `json:"passed"`
	// Steps has one for each component, providers first.
	Steps []Step `json:"steps"`
}

// Step says what became of one component of a configuration.
type Step struct {
	planner.Release
	// Commit is empty if the component has no source.
	Commit      string `json:"commit,omitempty"`
	Fingerprint string `json:"fingerprint"`
	Build       Origin `json:"build"`
	Tests       Origin `json:"tests"`
	// Outcome is empty if the step was blocked.
	Outcome api.Outcome `json:"outcome,omitempty"`
	// ReusedFrom is the project whose result was reused. It is empty if the result is new.
	ReusedFrom   string   `json:"from,omitempty"`
	FailedTests  []string `json:"failed_tests,omitempty"`
	BuildSeconds float64  `json:"build_seconds"`
	TestSeconds  float64  `json:"test_seconds"`
	// LayerBytes is the size of the component's new layer, if one was made for the hub.
	LayerBytes int64 `json:"layer_bytes,omitempty"`
	// Published means that the hub has acknowledged a new result.
	Published bool `json:"published"`
}

// Origin says how a component's build, or the result of its tests, came about.
type Origin string

const (
	// Made means that the command ran here, whether or not it succeeded.
	Made Origin = "made"
	// Reused means that the built files, or the result, came from the hub.
	Reused Origin = "reused"
	// NotNeeded is the build of a component whose result was reused, and on which nothing had to be built.
	NotNeeded Origin = "not_needed"
	// NoCommand means that the graph gives the component no such command.
	NoCommand Origin = "no_command"
	// Blocked means that an earlier failure kept the command from running.
	Blocked Origin = "blocked"
)

func allPassed(steps []Step) bool {
	return !slices.ContainsFunc(steps, func(s Step) bool { return s.Outcome != api.Passed })
}
