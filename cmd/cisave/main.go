// Command cisave runs only the builds and tests that a change needs. Pipelines call it once for each job.
package main

import (
	"os"
	"runtime/debug"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
)

const (
	// gcPercent is high because a decision keeps nearly all that it allocates, so collecting early only takes time.
	gcPercent = 400
	// memoryLimit is reached only by a huge report. Collecting often is then better than running out of memory after
	// the tests have passed.
	memoryLimit = 300 << 20
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	cli.Main(ci.Command)
}
