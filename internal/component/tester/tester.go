// Package tester builds and tests configurations, and through a hub leaves out the work that has been done before.
// It is algorithm 1 of the paper on Conch, which calls it RapidTest.
//
// All components of a configuration install themselves in one folder, the prefix. An environment is the prefix with
// some of them installed, and a hub stores it as one layer for each. A component's fingerprint is a digest of all that
// is known to bear on its result: the machine, and the commits and commands of the component and of its providers.
// Work is reused only for an equal fingerprint, and only if it passed.
//
// Start with [Run]. For each configuration it takes these steps:
//
//  1. It computes each component's fingerprint (describe.go).
//  2. It asks the hub which of those have passed (reuse.go). If all have, it is done.
//  3. It fetches the stored environment that saves most building (environment.go).
//  4. It builds and tests the other components in order (build.go), and publishes each result and layer (publish.go).
package tester

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// Options says what to test with.
type Options struct {
	Graph *planner.Graph
	// Hub is where work is reused from and published to. If it is nil or down, everything is built and tested.
	Hub *client.Client
	// Trust names the other projects whose work may be reused.
	Trust []string
	// WorkDir is a folder that Run makes, works in and removes. It must not exist.
	// If it is empty, the folder is in the system's temporary one.
	WorkDir string
	// Again tests the subject of each configuration even if it has passed before.
	Again bool
	// Variables is the caller's environment, as NAME=VALUE. Commands get only the part that the graph allows.
	Variables []string
	// Log takes the output of commands, and notes on progress.
	Log io.Writer
}

// A tester is the state of one call of Run.
type tester struct {
	Options
	// platform describes the machine. It has no components.
	platform api.Description
	sources  map[planner.Release]source
	// offline is set once the hub has failed to answer, and readOnly once it has refused a write.
	offline  bool
	readOnly bool
}

// Run tests the configurations one after another, and returns a report on each.
// A build or a test that fails is in the reports, and is no error.
func Run(ctx context.Context, plan []planner.Configuration, options Options) (reports []Report, err error) {
	options.WorkDir, err = makeWorkDir(options.WorkDir, options.Graph.Platform)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, removeWorkDir(options.WorkDir)) }()

	t := &tester{Options: options, offline: options.Hub == nil}
	t.platform, err = t.describePlatform(ctx)
	if err != nil {
		return nil, err
	}
	t.sources, err = findSources(ctx, t.Graph, plan)
	if err != nil {
		return nil, err
	}

	reports = []Report{}
	for _, configuration := range plan {
		steps, err := t.test(ctx, configuration)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", configuration, err)
		}
		reports = append(reports, Report{Configuration: configuration.String(), Passed: allPassed(steps), Steps: steps})
	}
	return reports, nil
}

// test returns a step for each component of a configuration. It stops at the first that fails.
func (t *tester) test(ctx context.Context, configuration planner.Configuration) ([]Step, error) {
	descriptions := make([]api.Description, len(configuration))
	steps := make([]Step, len(configuration))
	for i, instance := range configuration {
		descriptions[i] = t.describe(configuration.Subconfiguration(i))
		steps[i] = Step{
			Release:     instance.Release,
			Commit:      t.sources[instance.Release].commit,
			Fingerprint: descriptions[i].Fingerprint(),
			Build:       Blocked,
			Tests:       Blocked,
		}
	}

	nearest, err := t.reuseResults(ctx, steps)
	if err != nil {
		return nil, err
	}
	if allPassed(steps) {
		return steps, nil
	}
	env, err := t.prepareEnvironment(ctx, nearest)
	if err != nil {
		return nil, err
	}

	for i := range steps {
		step := &steps[i]
		if env.has(step.Fingerprint) {
			step.Build = Reused
			continue
		}
		if err := t.buildAndTest(ctx, step); err != nil {
			return nil, err
		}
		if err := t.publish(ctx, step, descriptions[i], env); err != nil {
			return nil, err
		}
		if step.Outcome != api.Passed {
			break
		}
	}
	return steps, nil
}

// makeWorkDir makes the named folder, or else the default one, and returns its absolute path.
func makeWorkDir(dir string, platform planner.Platform) (string, error) {
	if dir == "" {
		dir = defaultWorkDir(platform)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}

	// Making the folder is also the lock on it, and means that nothing of the user's is ever removed.
	err = os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists; remove it if no other test is using it, or name a new folder with --work",
			dir)
	}
	return dir, err
}

// defaultWorkDir is always the same unless the components are relocatable,
// since testers can then share only what was built at the same path.
func defaultWorkDir(platform planner.Platform) string {
	name := "cisave-work"
	if platform.Relocatable {
		name += "-" + rand.Text()
	}
	return filepath.Join(os.TempDir(), name)
}

func removeWorkDir(dir string) error {
	return errors.Join(layers.Clear(dir), os.Remove(dir))
}

// prefix is the folder in which the components are installed.
func (t *tester) prefix() string {
	return filepath.Join(t.WorkDir, "prefix")
}

func (t *tester) notef(format string, args ...any) {
	fmt.Fprintf(t.Log, "cisave-hub: "+format+"\n", args...)
}
