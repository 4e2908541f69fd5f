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

func terms(message string) []string {
	prose := message[:min(len(message), 2*maxMessageBytes)]
	if strings.ContainsAny(prose, ":@") || strings.Contains(strings.ToLower(prose), "skip") {
		prose = notProse.ReplaceAllString(prose, " ")
	}
	words := strings.FieldsFunc(strings.ToLower(prose[:min(len(prose), maxMessageBytes)]), func(c rune) bool { return c < 'a' || c > 'z' })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 2 })
}

// Pseudonym stands for an author. It keeps 48 bits, which tools that read integers as doubles hold exactly.
func Pseudonym(email string) int64 {
	digest := sha256.Sum256([]byte(strings.ToLower(email)))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 16)
}
