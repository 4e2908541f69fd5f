// Command cisave decides, once for each build, whether CI needs to run it.
package main

import (
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
)

func main() { cli.Main(ci.Command) }
