// Command cisave decides, once for each build, whether CI needs to run it.
package main

import (
	"os"
	"runtime/debug"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
)

func main() {
	// A decision keeps nearly all that it allocates, so collecting early only takes time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	// Only a huge report takes more. Collecting often is then better than running out of memory after the tests have passed.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(300 << 20)
	}
	cli.Main(ci.Command)
}
