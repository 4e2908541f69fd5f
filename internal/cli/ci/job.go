package ci

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/repo/git"
)

// placeOptions say where the checkout and its history are.
type placeOptions struct{ dir, history string }

func (o *placeOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.dir, "directory", "C", ".", "work as if started in this folder of the repository")
	cmd.Flags().StringVar(&o.history, "history", "", "the store's folder or file, or a hub's URL (default: $CISAVE_HISTORY, or .cisave in the repository's root)")
}

// given returns the store that the user has named, or "".
func (o placeOptions) given(env cli.Env) string {
	if o.history != "" {
		return o.history
	}
	return env.Getenv("CISAVE_HISTORY")
}

// store returns the store's place, for commands that need no checkout if it is named.
func (o placeOptions) store(ctx context.Context, env cli.Env) (string, error) {
	if place := o.given(env); place != "" {
		return place, nil
	}
	repo, err := git.Open(ctx, o.dir)
	if err != nil {
		return "", errors.New("this is no git checkout; name the store with --history")
	}
	return filepath.Join(repo.Root(), sqlite.DefaultFolder), nil
}

// jobOptions say which job this is.
type jobOptions struct {
	placeOptions
	suite, branch string
	pullRequest   int64
}

func (o *jobOptions) addFlags(cmd *cobra.Command) {
	o.placeOptions.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.suite, "suite", "", "a name for this job alone (default: made from the job, folder, command and platform)")
	flags.Int64Var(&o.pullRequest, "pull-request", 0, "the number of the pull request being built, where CI does not tell it")
	flags.StringVar(&o.branch, "branch", "", "the branch being built, where neither CI nor git tells it")
}

func (o jobOptions) check() error {
	if o.pullRequest < 0 {
		return cli.Usagef("--pull-request is %d; it must be a pull request's number", o.pullRequest)
	}
	return nil
}

func (o jobOptions) job(env cli.Env, command, outputs []string) job.Job {
	job := job.Job{
		Dir: o.dir, Getenv: env.Getenv, Suite: o.suite, Branch: o.branch, PullRequest: o.pullRequest,
		Command: command, History: o.given(env), Outputs: outputs,
	}
	for _, stream := range []io.Writer{env.Stdout, env.Stderr} {
		if file, isFile := stream.(*os.File); isFile {
			if info, err := file.Stat(); err == nil {
				job.Streams = append(job.Streams, info)
			}
		}
	}
	return job
}

// asUsage returns a usage error if the fault is in the configuration, and otherwise nil.
func asUsage(err error) error {
	if errors.As(err, &job.ConfigError{}) {
		return cli.Usagef("%w", err)
	}
	return nil
}
