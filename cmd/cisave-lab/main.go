// Command cisave-lab imports build histories, and trains and evaluates cisave's models.
package main

import (
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/lab"
)

func main() { cli.Main(lab.Command) }
