package coverage

import (
	"regexp"
	"strconv"
	"strings"
)

// An lcovParser reads LCOV's tracefile format, of which it needs these lines:
//
//	TN:test_name     names the test for what follows, and is optional
//	SF:src/money.c   starts a source file
//	DA:12,3          says that line 12 ran 3 times
//	end_of_record    ends the source file
type lcovParser struct {
	// source is the path in the SF line. It is empty outside a source file.
	source string
}

var (
	// Some tools write a count that has overflowed as a negative number, or a large one with an exponent.
	// A checksum may follow it.
	lcovLineData = regexp.MustCompile(`^DA:(\d{1,9}),(-?[\d.eE+]+)(,.*)?$`)
	// lcovIgnored matches comments, and the lines about functions, branches, conditions, versions and totals.
	lcovIgnored = regexp.MustCompile(`^(#|(FN[A-Z]*|BR[A-Z]+|L[FH]|VER|MC[A-Z]+):)`)
)

// parseLine takes a line without space around it.
func (p *lcovParser) parseLine(line string) record {
	key, value, _ := strings.Cut(line, ":")
	switch {
	case key == "DA" && p.isInsideSource():
		return p.parseLineData(line)
	case key == "TN":
		return record{kind: testHeader, test: value}
	case key == "SF":
		p.source = value
		return record{kind: sourceBoundary}
	case line == "end_of_record":
		p.source = ""
		return record{kind: sourceBoundary}
	case line == "" || lcovIgnored.MatchString(line):
		return record{kind: ignored}
	default:
		return record{kind: invalid}
	}
}

func (p *lcovParser) parseLineData(line string) record {
	match := lcovLineData.FindStringSubmatch(line)
	if match == nil {
		return record{kind: invalid}
	}
	number, _ := strconv.Atoi(match[1]) // The pattern lets only a small number through.
	count := match[2]
	return record{kind: block, path: p.source, lines: Span{number, number}, ran: count != "0"}
}

// isInsideSource reports whether a source file has been started and not ended.
func (p *lcovParser) isInsideSource() bool {
	return p.source != ""
}
