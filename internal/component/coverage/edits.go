package coverage

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runners"
)

// Edit is a change to one function of a provider. Its line numbers are those of the old version.
//
// An edit stands for its whole function, and not only for the changed lines:
// a new case or an early return changes the path of tests that never ran those lines.
type Edit struct {
	File string `json:"file"`
	// Function is the function that holds the change. It is zero if the change may affect any test.
	Function Span `json:"function"`
	// Lines is set only by a client that has guessed the function's bounds. Such an edit calls for all tests.
	Lines Span `json:"lines"`
}

// mayAffectAnyTest returns the edits of a file whose change cannot be confined to functions.
func mayAffectAnyTest(file string) []Edit {
	return []Edit{{File: file}}
}

// EditsFrom returns, for each of some commits of a provider, the edits that lead from it to a revision.
// An empty revision stands for the files on disk. A commit that the repository lacks is absent from the result.
func EditsFrom(ctx context.Context, repo *git.Repo, commits []string, revision string) (map[string][]Edit, error) {
	scratch, err := repo.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()

	var target string
	if revision == "" {
		target, err = treeOnDisk(ctx, repo, scratch)
	} else {
		target, err = repo.ResolveCommit(ctx, revision)
	}
	if err != nil {
		return nil, err
	}
	known, err := repo.Objects(ctx, commits)
	if err != nil {
		return nil, err
	}

	edits := map[string][]Edit{}
	for commit := range known {
		edits[commit], err = editsBetween(ctx, scratch.Repo, commit, target)
		if err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// treeOnDisk stores the files of the work tree in the scratch repository, and returns the ID of their tree.
func treeOnDisk(ctx context.Context, repo *git.Repo, scratch *git.Scratch) (string, error) {
	head, err := repo.Header(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	leaveOutNothing := func(git.Delta) bool { return false }
	tree, _, err := scratch.WorkTree(ctx, head.Snapshot, leaveOutNothing)
	return tree, err
}

// editsBetween returns what differs between two versions of a provider, less what no user can run or read.
// The list is never nil.
func editsBetween(ctx context.Context, repo *git.Repo, from, to string) ([]Edit, error) {
	deltas, err := repo.Diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	// The old commit is enough, since code that begins to read a file is an edit of its own.
	isData, err := usedAsData(ctx, repo, from, deltas)
	if err != nil {
		return nil, err
	}

	edits := []Edit{}
	for _, delta := range deltas {
		if isData[delta.Path] {
			edits = append(edits, mayAffectAnyTest(delta.Path)...)
			continue
		}
		inFile, err := editsOfFile(ctx, repo, delta)
		if err != nil {
			return nil, err
		}
		edits = append(edits, inFile...)
	}
	return edits, nil
}

// These are parts of the modes that git gives to files.
const (
	regularFileMode = 0o100644
	executableBits  = 0o111
)

// editsOfFile returns the edits of a file that the provider does not use as data.
func editsOfFile(ctx context.Context, repo *git.Repo, delta git.Delta) ([]Edit, error) {
	// The mode of a file that is added or deleted is zero on one side.
	isPlainFile := (delta.Old.Mode | delta.New.Mode) == regularFileMode
	isGoTest := strings.HasSuffix(delta.Path, "_test.go")
	if (isDocument(delta.Path) && isPlainFile) || isGoTest {
		return nil, nil
	}

	tracer := tracerFor(delta.Path)
	wasRegularFile := (delta.Old.Mode &^ executableBits) == regularFileMode
	onlyContentChanged := wasRegularFile && delta.Old.Mode == delta.New.Mode
	if !onlyContentChanged || tracer == nil {
		return mayAffectAnyTest(delta.Path), nil
	}

	oldText, newText, err := readBothVersions(ctx, repo, delta)
	if err != nil {
		return nil, err
	}
	process := runner.Process{Root: repo.Root(), Dir: repo.Root(), Variables: os.Environ()}
	parse := func(text []byte) *trace.Source {
		// Without a parser, the change is one to the whole file.
		sources, _ := tracer.Parse(ctx, process, trace.Installation{}, map[string][]byte{delta.Path: text})
		return sources[delta.Path]
	}
	return functionEdits(delta.Path, parse(oldText), parse(newText)), nil
}

// tracerFor returns nil if no runner can read a file's definitions.
func tracerFor(file string) runner.Tracer {
	for _, r := range runners.All() {
		if tracer, isTracer := r.(runner.Tracer); isTracer && tracer.IsSource(file) {
			return tracer
		}
	}
	return nil
}

func readBothVersions(ctx context.Context, repo *git.Repo, delta git.Delta) (oldText, newText []byte, err error) {
	var texts [2][]byte
	err = repo.ReadBlobs(ctx, []string{delta.Old.Blob, delta.New.Blob}, func(i int, content []byte) {
		texts[i] = bytes.Clone(content)
	})
	return texts[0], texts[1], err
}
