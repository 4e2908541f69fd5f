package job

import (
	"strings"

	"github.com/cisave/cisave/internal/runner/runners"
)

// NarrowableCommands names the commands that [Run] can narrow, for messages and help texts.
// The conjunction, such as "and", stands before the last one.
func NarrowableCommands(conjunction string) string {
	var commands []string
	for _, r := range runners.All() {
		commands = append(commands, r.Command())
	}
	last := len(commands) - 1
	return strings.Join(commands[:last], ", ") + " " + conjunction + " " + commands[last]
}
