package evidence

// This file makes the trace of a run.

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/evidence/watch"
)

// Observation is a command while it is being watched.
type Observation struct {
	checkout *Checkout
	began    time.Time
	// watch is nil if it could not be started, and watchErr says why.
	watch    *watch.Watch
	watchErr error
	seen     watch.Seen
}

// Observe starts to watch the checkout. The caller must call [Observation.Stop] as soon as the command has ended.
func (c *Checkout) Observe() *Observation {
	o := &Observation{checkout: c}
	o.watch, o.watchErr = watch.Start(c.Root, c.treeFolders(), c.GitDir)
	o.began = time.Now()
	return o
}

// Stop ends the watch. ownWork holds the times in which cisave itself has used git, from inside the command.
func (o *Observation) Stop(ownWork []trace.Period) {
	if o.watchErr == nil {
		o.seen, o.watchErr = o.watch.Stop()
	}
	o.seen.ReadGit = slices.DeleteFunc(o.seen.ReadGit, func(moment time.Time) bool {
		return slices.ContainsFunc(ownWork, func(period trace.Period) bool { return period.Holds(moment) })
	})
}

// Pass is what is known of a run that has passed.
type Pass struct {
	At time.Time
	// Recordings are those of the runner's processes.
	Recordings []trace.Recording
	// Earlier, unless nil, is another trace of the suite. It spares parsing the files that have not changed.
	// It may be changed.
	Earlier *trace.Trace
	// LeftOut is nil for a full run. Otherwise it reports whether Earlier still vouches for a case that did not run.
	LeftOut func(file, name string) bool
}

// Finish returns the run's trace. If the tests could not be traced, its Problem says why.
func (o *Observation) Finish(ctx context.Context, pass Pass) *trace.Trace {
	c := o.checkout
	t := &trace.Trace{FullRunAt: pass.At, Watch: o.watched()}
	if pass.LeftOut != nil {
		t = pass.Earlier
		t.Watch = t.Watch.With(o.watched())
	} else if pass.Earlier != nil && c.Tracer == nil {
		// A command with a cache of its own opens a file only while it works out what depends on that.
		t.Watch.Opened = t.Watch.With(pass.Earlier.Watch).Opened
		maps.DeleteFunc(t.Watch.Opened, func(file string, _ bool) bool { return c.Tree[file] == "" })
	}
	t.Tree = c.Tree
	t.Command = c.Command
	if c.Tracer == nil {
		return t
	}

	t.Runner = c.Tracer.Name()
	t.Versions = c.Installation.Versions
	t.Problem = c.whyUntraced(pass.Recordings)
	if t.Problem != "" {
		return &trace.Trace{Runner: t.Runner, Problem: t.Problem, FullRunAt: t.FullRunAt, Tree: t.Tree}
	}
	t.Sources = c.sourcesOf(ctx, pass)
	o.addNodes(t, pass)
	o.addStates(t)
	return t
}

func (o *Observation) watched() trace.Watch {
	if o.watchErr != nil {
		return trace.Watch{Problem: o.watchErr.Error()}
	}
	opened := map[string]bool{}
	for file := range o.seen.Opened {
		opened[file] = true
	}
	maps.Copy(opened, o.seen.Written)
	return trace.Watch{Opened: opened, Listed: o.seen.Listed, ReadGit: len(o.seen.ReadGit) > 0}
}

func (c *Checkout) whyUntraced(recordings []trace.Recording) string {
	if c.Installation.CannotTrace != "" {
		return c.Installation.CannotTrace
	}
	if len(recordings) == 0 {
		return "the runner's plug-in recorded nothing"
	}
	for _, recording := range recordings {
		if recording.Problem != "" {
			return recording.Problem
		}
		if recording.Home != c.Installation.Home {
			return "the tests ran under another interpreter than the one that cisave found for the command"
		}
	}
	return ""
}

// sourcesOf returns the definitions of every file that has been loaded.
func (c *Checkout) sourcesOf(ctx context.Context, pass Pass) map[string]*trace.Source {
	var earlier map[string]*trace.Source
	parser := c.Installation.Versions[trace.TracerVersion]
	if pass.Earlier != nil && pass.Earlier.Versions[trace.TracerVersion] == parser {
		earlier = pass.Earlier.Sources
	}
	var paths []string
	if pass.LeftOut != nil {
		paths = slices.Collect(maps.Keys(earlier))
	}
	for _, recording := range pass.Recordings {
		paths = append(paths, recording.SourcePaths()...)
	}

	sources := map[string]*trace.Source{}
	var changed []string
	for _, file := range paths {
		if known := earlier[file]; known.IsParsed() && known.State == c.contentState(file) {
			sources[file] = known
		} else {
			changed = append(changed, file)
		}
	}
	parsed := c.parse(ctx, changed)
	for _, file := range changed {
		if parsed[file] != nil {
			sources[file] = parsed[file]
		}
	}
	return sources
}

func (o *Observation) addNodes(t *trace.Trace, pass Pass) {
	builder := trace.NewBuilder(t)
	if pass.LeftOut != nil {
		builder.Remove(o.outdated(pass))
	}
	for _, recording := range pass.Recordings {
		builder.AddRecording(recording)
	}

	session := trace.Key{Kind: trace.Session}
	for _, name := range o.checkout.Installation.Variables {
		builder.Use(session, trace.Key{Kind: trace.Variable, Name: name})
	}
	for _, dir := range t.Searched {
		builder.ID(trace.Key{Kind: trace.Search, Path: dir})
	}
	for _, file := range slices.Sorted(maps.Keys(o.checkout.Tree)) {
		if o.checkout.Tracer.IsSettings(file) {
			builder.Use(session, trace.Key{Kind: trace.Settings, Path: file})
		}
	}
	byOthers, byUnknown := o.unaccounted(pass.Recordings)
	// After a change to any file that a build consumes, everything runs anyway.
	if !t.Builds {
		builder.Use(session, byUnknown...)
	}
	outside := trace.Key{Kind: trace.Outside}
	if builder.Has(outside) {
		builder.Use(outside, append(byOthers, trace.WholeEnvironment)...)
	}
}

// outdated returns a function that reports whether a node of the earlier trace no longer counts.
func (o *Observation) outdated(pass Pass) func(trace.Key) bool {
	recorded := map[trace.Key]bool{}
	for _, recording := range pass.Recordings {
		for _, node := range recording.Nodes {
			recorded[node.Key] = true
		}
	}
	return func(key trace.Key) bool {
		if key.Kind == trace.Watched {
			return recorded[trace.Key{Kind: trace.Load, Path: key.Path}]
		}
		if key.Kind != trace.Case && key.Kind != trace.Collection {
			return false
		}
		isDeleted := o.checkout.existenceState(key.Path) == absent
		if key.Kind == trace.Collection {
			return isDeleted
		}
		wasCollected := recorded[trace.Key{Kind: trace.Collection, Path: key.Path}]
		return isDeleted || !pass.LeftOut(key.Path, key.Name) || (wasCollected && !recorded[key])
	}
}

// unaccounted returns the files that the watch saw and that no recording explains. Those that were opened only while
// a test had another process at work are that process's. The others may have been read by native code, for any test.
func (o *Observation) unaccounted(recordings []trace.Recording) (byOthers, byUnknown []trace.Key) {
	accounted := o.accounted(recordings)
	var periods []trace.Period
	for _, recording := range recordings {
		periods = append(periods, recording.Periods...)
	}
	isOutsidePeriods := func(moment time.Time) bool {
		return !slices.ContainsFunc(periods, func(period trace.Period) bool { return period.Holds(moment) })
	}

	for _, file := range slices.Sorted(maps.Keys(o.seen.Opened)) {
		key := trace.Key{Kind: trace.Content, Path: file}
		switch {
		case o.checkout.Tree[file] != "" && o.checkout.Tracer.IsSettings(file):
		case accounted[file] || (o.seen.Written[file] && o.checkout.Tree[file] == ""):
		// The watch counts every link as opened, and sees the file that it leads to as well.
		case !o.checkout.isLink(file) && slices.ContainsFunc(o.seen.Opened[file], isOutsidePeriods):
			byUnknown = append(byUnknown, key)
		default:
			byOthers = append(byOthers, key)
		}
	}
	return byOthers, byUnknown
}

func (o *Observation) accounted(recordings []trace.Recording) map[string]bool {
	c := o.checkout
	accounted := map[string]bool{}
	for _, recording := range recordings {
		for _, file := range recording.Opened {
			accounted[file] = true
		}
		for _, node := range recording.Nodes {
			if slices.Contains([]trace.Kind{trace.Content, trace.Installed, trace.Settings, trace.Load}, node.Kind) {
				accounted[node.Path] = true
			}
		}
	}
	// The watch sees the file that a link leads to.
	for _, file := range slices.Collect(maps.Keys(accounted)) {
		if c.isRegularInTree(file) {
			continue
		}
		if target, err := filepath.EvalSymlinks(c.onDisk(file)); err == nil {
			accounted[c.FromRoot(target)] = true
		}
	}
	return accounted
}

// addStates gives each input the state that it had when the command started.
func (o *Observation) addStates(t *trace.Trace) {
	c := o.checkout
	c.folders = map[string][]fs.DirEntry{}
	for i := range t.Nodes {
		node := &t.Nodes[i]
		if node.Kind == trace.Listing || node.Kind == trace.Lookup || node.Kind == trace.Search {
			o.forgetOutputsIn(node.Path)
		}
		isOfFile := node.Kind == trace.Content || node.Kind == trace.Installed || node.Kind == trace.Existence
		switch {
		case (isOfFile && o.isOutput(node.Path)) || (t.Builds && o.isBuilt(node.Key)):
			node.State = output
		case node.Kind.IsInput():
			node.State = c.stateOf(node.Key)
		}
	}
	for file, source := range t.Sources {
		if o.isOutput(file) || (t.Builds && o.isBuilt(trace.Key{Kind: trace.Content, Path: file})) {
			source.State = output
		}
	}
}

func (o *Observation) forgetOutputsIn(dir string) {
	c := o.checkout
	if _, known := c.folders[dir]; !known {
		isOutput := func(entry fs.DirEntry) bool { return o.isOutput(path.Join(dir, entry.Name())) }
		c.folders[dir] = slices.DeleteFunc(c.entriesOf(dir), isOutput)
	}
}

// isOutput reports whether the command has made or changed a file that git does not know.
func (o *Observation) isOutput(file string) bool {
	if o.checkout.isKnownToGit(file) {
		return false
	}
	info, err := os.Lstat(o.checkout.onDisk(file))
	return o.seen.Written[file] || (err == nil && info.ModTime().After(o.began))
}

// isBuilt reports whether an input may have been left by an earlier build. The next one may start without it.
func (o *Observation) isBuilt(input trace.Key) bool {
	isOfPath := input.Kind == trace.Content || input.Kind == trace.Existence || input.Kind == trace.Listing
	return isOfPath && filepath.IsLocal(input.Path) && !o.checkout.isKnownToGit(input.Path)
}
