package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// Format is the value of --format.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	GitHub Format = "github"
)

// FormatFlag defines --format, which takes Text (the default), JSON and any further formats given.
func FormatFlag(cmd *cobra.Command, format *Format, more ...Format) {
	*format = Text
	allowed := append([]Format{Text, JSON}, more...)
	Choice(cmd, format, "format", "what to print", allowed...)
}

// Print writes a result to stdout: as JSON if that is the format, and otherwise through printText.
// It writes once, so printText need not check for errors.
func Print[T any](env Env, format Format, result T, printText func(io.Writer, T)) error {
	var out strings.Builder
	if format == JSON {
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(result); err != nil {
			return err
		}
	} else {
		printText(&out, result)
	}
	_, err := io.WriteString(env.Stdout, out.String())
	return err
}

// Notef writes a line for people to stderr.
func (e Env) Notef(format string, args ...any) { fmt.Fprintf(e.Stderr, format+"\n", args...) }

// ForLog makes others' text safe to print. It can then neither drive a terminal, nor pass for a command to the CI
// service, which reads its logs. Such a command starts a line, or holds "##".
func ForLog(text string) string {
	oneLine := strings.Map(spaceForControl, text)
	return strings.ReplaceAll(oneLine, "##", `#\x23`)
}

func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
