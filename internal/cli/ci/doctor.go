package ci

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/job/doctor"
)

type doctorOptions struct {
	job    jobOptions
	format cli.Format
}

// diagnosis is what doctor prints.
type diagnosis struct {
	Findings []doctor.Finding `json:"findings"`
}

func doctorCommand(env cli.Env) *cobra.Command {
	var o doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor [-- COMMAND...]",
		Short: "Say what keeps this set-up from saving time",
		Long:  "Doctor looks at the checkout, the CI job and the recorded runs. It exits with 0 whatever it finds.",
		RunE:  cli.Action(func(ctx context.Context, command []string) error { return o.diagnose(ctx, env, command) }),
	}
	o.job.addFlags(cmd)
	cmd.Flags().SetInterspersed(false)
	cli.FormatFlag(cmd, &o.format)
	return cmd
}

// diagnose prints its findings even if a flag is wrong.
func (o doctorOptions) diagnose(ctx context.Context, env cli.Env, command []string) error {
	findings := doctor.Diagnose(ctx, o.job.newJob(env), command)
	err := cli.Print(env, o.format, diagnosis{Findings: findings}, printDiagnosis)
	return errors.Join(o.job.check(), err)
}

func printDiagnosis(out io.Writer, d diagnosis) {
	if len(d.Findings) == 0 {
		fmt.Fprintln(out, "nothing keeps this set-up from saving time")
	}
	for _, finding := range d.Findings {
		printProblem(out, finding.Problem, finding.Examples, finding.Remedy)
	}
}
