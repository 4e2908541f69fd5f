package clitest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli"
)

// Transcript collects what a series of commands prints, with stdout and stderr apart.
type Transcript struct {
	t              testing.TB
	stdout, stderr strings.Builder
	masks          []mask
}

// mask replaces text that differs from run to run.
type mask struct {
	pattern     *regexp.Regexp
	replacement string
}

// NewTranscript returns an empty transcript. When the test ends, [Golden] compares it with the files of the names
// NAME.stdout and NAME.stderr.
func NewTranscript(t testing.TB, name string) *Transcript {
	s := &Transcript{t: t}
	t.Cleanup(func() {
		if t.Failed() || t.Skipped() {
			return
		}
		Golden(t, name+".stdout", s.masked(s.stdout.String()))
		Golden(t, name+".stderr", s.masked(s.stderr.String()))
	})
	return s
}

// MaskPattern replaces every match of a regular expression. Masks apply in the order in which they were added.
func (s *Transcript) MaskPattern(pattern, replacement string) {
	s.masks = append(s.masks, mask{pattern: regexp.MustCompile(pattern), replacement: replacement})
}

// MaskText replaces every occurrence of a text.
func (s *Transcript) MaskText(text, replacement string) {
	s.MaskPattern(regexp.QuoteMeta(text), replacement)
}

func (s *Transcript) masked(text string) string {
	for _, m := range s.masks {
		text = m.pattern.ReplaceAllString(text, m.replacement)
	}
	return text
}

// Run runs a command, and adds its output and its exit code.
func (s *Transcript) Run(runner Runner, args ...string) Result {
	result := runner.Run(s.t, args...)
	heading := "$ " + runner.Program(cli.Env{}).Name() + " " + strings.Join(args, " ")
	fmt.Fprintf(&s.stdout, "%s\n%s[exit %d]\n\n", heading, result.Stdout, result.Code)
	if result.Stderr != "" {
		fmt.Fprintf(&s.stderr, "%s\n%s\n", heading, result.Stderr)
	}
	return result
}

// AddFile adds the content of a file that a command has written, as if it had gone to stdout.
func (s *Transcript) AddFile(name, content string) {
	fmt.Fprintf(&s.stdout, "$ cat %s\n%s\n", name, content)
}
