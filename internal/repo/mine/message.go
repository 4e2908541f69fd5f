package mine

import (
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

var (
	skipMarker = regexp.MustCompile(`(?i)\[\s*(ci[ _-]skip|skip[ _-]ci)\s*\]`)
	fullMarker = regexp.MustCompile(`(?i)\[\s*(ci[ _-]full|full[ _-]ci)\s*\]`)
	// notProse matches trailers, addresses and links, which name people, and
	// skip markers in any spelling, which would give away Abdalkareem20's label.
	notProse = regexp.MustCompile(`(?im)^[\w-]+-(by|id):.*$|\S*(@|://)\S*|\b(ci[ _-]*skip|skip[ _-]*ci)\b`)
)

// maxMessageBytes keeps a pasted log from outweighing everything else.
const maxMessageBytes = 1000

// terms returns the words of a commit's message, in lower case and in order. Single letters are left out.
func terms(message string) []string {
	// The first cut is generous, since what is not prose has yet to be removed.
	prose := truncate(message, 2*maxMessageBytes)
	// The regular expression is slow, and most messages have nothing that it could match.
	if strings.ContainsAny(prose, ":@") || strings.Contains(strings.ToLower(prose), "skip") {
		prose = notProse.ReplaceAllString(prose, " ")
	}
	prose = strings.ToLower(truncate(prose, maxMessageBytes))

	words := strings.FieldsFunc(prose, func(c rune) bool { return c < 'a' || c > 'z' })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 2 })
}

func truncate(text string, maxBytes int) string { return text[:min(len(text), maxBytes)] }

// Pseudonym returns the number that stands for an author, whatever the case of the address.
func Pseudonym(email string) int64 {
	// Tools that read integers as doubles hold this many bits exactly.
	const keptBits = 48
	digest := sha256.Sum256([]byte(strings.ToLower(email)))
	return int64(binary.BigEndian.Uint64(digest[:]) >> (64 - keptBits))
}
