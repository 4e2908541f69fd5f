package mine

import (
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"strings"
)

var (
	skipMarker = regexp.MustCompile(`(?i)\[\s*(ci[ _-]skip|skip[ _-]ci)\s*\]`)
	fullMarker = regexp.MustCompile(`(?i)\[\s*(ci[ _-]full|full[ _-]ci)\s*\]`)
	// notProse matches trailers, addresses and links, which name people, and
	// skip markers in any spelling, which would give away Abdalkareem20's label.
	notProse = regexp.MustCompile(`(?im)^[\w-]+-(by|id):.*$|\S*(@|://)\S*|\b(ci[ _-]*skip|skip[ _-]*ci)\b`)
	term     = regexp.MustCompile(`[a-z]{2,}`)
)

// maxMessageBytes keeps a pasted log from outweighing everything else.
const maxMessageBytes = 1000

func terms(message string) []string {
	prose := notProse.ReplaceAllString(message[:min(len(message), 2*maxMessageBytes)], " ")
	return term.FindAllString(strings.ToLower(prose[:min(len(prose), maxMessageBytes)]), -1)
}

// Pseudonym stands for an author. It keeps 48 bits, which tools that read integers as doubles hold exactly.
func Pseudonym(email string) int64 {
	digest := sha256.Sum256([]byte(strings.ToLower(email)))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 16)
}
