package coverage

import (
	"bytes"
	"context"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/git"
	"github.com/cisave/cisave/internal/repo/source"
)

// Edits returns what differs between two commits of a provider, less what no user can run or read.
// Each is widened to its function: a new case or early return changes the way of tests that never ran that line.
func Edits(ctx context.Context, repo *git.Repo, from, to string) ([]Edit, error) {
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
		own := anything
		if !isData[delta.Path] {
			own, err = editsOfFile(ctx, repo, delta)
		}
		if err != nil {
			return nil, err
		}
		for _, edit := range own {
			edit.File = delta.Path
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

const (
	regularFile = 0o100644
	executable  = 0o111
)

var anything = []Edit{{}}

// editsOfFile takes a file that the provider does not use as data.
func editsOfFile(ctx context.Context, repo *git.Repo, delta git.Delta) ([]Edit, error) {
	// The mode of a file that is added or deleted is zero on one side.
	isDocument := looksHarmless(delta.Path) && delta.Old.Mode|delta.New.Mode == regularFile
	if isDocument || isGoTest(delta.Path) {
		return nil, nil
	}
	language := source.LanguageOf(delta.Path)
	if delta.Old.Mode != delta.New.Mode || delta.Old.Mode&^executable != regularFile || language == source.NotCode {
		return anything, nil
	}
	var texts [2][]byte
	blobs := []string{delta.Old.Blob, delta.New.Blob}
	err := repo.ReadBlobs(ctx, blobs, func(i int, content []byte) { texts[i] = bytes.Clone(content) })
	if err != nil {
		return nil, err
	}
	// Only in Go is it known which comments matter. Elsewhere any tool may obey one, so comments count as code.
	if language != source.Go {
		return editsByBlock(ctx, repo, delta, string(texts[0]))
	}
	scanner, _ := source.ScannerFor(delta.Path)
	edit := source.EditBetween(scanner.Scan(texts[0]), scanner.Scan(texts[1]))
	if edit == datasets.Comments || edit == datasets.Formatting {
		return nil, nil
	}
	return goEdits(texts[0], texts[1]), nil
}

func isGoTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

func editsByBlock(ctx context.Context, repo *git.Repo, delta git.Delta, oldText string) ([]Edit, error) {
	hunks, err := repo.Hunks(ctx, delta.Old.Blob, delta.New.Blob)
	if len(hunks) == 0 {
		return anything, err
	}
	lines := strings.Split(oldText, "\n")
	var edits []Edit
	for _, hunk := range hunks {
		block := blockAround(lines, hunk[0])
		// Python runs a function's first line on import, and so in every test.
		if hunk[0] > block[0] && strings.HasPrefix(lines[block[0]-1], "def ") {
			block[0]++
		}
		edits = append(edits, Edit{Function: block, Lines: hunk})
	}
	return edits, nil
}

// blockAround takes a block to start, as git does, at a line that starts with a letter.
func blockAround(lines []string, line int) Span {
	starts := func(line int) bool {
		text := lines[line-1]
		return text != "" && (text[0] == '_' || text[0] == '$' || (text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z'))
	}
	span := Span{max(1, line), max(1, line)}
	for span[0] > 1 && !starts(span[0]) {
		span[0]--
	}
	for span[1] < len(lines) && !starts(span[1]+1) {
		span[1]++
	}
	return span
}
