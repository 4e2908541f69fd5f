package mine

import (
	"slices"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/graph"
	"github.com/cisave/cisave/internal/repo/source"
)

// describe gathers a commit's facts, all but its line counts and what the import graph says.
func (m *miner) describe(index commitIndex) *datasets.Commit {
	logged := m.log.commits[index]
	// Where a shallow clone ends, a commit seems to have no parents, and to add every file.
	isAtShallowEnd := m.repo.Shallow && len(logged.Parents) == 0
	commit := &datasets.Commit{
		ID:         logged.ID,
		Tree:       logged.Tree,
		Parents:    logged.Parents,
		Time:       time.Unix(logged.Time, 0).UTC(),
		Author:     m.log.authors[index],
		Terms:      terms(logged.Message),
		MarkedSkip: skipMarker.MatchString(logged.Message),
		Incomplete: m.lacksBlobOf(index) || isAtShallowEnd,
	}

	broughtIn := m.log.broughtIn(index)
	commit.Commits = len(broughtIn)
	commit.MarkedFull = slices.ContainsFunc(broughtIn, func(brought commitIndex) bool {
		return AsksForFullRun(m.log.commits[brought].Message)
	})
	if m.withAncestry {
		commit.Ancestry = m.log.ancestry(index)
	}

	for _, delta := range m.log.deltas[index] {
		commit.Files = append(commit.Files, m.describeFile(delta))
	}
	slices.SortFunc(commit.Files, datasets.CompareFiles)
	return commit
}

// describeLinks adds what the graph says of a commit. The graph must be at its tree.
func (m *miner) describeLinks(commit *datasets.Commit, changes []graph.Changed) {
	commit.Size = m.graph.Size()
	commit.Reach = m.graph.Reach(changes)
	if len(commit.Reach) == 0 {
		return
	}
	usedByTests := m.graph.UsedByTests(changes)
	for _, file := range commit.Files {
		file.UsedByTest = usedByTests[file.Path]
	}
}

// describeFile fills in what the two versions of a file tell by themselves.
func (m *miner) describeFile(delta git.Delta) *datasets.FileChange {
	before := m.blobs.factsOf(delta.Path, delta.Old)
	after := m.blobs.factsOf(delta.Path, delta.New)
	latest := after
	if !delta.New.Exists() {
		latest = before
	}

	file := &datasets.FileChange{
		Path: delta.Path,
		Old:  delta.Old,
		New:  delta.New,
		Kind: kindOf(delta, latest),
		Edit: datasets.Content,
	}
	if delta.Old.Mode == delta.New.Mode {
		file.Edit = source.EditBetween(before, after)
	}
	if before != nil {
		file.CodeLinesBefore = before.CodeLines
	}
	return file
}

// kindOf never calls a submodule or a link harmless, since either can stand for a whole folder of code.
func kindOf(delta git.Delta, facts *source.Facts) datasets.FileKind {
	if delta.Old.Mode == git.SubmoduleMode || delta.New.Mode == git.SubmoduleMode {
		return datasets.BuildFile
	}
	kind := source.KindOf(delta.Path, facts)
	isLink := delta.Old.Mode == git.SymlinkMode || delta.New.Mode == git.SymlinkMode
	if isLink && kind.Harmless() {
		return datasets.Other
	}
	return kind
}

// resolveTests finds the file behind each name in the graph's present tree. A name without one maps to nil.
func (m *miner) resolveTests(names []string) map[string]*datasets.TestFile {
	if len(names) == 0 {
		return nil
	}
	resolver := m.graph.Resolver()
	resolved := make(map[string]*datasets.TestFile, len(names))
	for _, name := range names {
		resolved[name] = resolver.Resolve(name)
	}
	return resolved
}

func setLineCounts(commit *datasets.Commit, counts map[string]git.LineCount) {
	for _, file := range commit.Files {
		count := counts[file.Path]
		file.Added = count.Added
		file.Deleted = count.Deleted
	}
}

// AsksForFullRun reports whether a commit's message says [ci full].
func AsksForFullRun(message string) bool { return fullMarker.MatchString(message) }
