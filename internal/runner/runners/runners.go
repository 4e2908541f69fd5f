// Package runners lists the test runners that cisave can narrow. No other package names them all.
package runners

import (
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/gotest"
	"github.com/cisave/cisave/internal/runner/gradle"
	"github.com/cisave/cisave/internal/runner/jest"
	"github.com/cisave/cisave/internal/runner/maven"
	"github.com/cisave/cisave/internal/runner/minitest"
	"github.com/cisave/cisave/internal/runner/mocha"
	"github.com/cisave/cisave/internal/runner/nodetest"
	"github.com/cisave/cisave/internal/runner/pytest"
	"github.com/cisave/cisave/internal/runner/rspec"
	"github.com/cisave/cisave/internal/runner/vitest"
)

// All returns every runner, in the order in which help texts name them and [Detect] tries them.
func All() []runner.Runner {
	return []runner.Runner{
		gotest.Runner,
		pytest.Runner,
		jest.Runner,
		vitest.Runner,
		mocha.Runner,
		nodetest.Runner,
		rspec.Runner,
		minitest.Runner,
		maven.Runner,
		gradle.Runner,
	}
}

// Detect returns the runner that a command starts, or [runner.Unknown].
func Detect(command []string) runner.Runner {
	for _, r := range All() {
		if r.Match(command) > 0 {
			return r
		}
	}
	return runner.Unknown
}

// Named returns the runner with the given name, or [runner.Unknown].
func Named(name string) runner.Runner {
	for _, r := range All() {
		if r.Name() == name {
			return r
		}
	}
	return runner.Unknown
}
