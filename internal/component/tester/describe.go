package tester

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
)

// By default the hardware is the architecture and the processor, and the system is the kernel and the distribution.
const (
	defaultHardwareCommand = `uname -m; ` +
		`sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo 2>/dev/null || sysctl -n machdep.cpu.brand_string`
	defaultSystemCommand = `uname -sr; sed -n 's/^PRETTY_NAME=//p' /etc/os-release 2>/dev/null || true`
)

// describePlatform returns the part of a description that is the same for every component.
func (t *tester) describePlatform(ctx context.Context) (api.Description, error) {
	platform := t.Graph.Platform
	if strings.TrimSpace(platform.Compiler) == "" {
		return api.Description{}, errors.New(`a result must not be reused with another compiler; ` +
			`under [platform], give a command such as compiler = "cc --version"`)
	}

	hardware, err := t.describePart(ctx, "hardware", cmp.Or(platform.Hardware, defaultHardwareCommand))
	if err != nil {
		return api.Description{}, err
	}
	system, err := t.describePart(ctx, "system", cmp.Or(platform.System, defaultSystemCommand))
	if err != nil {
		return api.Description{}, err
	}
	compiler, err := t.describePart(ctx, "compiler", platform.Compiler)
	if err != nil {
		return api.Description{}, err
	}

	description := api.Description{
		Hardware:  hardware,
		System:    system,
		Compiler:  compiler,
		Variables: api.Digest(selectVariables(t.Variables, platform.Variables)),
	}
	if !platform.Relocatable {
		description.Prefix = t.prefix()
	}
	return description, nil
}

// describePart returns the output of the command that describes one part of the machine.
func (t *tester) describePart(ctx context.Context, part, command string) (string, error) {
	var stdout strings.Builder
	if err := t.runShell(ctx, command, t.WorkDir, &stdout); err != nil {
		return "", fmt.Errorf("the command that describes the %s: %w", part, err)
	}
	text := strings.TrimSpace(stdout.String())
	if text == "" {
		return "", fmt.Errorf("the command that describes the %s prints nothing; if it writes to stderr, add 2>&1",
			part)
	}
	return text, nil
}

// describe returns all that is known to bear on the result of a configuration's subject.
func (t *tester) describe(configuration planner.Configuration) api.Description {
	var components []api.Built
	for _, instance := range configuration {
		c := t.Graph.Components[instance.Component]
		components = append(components, api.Built{
			Name:      c.Name,
			Version:   instance.Version,
			Commit:    t.sources[instance.Release].commit,
			Options:   c.Options,
			Commands:  api.Digest([]string{c.Build, c.Test}),
			Providers: instance.Providers,
		})
	}

	// The graphs of two teams may order the same providers differently.
	providers := components[:len(components)-1]
	slices.SortFunc(providers, func(a, b api.Built) int { return strings.Compare(a.Name, b.Name) })

	description := t.platform
	description.Components = components
	return description
}
