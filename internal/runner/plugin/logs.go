package plugin

import (
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

// LogLine is a line of the log that a plug-in writes if it has no JSON at hand. Tabs separate the fields.
type LogLine struct {
	Kind   string
	Number int
	Text   string
	// Rest holds any further fields.
	Rest []string
}

// ReadLogs returns the lines of the logs in a session's folder, of which each of the runner's processes writes one.
func ReadLogs(session *runner.Session) ([]LogLine, error) {
	folder := os.DirFS(session.TempPath("."))
	names, _ := fs.Glob(folder, "log-*.txt") // The pattern is well formed.
	var lines []LogLine
	for _, name := range names {
		log, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(log)) {
			fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
			if len(fields) >= 3 {
				number, _ := strconv.Atoi(fields[1]) // Most kinds have none.
				lines = append(lines, LogLine{Kind: fields[0], Number: number, Text: fields[2], Rest: fields[3:]})
			}
		}
	}
	return lines, nil
}
