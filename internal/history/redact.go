package history

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var address = regexp.MustCompile(`[\pL\pN._%+-]+@[\pL\pN-]+(\.[\pL\pN-]+)*\.\pL{2,}`)

// WithoutAddresses keeps a short digest of each, so that names stay distinct.
func WithoutAddresses(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return address.ReplaceAllStringFunc(text, func(found string) string { return "<address " + shortDigest(found) + ">" })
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
	const longestName = 1000
	name = WithoutAddresses(name)
	if len(name) > longestName {
		return strings.ToValidUTF8(name[:longestName], "") + "…" + shortDigest(name)
	}
	return name
}

func shortDigest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }
