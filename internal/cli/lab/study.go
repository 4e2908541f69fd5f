package lab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/eval/study"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/lab/workers"
)

type studyOptions struct {
	study.Settings
	out              string
	questions, drops []string
	guards           bool
	format           cli.Format
	cluster          workers.Cluster
}

func studyCommand(env cli.Env) *cobra.Command {
	var o studyOptions
	cmd := &cobra.Command{
		Use:   "study DATA --out DIR",
		Short: "Answer the nine research questions of HybridCISave's paper",
		Long: fmt.Sprintf(`Study writes report.html, its figures as SVG, and each question's tables as CSV
and JSON. As in the paper, it cross-validates over projects, without guards.
Models and replays are kept in DIR/cache, so later questions reuse them.

  1  against other techniques      6  the importance of features for builds
  2  whole and partial builds      7  the importance of rules for tests
  3  ablations of features         8  the time to decide
  4  other learners                9  savings net of that, and by language
  5  HybridTestSkip and its rules

Groups for --drop: %v`, study.Groups()),
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = cli.Action(func(ctx context.Context, args []string) error {
		if err := o.settle(); err != nil {
			return err
		}
		findings, err := o.run(ctx, env, cmd, args[0])
		if err != nil {
			return err
		}
		env.Notef("wrote %s", filepath.Join(o.out, "report.html"))
		return cli.Print(env, o.format, findings, printFindings)
	})
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "the folder for the results")
	flags.StringSliceVar(&o.questions, "rq", nil, "the questions to answer, such as 1,4 (default: all)")
	flags.StringArrayVar(&o.drops, "drop", nil, "add an ablation to RQ3, and to RQ2 if it has a rule for tests: features, votes or groups, parted by commas; repeat it for more")
	flags.IntVar(&o.Folds, "folds", defaultFolds, "the number of folds")
	flags.Float64Var(&o.Target, "target", defaultTarget, "the recall that the report opens with")
	flags.Float64Var(&o.OverheadSeconds, "overhead", 1, "the seconds that RQ9 adds to each decision, for starting cisave, reading git and recording")
	flags.BoolVar(&o.guards, "guards", false, "apply the default guards, which the paper lacks")
	noGuards := flags.Bool("no-guards", true, "the default here")
	cmd.PreRun = func(*cobra.Command, []string) { o.guards = o.guards || !*noGuards }
	cmd.MarkFlagsMutuallyExclusive("guards", "no-guards")
	conditionFlags(cmd, &o.Conditions)
	spreadFlags(cmd, &o.cluster)
	cli.FormatFlag(cmd, &o.format)
	cli.Require(cmd, "out")
	return cmd
}

// settle checks the options, and turns them into settings.
func (o *studyOptions) settle() error {
	for _, text := range o.questions {
		number, err := strconv.Atoi(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "rq"))
		if err != nil || number < 1 || number > study.Questions {
			return cli.Usagef("--rq has %q; the questions are 1 to %d", text, study.Questions)
		}
		o.Questions = append(o.Questions, number)
	}
	for q := 1; len(o.questions) == 0 && q <= study.Questions; q++ {
		o.Questions = append(o.Questions, q)
	}
	o.Questions = distinct(o.Questions)
	o.Guards = infer.Guards(o.guards)
	for _, list := range o.drops {
		ablation, err := study.ParseAblation(list)
		if err != nil {
			return cli.Usagef("--drop: %w", err)
		}
		if !slices.Contains(o.Questions, 3) && (ablation.Rules == 0 || !slices.Contains(o.Questions, 2)) {
			return cli.Usagef("--drop %s is reported under RQ3, which --rq leaves out", list)
		}
		o.Ablations = append(o.Ablations, ablation)
	}
	if !(o.OverheadSeconds >= 0) || math.IsInf(o.OverheadSeconds, 0) {
		return cli.Usagef("--overhead is %v; it must be a number of seconds, from 0", o.OverheadSeconds)
	}
	return cmp.Or(checkFolds(o.Folds), checkTeam(o.Team), cli.CheckShare("target", o.Target))
}

func (o studyOptions) run(ctx context.Context, env cli.Env, cmd *cobra.Command, data string) (*study.Findings, error) {
	projects, err := loadFor(env, data, o.cluster)
	if err != nil {
		return nil, err
	}
	from, err := newJobData(data, projects, o.cluster)
	if err != nil {
		return nil, err
	}
	// The fingerprint would not do, since mining again can change facts without changing it.
	digest, err := cache.Digest(store.Dataset(data).Files(projects)...)
	if err != nil {
		return nil, err
	}
	kept, err := cache.ForInputs(filepath.Join(o.out, "cache"), fmt.Sprint(digest, o.Folds, o.Conditions))
	if err != nil {
		return nil, err
	}
	job := &studyJob{Data: from, Settings: o.Settings, Kept: kept}
	s, err := job.open(projects)
	if err != nil {
		return nil, err
	}
	byFold, err := spreadOver(ctx, env, o.cluster, o.out, "folds", job, s.FoldCount())
	if err != nil {
		return nil, err
	}
	selection := ""
	if len(o.Questions) < study.Questions {
		selection = " --rq " + strings.ReplaceAll(strings.Trim(fmt.Sprint(o.Questions), "[]"), " ", ",")
	}
	findings := s.Answer(byFold, report.NewProvenance(commandLine(cmd), selection, o.Seed, from.Fingerprint, cli.Version()))
	return findings, findings.Write(o.out)
}

func printFindings(w io.Writer, findings *study.Findings) {
	if findings.Page.Answer != findings.Answers[0].Finding {
		fmt.Fprintf(w, "%s\n\n", findings.Page.Answer)
	}
	for _, answer := range findings.Answers {
		fmt.Fprintf(w, "%s  %s\n", answer.Short, answer.Finding)
	}
	fmt.Fprintln(w)
	_ = findings.Answers[0].Tables[0].WriteText(w) // It writes to memory.
}
