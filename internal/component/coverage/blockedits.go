package coverage

import (
	"context"
	"regexp"
	"strings"

	"github.com/cisave/cisave/internal/repo/git"
)

// blockStart matches the first line of a top-level block. It is the rule by which git names the function of a hunk.
var blockStart = regexp.MustCompile(`^[A-Za-z_$]`)

// blockEdits returns an edit for each changed run of lines, in a language that is not parsed here.
// It guesses that the function is the top-level block around those lines.
func blockEdits(ctx context.Context, repo *git.Repo, delta git.Delta, oldText string) ([]Edit, error) {
	hunks, err := repo.Hunks(ctx, delta.Old.Blob, delta.New.Blob)
	if err != nil {
		return nil, err
	}
	if len(hunks) == 0 {
		return mayAffectAnyTest(delta.Path), nil
	}

	lines := strings.Split(oldText, "\n")
	var edits []Edit
	for _, hunk := range hunks {
		changed := Span(hunk)
		function := blockAround(lines, changed.first())
		// Python runs the "def" line on import, and so in every test. An edit below it concerns only the body.
		if changed.first() > function.first() && strings.HasPrefix(lines[function.first()-1], "def ") {
			function = Span{function.first() + 1, function.last()}
		}
		edits = append(edits, Edit{File: delta.Path, Function: function, Lines: changed})
	}
	return edits, nil
}

// blockAround returns the lines from the start of a line's block to just before the start of the next block.
// Line 0, which an insertion at the top of a file has, counts as line 1.
func blockAround(lines []string, line int) Span {
	startsBlock := func(number int) bool { return blockStart.MatchString(lines[number-1]) }

	first := max(1, line)
	last := first
	for first > 1 && !startsBlock(first) {
		first--
	}
	for last < len(lines) && !startsBlock(last+1) {
		last++
	}
	return Span{first, last}
}
