package lab

// This file has the demo's last part, in which real tests run.

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/ci"
	"github.com/cisave/cisave/internal/lab/synthetic"
)

// toolVariable matches the variables without which git and go do not work.
var toolVariable = regexp.MustCompile(`^(?i:PATH|HOME|TMPDIR|XDG_CACHE_HOME|GO(CACHE|PATH|ROOT|TOOLCHAIN)|` +
	`SystemRoot|LocalAppData|Te?mp)=`)

// catchFault runs a small Go module's tests in full, seeds a fault, and runs only the tests that it reaches.
func (d demo) catchFault(ctx context.Context) error {
	if program, _ := exec.LookPath("go"); program == "" {
		fmt.Fprintln(d.env.Stdout, "\nThe last part runs real tests, and is left out, since go is not on the PATH.")
		return nil
	}
	shop := d.path("go-shop")
	if err := synthetic.WriteGoShop(ctx, shop); err != nil {
		return err
	}
	command := []string{"run", "-C", shop, "--", "go", "test", "-count=1", "./..."}

	fmt.Fprint(d.env.Stdout, "\nNow real tests run, in a small Go module. A full run on main records what each uses.")
	if err := d.run(ctx, ci.Command, command...); err != nil {
		return err
	}
	fmt.Fprint(d.env.Stdout, "\nOn a branch, a seeded fault makes the function Tax round down.")
	if err := synthetic.BreakGoShop(ctx, shop); err != nil {
		return err
	}
	if err := d.expect(ctx, cli.ExitFailed, ci.Command, command...); err != nil {
		return err
	}
	fmt.Fprintln(d.env.Stdout, "Only the tests that use Tax ran, and they caught the fault.")
	return nil
}
