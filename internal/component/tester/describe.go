package tester

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/repo/git"
)

const (
	usualHardware = `uname -m; sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo 2>/dev/null || sysctl -n machdep.cpu.brand_string`
	usualSystem   = `uname -sr; sed -n 's/^PRETTY_NAME=//p' /etc/os-release 2>/dev/null || true`
)

// alwaysPassed is what hardly any command works without. Any other variable could change a result unseen.
var alwaysPassed = []string{"PATH", "HOME", "TMPDIR", "USER", "SYSTEMROOT", "SystemRoot", "TEMP", "TMP"}

// only returns the variables that are named and set.
func (t *Tester) only(names ...string) (variables []string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		for _, variable := range slices.Backward(t.Variables) {
			if strings.HasPrefix(variable, name+"=") && name != hub.TokenVariable {
				variables = append(variables, variable)
				break
			}
		}
	}
	return variables
}

// shell runs one of the user's commands, and stops at its first line that fails.
func (t *Tester) shell(ctx context.Context, command, dir string, stdout io.Writer, variables ...string) error {
	cmd := exec.CommandContext(ctx, "sh", "-ec", command)
	platform := t.Graph.Platform
	cmd.Env = append(t.only(slices.Concat(alwaysPassed, platform.Variables, platform.Passed)...), append(variables, "CISAVE_PREFIX="+t.prefix())...)
	cmd.Dir = dir
	cmd.Stdout = stdout
	cmd.Stderr = t.Log
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) { // It ended well, but left a server running.
		err = nil
	}
	return cmp.Or(ctx.Err(), err)
}

func (t *Tester) describePlatform(ctx context.Context) (d hub.Description, err error) {
	p := t.Graph.Platform
	if strings.TrimSpace(p.Compiler) == "" {
		return d, errors.New(`a result must not be reused with another compiler; under [platform], give a command such as compiler = "cc --version"`)
	}
	for _, part := range []struct {
		name, command string
		text          *string
	}{{"hardware", cmp.Or(p.Hardware, usualHardware), &d.Hardware}, {"system", cmp.Or(p.System, usualSystem), &d.System}, {"compiler", p.Compiler, &d.Compiler}} {
		var out bytes.Buffer
		if err := t.shell(ctx, part.command, t.Work, &out); err != nil {
			return d, fmt.Errorf("the command that describes the %s: %w", part.name, err)
		}
		*part.text = strings.TrimSpace(out.String())
		if *part.text == "" {
			return d, fmt.Errorf("the command that describes the %s prints nothing; if it writes to stderr, add 2>&1", part.name)
		}
	}
	d.Variables = hub.Digest(t.only(p.Variables...))
	if !p.Relocatable {
		d.Prefix = t.prefix()
	}
	return d, nil
}

// source is where a release's files come from. It is zero if its commands fetch them.
type source struct {
	repo   *git.Repo
	commit string
}

// findSource fixes a release's commit for all configurations, though a branch may move meanwhile.
func (t *Tester) findSource(ctx context.Context, release planner.Release) (s source, err error) {
	c := t.Graph.Components[release.Component]
	if strings.TrimSpace(c.Build+c.Test) == "" {
		return s, fmt.Errorf("%s has neither a build nor a test command", c.Name)
	} else if c.Source == "" {
		return s, nil
	}
	s.repo, err = git.Open(ctx, c.Source)
	if err == nil {
		s.commit, err = s.repo.ResolveCommit(ctx, c.RevisionOf(release.Version))
	}
	if err != nil {
		return s, fmt.Errorf("the source of %s, which must be a git repository on this machine: %w", release, err)
	}
	if s.repo.HasEdits(ctx, s.commit) {
		return s, fmt.Errorf("%s has uncommitted changes, which a result for %s would not cover; commit or stash them", c.Source, release)
	}
	return s, nil
}

func (t *Tester) describe(configuration planner.Configuration) hub.Description {
	d := t.platform
	for _, instance := range configuration {
		c := t.Graph.Components[instance.Component]
		d.Components = append(d.Components, hub.Built{
			Name: c.Name, Version: instance.Version, Commit: t.sources[instance.Release].commit,
			Options: c.Options, Commands: hub.Digest([]string{c.Build, c.Test}), Providers: instance.Providers,
		})
	}
	// Two testers' graphs may order the same providers differently.
	slices.SortFunc(d.Components[:len(d.Components)-1], func(a, b hub.Built) int { return strings.Compare(a.Name, b.Name) })
	return d
}
