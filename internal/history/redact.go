package history

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// maxNameBytes is where the name of a test is cut off.
const maxNameBytes = 1000

var emailAddress = regexp.MustCompile(`[\pL\pN._%+-]+@[\pL\pN-]+(\.[\pL\pN-]+)*\.\pL{2,}`)

// WithoutAddresses replaces each e-mail address in a text with a short digest of it, so that names stay distinct.
func WithoutAddresses(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return emailAddress.ReplaceAllStringFunc(text, func(address string) string {
		return "<address " + shortDigest(address) + ">"
	})
}

// TidyNames replaces the e-mail addresses in tests' names, and shortens long names. It changes the slices in place.
func (d *Details) TidyNames() {
	for i := range d.Tests {
		d.Tests[i].ID = tidyName(d.Tests[i].ID)
	}
	for i, name := range d.BuildFailures {
		d.BuildFailures[i] = tidyName(name)
	}
}

func tidyName(name string) string {
	name = WithoutAddresses(name)
	if len(name) <= maxNameBytes {
		return name
	}
	start := strings.ToValidUTF8(name[:maxNameBytes], "")
	return start + "…" + shortDigest(name)
}

func shortDigest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }
