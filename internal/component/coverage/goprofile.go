package coverage

import (
	"strings"

	"golang.org/x/tools/cover"
)

// maxLineNumber is far beyond any real file. A larger number means that the profile is damaged.
const maxLineNumber = 999_999_999

// A goProfileParser reads what "go test -coverprofile" writes: a header, and then a line for each block.
//
//	mode: set
//	example.com/money/money.go:12.34,15.2 3 1
//
// The mode makes no difference here, since any count above zero means that the block ran.
type goProfileParser struct {
	// parsed holds the blocks by their text. The profiles of different tests have most of their lines in common.
	parsed map[string]record
}

// parseLine takes a line without space around it.
func (p goProfileParser) parseLine(line string) record {
	key, _, _ := strings.Cut(line, ":")
	if key == "mode" {
		return record{kind: testHeader}
	}

	r, known := p.parsed[line]
	if !known {
		r = parseGoBlock(line)
		p.parsed[line] = r
	}
	return r
}

// parseGoBlock hands one block to package cover, as a profile of its own. Given a whole file, that package would
// refuse the repeated headers of concatenated profiles, and its errors would not give the number of the line.
func parseGoBlock(line string) record {
	profiles, err := cover.ParseProfilesFromReader(strings.NewReader("mode: set\n" + line))
	if err != nil || len(profiles) != 1 {
		return record{kind: invalid}
	}
	b := profiles[0].Blocks[0]
	if max(b.StartLine, b.EndLine) > maxLineNumber {
		return record{kind: invalid}
	}
	return record{kind: block, path: profiles[0].FileName, lines: Span{b.StartLine, b.EndLine}, ran: b.Count > 0}
}
