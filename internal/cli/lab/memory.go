package lab

import (
	"runtime/debug"

	"github.com/cisave/cisave/internal/cli"
)

// collectSooner is for a command that holds a whole dataset. By default Go lets the heap grow to twice what is in use.
// Half that growth takes a quarter less memory, and twice as many collections.
func collectSooner(env cli.Env) {
	const growthPercent = 50
	if env.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
}
