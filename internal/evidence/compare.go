package evidence

// This file finds how the checkout differs from a trace.

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/evidence/inert"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/source"
)

// Difference is all that has changed since a trace was recorded.
type Difference struct {
	// Files holds the changed files that git knows, sorted.
	Files []ChangedFile
	// Sources and Inputs are as in a [reach.Change]. They also cover files that git ignores.
	Sources []reach.SourceChange
	Inputs  map[trace.ID]string
	// Modules holds the names of all the project's files of code.
	Modules map[trace.Symbol]bool

	// IsInstalled means that the installation and the variables have been compared. Otherwise only manifests tell.
	IsInstalled bool
	// Upgrade, unless empty, says how what is installed differs.
	Upgrade string
	// HasOtherCommand means that the suite's name is now given to another command, which may run other tests.
	HasOtherCommand bool
}

// ChangedFile is a file that was added, deleted or edited.
type ChangedFile struct {
	Path           string
	Added, Deleted bool
	Role           inert.Role
	// These are as the runner says.
	IsSource, MayHoldTests, IsSettings bool
}

// ChangedPaths returns the files in which the checkout differs from a trace, sorted.
func (c *Checkout) ChangedPaths(t *trace.Trace) []string {
	var paths []string
	for file, state := range c.Tree {
		if t.Tree[file] != state {
			paths = append(paths, file)
		}
	}
	for file := range t.Tree {
		if c.Tree[file] == "" {
			paths = append(paths, file)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, c.Ignores)
}

// Describe returns what the checkout knows of a changed file.
func (c *Checkout) Describe(path string, added, deleted bool) ChangedFile {
	if c.roleOf == nil {
		c.roleOf = c.Job.In(c.Files()).RoleOf
	}
	file := ChangedFile{Path: path, Added: added, Deleted: deleted, Role: c.roleOf(path)}
	if c.Tracer != nil {
		file.IsSource = c.Tracer.IsSource(path)
		file.MayHoldTests = c.Tracer.MayHoldTests(path)
		file.IsSettings = c.Tracer.IsSettings(path)
	}
	return file
}

// Compare returns how the checkout differs from a trace. The checkout's tracer must be the trace's.
func (c *Checkout) Compare(ctx context.Context, t *trace.Trace) Difference {
	d := Difference{IsInstalled: c.Command != "", HasOtherCommand: c.Command != "" && c.Command != t.Command}
	for _, path := range c.ChangedPaths(t) {
		d.Files = append(d.Files, c.Describe(path, t.Tree[path] == "", c.Tree[path] == ""))
	}
	if c.Tracer == nil || t.Problem != "" {
		return d
	}

	if d.IsInstalled {
		d.Upgrade = upgradeBetween(t.Versions, c.Installation.Versions)
	}
	if d.Upgrade == "" {
		d.Inputs = c.changedInputs(t)
		d.Sources = c.changedSources(ctx, t, d.Files)
		d.Modules = c.Modules()
	}
	return d
}

// DiffersOutsideGit reports whether a difference from a trace lies in something that no tree holds: the command, what
// is installed, a variable, or a file that git ignores.
func (c *Checkout) DiffersOutsideGit(t *trace.Trace, d Difference) bool {
	isIgnored := func(path string) bool { return c.Tree[path] == "" && t.Tree[path] == "" }
	for id := range d.Inputs {
		input := t.Nodes[id]
		isOutside := input.Kind == trace.Variable || input.Kind == trace.Installed
		isIgnoredFile := input.Kind == trace.Content && isIgnored(input.Path)
		// The other inputs, such as the names in a folder, may have changed with the files that git knows.
		if isOutside || isIgnoredFile || len(d.Files) == 0 {
			return true
		}
	}
	isOfIgnoredFile := func(change reach.SourceChange) bool { return isIgnored(change.Path) }
	return d.Upgrade != "" || d.HasOtherCommand || slices.ContainsFunc(d.Sources, isOfIgnoredFile)
}

// Modules returns the names of all the project's files of code.
func (c *Checkout) Modules() map[trace.Symbol]bool {
	modules := map[trace.Symbol]bool{}
	for file := range c.Tree {
		if c.Tracer.IsSource(file) {
			modules[c.Tracer.ModuleOf(file)] = true
		}
	}
	return modules
}

// upgradeBetween names the first package that differs, or returns "".
func upgradeBetween(before, after map[string]string) string {
	names := slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	for _, name := range names {
		switch {
		case before[name] == after[name]:
		case before[name] == "":
			return fmt.Sprintf("%s has been installed", name)
		case after[name] == "":
			return fmt.Sprintf("%s is no longer installed", name)
		default:
			return fmt.Sprintf("%s was %s, and is now %s", name, before[name], after[name])
		}
	}
	return ""
}

func (c *Checkout) changedInputs(t *trace.Trace) map[trace.ID]string {
	changed := map[trace.ID]string{}
	for id := range t.Nodes {
		node := &t.Nodes[id]
		isUnknown := node.Kind.IsSeenByCommand() && c.Command == ""
		if node.Kind.IsInput() && !isUnknown && c.differs(node.Key, node.State) {
			changed[trace.ID(id)] = ""
		}
	}
	return changed
}

func (c *Checkout) differs(input trace.Key, state string) bool {
	if !input.Kind.IsSeenByCommand() && c.Ignores(input.Path) {
		return false
	}
	// What the tests write is no input of theirs, until somebody commits it.
	if state == output {
		return c.Tree[input.Path] != ""
	}
	return c.stateOf(input) != state
}

func (c *Checkout) changedSources(ctx context.Context, t *trace.Trace, files []ChangedFile) []reach.SourceChange {
	var paths []string
	for path, loaded := range t.Sources {
		if c.differs(trace.Key{Kind: trace.Content, Path: path}, loaded.State) {
			paths = append(paths, path)
		}
	}
	for _, file := range files {
		if file.IsSource && !file.Deleted && t.Sources[file.Path] == nil {
			paths = append(paths, file.Path)
		}
	}
	slices.Sort(paths)

	parsed := c.parse(ctx, paths)
	changes := make([]reach.SourceChange, len(paths))
	for i, path := range paths {
		isLoaded := t.Builds || (t.Tree[path] == "" && IsTestFile(path))
		changes[i] = reach.SourceChange{Path: path, Old: t.Sources[path], New: parsed[path], IsLoaded: isLoaded}
	}
	return changes
}

// IsTestFile reports whether a file is named as tests are.
func IsTestFile(path string) bool { return source.KindOf(path, nil) == datasets.Test }
