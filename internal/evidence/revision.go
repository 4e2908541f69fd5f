package evidence

// This file describes a past commit as if a trace had been recorded at its parent. That serves estimates only.

import (
	"bytes"
	"path"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/source"
)

// Revision is what one commit has changed. Its paths are those that the files have in the trace's tree.
type Revision struct {
	// Before and After are as [Checkout.Tree].
	Before, After map[string]string
	// Versions holds the changed files, sorted.
	Versions []Versions
}

// Versions is a file before and after a commit.
type Versions struct {
	Path string
	// Old and New are set for a file of code, unless it is absent.
	Old, New *trace.Source
	// OldContent and NewContent are set for a file that the trace has as the runner's settings.
	OldContent, NewContent []byte
}

// CompareRevision is like [Checkout.Compare] for the two sides of a commit.
// It takes the installation, the variables and the files that git ignores to be as they are in the trace.
func (c *Checkout) CompareRevision(t *trace.Trace, revision Revision) Difference {
	d := Difference{IsInstalled: true}
	versions := map[string]Versions{}
	for _, file := range revision.Versions {
		if c.Ignores(file.Path) {
			continue
		}
		versions[file.Path] = file
		changed := c.Describe(file.Path, revision.Before[file.Path] == "", revision.After[file.Path] == "")
		d.Files = append(d.Files, changed)
		if changed.IsSource {
			isLoaded := t.Builds || (changed.Added && IsTestFile(file.Path))
			change := reach.SourceChange{Path: file.Path, Old: file.Old, New: file.New, IsLoaded: isLoaded}
			d.Sources = append(d.Sources, change)
		}
	}
	if c.Tracer == nil {
		return d
	}

	before := &Checkout{Tree: revision.Before}
	after := &Checkout{Tree: revision.After, Tracer: c.Tracer}
	d.Modules = after.Modules()
	comeOrGone := comeOrGone(before, after, d.Files)
	d.Inputs = map[trace.ID]string{}
	for id := range t.Nodes {
		if c.isRevised(t.Nodes[id].Key, d.Files, versions, comeOrGone) {
			d.Inputs[trace.ID(id)] = ""
		}
	}
	return d
}

// comeOrGone returns, by folder, the names of the files and folders that only one of two trees has.
func comeOrGone(before, after *Checkout, files []ChangedFile) map[string][]string {
	paths := map[string]bool{}
	for _, file := range files {
		if !file.Added && !file.Deleted {
			continue
		}
		for entry := file.Path; entry != "."; entry = path.Dir(entry) {
			if before.isKnownToGit(entry) != after.isKnownToGit(entry) {
				paths[entry] = true
			}
		}
	}
	names := map[string][]string{}
	for entry := range paths {
		names[path.Dir(entry)] = append(names[path.Dir(entry)], path.Base(entry))
	}
	return names
}

func (c *Checkout) isRevised(
	input trace.Key, files []ChangedFile, versions map[string]Versions, comeOrGone map[string][]string,
) bool {
	file, isChanged := versions[input.Path]
	switch input.Kind {
	case trace.Content:
		return isChanged
	case trace.Settings:
		before := c.settingsIn(file.Path, file.OldContent)
		return !bytes.Equal(before, c.settingsIn(file.Path, file.NewContent))
	case trace.Existence:
		return slices.Contains(comeOrGone[path.Dir(input.Path)], path.Base(input.Path))
	case trace.Listing, trace.Lookup:
		return slices.ContainsFunc(comeOrGone[input.Path], input.Covers)
	case trace.Package:
		// Nothing says what a package was built from at a past commit, so this takes the worst.
		return slices.ContainsFunc(files, func(file ChangedFile) bool { return mayChangeBuild(file, input.Path) })
	default:
		return false
	}
}

// settingsIn returns nil for a file that is absent.
func (c *Checkout) settingsIn(file string, content []byte) []byte {
	if content == nil {
		return nil
	}
	return c.Tracer.Settings(file, content)
}

// mayChangeBuild reports whether a file may change which files and modules the package in a folder is built from.
func mayChangeBuild(file ChangedFile, folder string) bool {
	if source.KindOf(file.Path, nil) == datasets.BuildFile {
		return true
	}
	mayBeImported := !file.MayHoldTests || path.Dir(file.Path) == folder
	return file.IsSource && (file.Added || file.Deleted) && mayBeImported
}
