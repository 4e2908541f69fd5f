package tester

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
)

// essentialVariables are those that hardly any command works without.
// Others are withheld unless the graph names them, since they could change a result without changing its fingerprint.
var essentialVariables = []string{"PATH", "HOME", "TMPDIR", "USER", "SYSTEMROOT", "SystemRoot", "TEMP", "TMP"}

// outputGrace is how long to wait, after a command has ended, for processes that it left behind to close its output.
const outputGrace = 5 * time.Second

// runShell runs one of the graph's commands, which stops at its first line that fails.
// The command gets the extra variables, and its stderr goes to the log.
func (t *tester) runShell(ctx context.Context, command, dir string, stdout io.Writer, extra ...string) error {
	platform := t.Graph.Platform
	allowed := slices.Concat(essentialVariables, platform.Variables, platform.PassThrough)

	cmd := exec.CommandContext(ctx, "sh", "-ec", command)
	cmd.Env = slices.Concat(selectVariables(t.Variables, allowed), extra, []string{"CISAVE_PREFIX=" + t.prefix()})
	cmd.Dir = dir
	cmd.Stdout = stdout
	cmd.Stderr = t.Log
	cmd.WaitDelay = outputGrace
	err := cmd.Run()

	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		// The command succeeded, but left something such as a server running.
		return nil
	}
	return err
}

// selectVariables returns, sorted by name, the last NAME=VALUE of each named variable that is set.
// It never returns the hub's token. If there are none it returns nil, on which fingerprints depend.
func selectVariables(variables, names []string) []string {
	sorted := slices.Sorted(slices.Values(names))

	var selected []string
	for _, name := range slices.Compact(sorted) {
		if name == api.TokenVariable {
			continue
		}
		for _, variable := range slices.Backward(variables) {
			if strings.HasPrefix(variable, name+"=") {
				selected = append(selected, variable)
				break
			}
		}
	}
	return selected
}
