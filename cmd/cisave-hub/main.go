// Command cisave-hub lets teams share build history, test results and built environments.
package main

import (
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/hubcli"
)

func main() { cli.Main(hubcli.Command) }
