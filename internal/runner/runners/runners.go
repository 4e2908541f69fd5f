// Package runners lists the test runners that cisave can narrow.
package runners

import "github.com/cisave/cisave/internal/runner"

// All returns every runner, in the order in which help texts name them.
func All() []runner.Runner {
	var all []runner.Runner
	for _, r := range runner.Definitions {
		all = append(all, r)
	}
	return all
}

// Detect returns the runner that a command starts, or [runner.Unknown].
func Detect(command []string) runner.Runner {
	found, _ := runner.DetectDefinition(command)
	if found == nil {
		return runner.Unknown
	}
	return found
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
