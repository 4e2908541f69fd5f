package history

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	address    = regexp.MustCompile(`[\pL\pN._%+-]+@[\pL\pN-]+(\.[\pL\pN-]+)*\.\pL{2,}`)
	secretName = regexp.MustCompile(`(?i)token|secret|passw|key|credential|auth|url|dsn`)
)

// WithoutAddresses keeps a short digest of each, so that names stay distinct.
func WithoutAddresses(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return address.ReplaceAllStringFunc(text, func(found string) string { return "<address " + shortDigest(found) + ">" })
}

// Redact cleans tests' names, into which runners write their parameters.
func (d *Details) Redact(variables []string) {
	const shortest, longestName = 8, 1000
	var replacements []string
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortest && secretName.MatchString(name) {
			replacements = append(replacements, value, "<secret>")
		}
	}
	secrets := strings.NewReplacer(replacements...)
	clean := func(name string) string {
		name = WithoutAddresses(secrets.Replace(name))
		if len(name) > longestName {
			return strings.ToValidUTF8(name[:longestName], "") + "…" + shortDigest(name)
		}
		return name
	}
	d.Tests, d.BuildFailures = slices.Clone(d.Tests), slices.Clone(d.BuildFailures)
	for i, test := range d.Tests {
		d.Tests[i].ID = clean(test.ID)
	}
	for i, name := range d.BuildFailures {
		d.BuildFailures[i] = clean(name)
	}
}

func shortDigest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }
