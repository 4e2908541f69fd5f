package ci

import (
	"cmp"
	"context"
	"errors"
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
	flags := cmd.Flags()
	flags.StringVarP(&o.dir, "directory", "C", ".", "work as if started in this folder of the repository")
	flags.StringVar(&o.history, "history", "", "the store's folder or file, or a hub's URL "+
		"(default: $CISAVE_HISTORY, or .cisave in the repository's root)")
}

// given returns the store that the user has named, or "".
func (o placeOptions) given(env cli.Env) string {
	return cmp.Or(o.history, env.Getenv("CISAVE_HISTORY"))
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
	suite, branch  string
	pullRequest    int64
	scheduled      bool
	quiet, verbose bool
}

func (o *jobOptions) addFlags(cmd *cobra.Command) {
	o.placeOptions.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.suite, "suite", "",
		"a name for this job alone (default: made from the job, folder, command and platform)")
	flags.Int64Var(&o.pullRequest, "pull-request", 0,
		"the number of the pull request being built, where CI does not tell it")
	flags.StringVar(&o.branch, "branch", "", "the branch being built, where neither CI nor git tells it")
}

// addScheduledFlag is for the commands that decide.
func (o *jobOptions) addScheduledFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.scheduled, "scheduled", false,
		"a timer has started this run, where CI does not tell that; it tests a reduced branch's tip only once")
}

// addQuietFlag is for the commands that write notes.
func (o *jobOptions) addQuietFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.quiet, "quiet", "q", false,
		"write nothing to stderr but errors, such as a run that is not recorded")
}

func (o jobOptions) check() error {
	if o.pullRequest < 0 {
		return cli.Usagef("--pull-request is %d; it must be a pull request's number", o.pullRequest)
	}
	return nil
}

func (o jobOptions) newJob(env cli.Env) job.Job {
	return job.Job{
		Dir:         o.dir,
		History:     o.given(env),
		Suite:       o.suite,
		Branch:      o.branch,
		PullRequest: o.pullRequest,
		Scheduled:   o.scheduled,
		Variables:   env.Variables,
		Executable:  env.Executable,
		Now:         env.Now,
		Stdin:       env.Stdin,
		Stdout:      env.Stdout,
		Stderr:      env.Stderr,
		Log:         newLog(env, o.verbosity()),
	}
}

func (o jobOptions) verbosity() job.Verbosity {
	switch {
	case o.quiet:
		return job.Quiet
	case o.verbose:
		return job.Verbose
	default:
		return job.Brief
	}
}

// newLog writes a job's messages to stderr. A quiet one keeps only the warnings.
func newLog(env cli.Env, verbosity job.Verbosity) job.Log {
	withName := func(message string) { env.Notef("cisave: %s", cli.ForLog(message)) }
	log := job.Log{Warn: withName}
	if verbosity >= job.Brief {
		log.Note = withName
		log.Advise = withName
	}
	if verbosity == job.Verbose {
		log.Detail = withName
	}
	return log
}

// commandError gives a job's usage error its exit code, and returns any other error as it is.
func commandError(err error) error {
	if errors.As(err, &job.UsageError{}) {
		return cli.Usagef("%w", err)
	}
	return err
}

// ifGiven returns a flag's value if the flag was on the command line, and otherwise nil.
func ifGiven[T any](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}
