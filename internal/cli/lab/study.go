package lab

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/eval/study"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
)

const studyHelp = `Study writes report.html, its figures as SVG, and each question's tables as CSV
and JSON. As in the paper, it cross-validates over projects, without guards.
Models and replays are kept in DIR/cache, so later questions reuse them.

  1  against other techniques      6  the importance of features for builds
  2  whole and partial builds      7  the importance of rules for tests
  3  ablations of features         8  the time to decide
  4  other learners                9  savings net of that, and by language
  5  HybridTestSkip and its rules

Groups for --drop: %v`

// studyRun is the command `study`.
type studyRun struct {
	experimentCommand
	// options is set by the flags directly, except for its questions, its ablations and its guards.
	options   study.Options
	questions []string
	drops     []string
	guards    bool
	noGuards  bool
}

func studyCommand(env cli.Env) *cobra.Command {
	c := &studyRun{}
	c.env = env
	c.cmd = &cobra.Command{
		Use:   "study DATA --out DIR",
		Short: "Answer the nine research questions of HybridCISave's paper",
		Long:  fmt.Sprintf(studyHelp, study.Groups()),
		Args:  cobra.ExactArgs(1),
		RunE:  cli.Action(c.run),
	}

	flags := c.cmd.Flags()
	flags.StringSliceVar(&c.questions, "rq", nil, "the questions to answer, such as 1,4 (default: all)")
	flags.StringArrayVar(&c.drops, "drop", nil,
		"add an ablation to RQ3, and to RQ2 if it has a rule for tests: features, votes or groups, parted by commas; "+
			"repeat it for more")
	flags.IntVar(&c.options.Folds, "folds", defaultFolds, "the number of folds")
	flags.Float64Var(&c.options.Target, "target", defaultTarget, "the recall that the report opens with")
	flags.Float64Var(&c.options.OverheadSeconds, "overhead", 1,
		"the seconds that RQ9 adds to each decision, for starting cisave, reading git and recording")
	flags.BoolVar(&c.guards, "guards", false, "apply the default guards, which the paper lacks")
	flags.BoolVar(&c.noGuards, "no-guards", true, "the default here")
	c.cmd.MarkFlagsMutuallyExclusive("guards", "no-guards")
	c.addFlags(&c.options.Conditions)
	return c.cmd
}

func (c *studyRun) run(ctx context.Context, args []string) error {
	options, err := c.parse()
	if err != nil {
		return err
	}
	workspace, err := c.openWorkspace(args[0], datasets.Filter{})
	if err != nil {
		return err
	}
	findings, err := workspace.Study(ctx, options)
	if err != nil {
		return err
	}

	c.noteReport()
	return cli.Print(c.env, c.format, findings, printFindings)
}

func printFindings(w io.Writer, findings *study.Findings) {
	_ = findings.WriteText(w) // cli.Print gives it a buffer in memory.
}

// parse returns what the flags ask for, or a usage error.
func (c *studyRun) parse() (study.Options, error) {
	questions, err := parseQuestions(c.questions)
	if err != nil {
		return study.Options{}, err
	}
	ablations, err := parseAblations(c.drops, questions)
	if err != nil {
		return study.Options{}, err
	}
	options := c.options
	options.Questions = questions
	options.Ablations = ablations
	options.Guards = infer.Guards(c.guards || !c.noGuards)
	return options, checkStudyNumbers(options)
}

func checkStudyNumbers(options study.Options) error {
	if !isFiniteFromZero(options.OverheadSeconds) {
		return cli.Usagef("--overhead is %v; it must be a number of seconds, from 0", options.OverheadSeconds)
	}
	if err := checkFolds(options.Folds); err != nil {
		return err
	}
	if err := checkTeam(options.Team); err != nil {
		return err
	}
	return cli.CheckShare("target", options.Target)
}

// parseQuestions reads texts such as "4" and "RQ4", and returns their numbers in rising order, each once.
// Without any text, it returns all the questions.
func parseQuestions(texts []string) ([]int, error) {
	var questions []int
	if len(texts) == 0 {
		for question := 1; question <= study.QuestionCount; question++ {
			questions = append(questions, question)
		}
		return questions, nil
	}

	for _, text := range texts {
		digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "rq")
		question, err := strconv.Atoi(digits)
		if err != nil || question < 1 || question > study.QuestionCount {
			return nil, cli.Usagef("--rq has %q; the questions are 1 to %d", text, study.QuestionCount)
		}
		questions = append(questions, question)
	}
	slices.Sort(questions)
	return slices.Compact(questions), nil
}

// parseAblations reads each --drop, and refuses one that none of the questions would report.
func parseAblations(lists []string, questions []int) ([]study.Ablation, error) {
	var ablations []study.Ablation
	for _, list := range lists {
		ablation, err := study.ParseAblation(list)
		if err != nil {
			return nil, cli.Usagef("--drop: %w", err)
		}
		isInRQ2 := ablation.Rules != 0 && slices.Contains(questions, 2)
		if !isInRQ2 && !slices.Contains(questions, 3) {
			return nil, cli.Usagef("--drop %s is reported under RQ3, which --rq leaves out", list)
		}
		ablations = append(ablations, ablation)
	}
	return ablations, nil
}
