package nodejs

// This file leads the places in compiled code back to the file that it came from.

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// mapping says where one place in compiled code came from. As in V8, its offset counts UTF-16 code units.
type mapping struct {
	offset int
	origin trace.Position
	// isUnsure means that the offset may be wrong. A runner may have put code of its own before the first line.
	isUnsure bool
}

var (
	inlineMap = regexp.MustCompile(`^//# sourceMappingURL=data:application/json;[^,]*base64,([\w+/=]+)`)
	// Tools do not agree on whether these end a line.
	oddLineEnd = regexp.MustCompile("\r[^\n]|\u2028|\u2029")
)

// longestLine is that of a file which is traced by functions. Finding them in minified code would take too long.
const longestLine = 10_000

// mappingsOf returns, in order, the mappings of some code that was compiled from a file's content.
// It returns nil if they are not known.
func mappingsOf(code, content string) []mapping {
	content = strings.TrimPrefix(content, "\ufeff")
	if oddLineEnd.MatchString(content) || oddLineEnd.MatchString(code) {
		return nil
	}
	for line := range strings.Lines(content) {
		if len(line) > longestLine && !strings.HasPrefix(line, "//#") {
			return nil
		}
	}
	if start := strings.Index(code, content); start >= 0 {
		return unchangedMappings(unitsIn(code[:start]), content)
	}

	match := inlineMap.FindStringSubmatch(code[max(strings.LastIndex(code, "//# sourceMappingURL="), 0):])
	if match == nil {
		return nil
	}
	var sourceMap struct {
		Sources, SourcesContent []string
		Mappings                string
	}
	text, err := base64.StdEncoding.DecodeString(match[1])
	if err != nil || json.Unmarshal(text, &sourceMap) != nil || len(sourceMap.Sources) != 1 {
		return nil
	}
	// The map of a built file may lead on to that file's own source.
	if len(sourceMap.SourcesContent) != 1 || strings.TrimPrefix(sourceMap.SourcesContent[0], "\ufeff") != content {
		return nil
	}
	return decodeMappings(sourceMap.Mappings, code)
}

func unitsIn(text string) int {
	units := 0
	for _, character := range text {
		units += utf16.RuneLen(character)
	}
	return units
}

// unchangedMappings maps the start of each word and each sign, for content that stands in the code at an offset.
func unchangedMappings(offset int, content string) []mapping {
	mappings := []mapping{}
	position := trace.Position{Line: 1}
	isInWord := false
	for _, character := range content {
		isLetter := unicode.IsLetter(character)
		if !unicode.IsSpace(character) && (!isLetter || !isInWord) {
			mappings = append(mappings, mapping{offset: offset, origin: position})
		}
		isInWord = isLetter
		offset += utf16.RuneLen(character)
		position.Column += utf16.RuneLen(character)
		if character == '\n' {
			position = trace.Position{Line: position.Line + 1}
		}
	}
	return mappings
}

// decodeMappings reads the field of that name in a source map, as ECMA-426 defines it.
func decodeMappings(encoded, code string) []mapping {
	// Each number of a segment is the difference from the same number in the segment before.
	const column, originLine, originColumn = 0, 2, 3
	mappings := []mapping{}
	origin := trace.Position{Line: 1}
	lineStart := 0
	var numbers []int
	for group := range strings.SplitSeq(encoded, ";") {
		offset := lineStart
		for segment := range strings.SplitSeq(group, ",") {
			numbers = appendNumbers(numbers[:0], segment)
			if len(numbers) > column {
				offset += numbers[column]
			}
			if len(numbers) > originColumn {
				origin.Line += numbers[originLine]
				origin.Column += numbers[originColumn]
				mappings = append(mappings, mapping{offset: offset, origin: origin, isUnsure: lineStart == 0})
			}
		}
		var line string
		line, code, _ = strings.Cut(code, "\n")
		lineStart += unitsIn(line) + 1
	}
	slices.SortStableFunc(mappings, func(a, b mapping) int { return cmp.Compare(a.offset, b.offset) })
	return mappings
}

// appendNumbers reads Base64 VLQ. A digit has five bits and a flag that more follow. A number's last bit is its sign.
func appendNumbers(numbers []int, segment string) []int {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	const bits, continues = 5, 1 << 5
	value, shift := 0, 0
	for _, character := range []byte(segment) {
		digit := strings.IndexByte(digits, character)
		value |= (digit &^ continues) << shift
		shift += bits
		if digit&continues != 0 {
			continue
		}
		number := value >> 1
		if value&1 != 0 {
			number = -number
		}
		numbers = append(numbers, number)
		value, shift = 0, 0
	}
	return numbers
}
