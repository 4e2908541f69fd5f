package insight

// This file names what keeps a suite from saving more.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/job"
	"github.com/cisave/cisave/internal/job/workspace"
)

// Obstacle is something that makes tests run, with what the user can do about it.
type Obstacle struct {
	Kind    ObstacleKind `json:"kind"`
	Problem string       `json:"problem"`
	// Examples holds the files or tests that matter most.
	Examples []string `json:"examples"`
	Remedy   string   `json:"remedy"`
}

// ObstacleKind names a kind of obstacle for programs.
type ObstacleKind string

// The kinds, in the order in which they are listed.
const (
	Unwatched     ObstacleKind = "unwatched"
	CostlyFiles   ObstacleKind = "costly-files"
	SlowTests     ObstacleKind = "slow-tests"
	UnprovenTests ObstacleKind = "tests-without-evidence"
	OutsideTests  ObstacleKind = "tests-that-start-processes"
	SharedFiles   ObstacleKind = "files-of-every-test"
)

const (
	// maxExamples limits the examples of one obstacle.
	maxExamples = 5
	// leastShare is the part of a full run's time below which an obstacle is not worth naming.
	leastShare = 0.02
)

// Obstacles returns those that [Try] would name, for a pass that was recorded earlier.
// The workspace must stand in for the pass's suite.
func Obstacles(ctx context.Context, j job.Job, w *workspace.Workspace, pass *Pass) ([]Obstacle, error) {
	checkout, err := j.CheckoutFor(ctx, w, pass.Trace)
	if err != nil {
		return nil, err
	}
	// The trace knows nothing of later commits, but this clone may lack the one that was tested.
	tip, err := w.Repo.ResolveCommit(ctx, pass.commit)
	if err != nil {
		tip = "HEAD"
	}
	e, err := estimate(ctx, w, checkout, pass, span{tip: tip, commits: DefaultCommits})
	if err != nil {
		return nil, err
	}
	return e.Obstacles, nil
}

// ledger sums up the bills of all commits.
type ledger struct {
	prices            prices
	commits, narrowed int
	files             map[string]*fileAccount
	// runs counts the narrowed runs of each case.
	runs map[trace.Key]int
}

// fileAccount is what the changes to one file have cost.
type fileAccount struct {
	commits int
	seconds float64
	// origins holds the seconds by what is said of the change.
	origins map[string]float64
}

func newLedger(p prices) *ledger {
	return &ledger{prices: p, files: map[string]*fileAccount{}, runs: map[trace.Key]int{}}
}

func (l *ledger) add(b bill) {
	l.commits++
	if b.action == infer.Partial {
		l.narrowed++
		for _, test := range b.ran {
			l.runs[test]++
		}
	}
	counted := map[string]bool{}
	for _, origin := range b.byOrigin() {
		file := origin.why.Path
		if file == "" {
			continue
		}
		if l.files[file] == nil {
			l.files[file] = &fileAccount{origins: map[string]float64{}}
		}
		account := l.files[file]
		account.seconds += origin.seconds
		account.origins[origin.why.Text] += origin.seconds
		if !counted[file] {
			account.commits++
			counted[file] = true
		}
	}
}

// obstacles never returns nil.
func (r *replay) obstacles(past *ledger) []Obstacle {
	unproven := r.casesAfter(nil, func(test reach.Case) bool { return !test.HasEvidence })
	outside := r.outsideCases()
	all := r.casesAfter(nil, func(reach.Case) bool { return true })
	found := []*Obstacle{
		WatchFailure(r.trace),
		past.costlyFiles(r.trace.Runner != ""),
		past.slowTests(all, slices.Concat(unproven, outside)),
		r.prices.ofTests(unproven, Obstacle{
			Kind:    UnprovenTests,
			Problem: "tests that were not seen to pass, such as skipped ones, run after any change to code",
			Remedy:  "deselect them in the command, or move them to a file of their own",
		}),
		r.prices.ofTests(outside, Obstacle{
			Kind:    OutsideTests,
			Problem: "tests that start a process or talk to a server run after any change to code",
			Remedy:  "call the code in the test's own process where you can",
		}),
		sharedFiles(r.trace),
	}
	obstacles := []Obstacle{}
	for _, obstacle := range found {
		if obstacle != nil {
			obstacles = append(obstacles, *obstacle)
		}
	}
	return obstacles
}

// WatchFailure returns nil if the command was watched.
func WatchFailure(t *trace.Trace) *Obstacle {
	if t.Watch.Problem == "" {
		return nil
	}
	return &Obstacle{
		Kind:     Unwatched,
		Problem:  "the command could not be watched, so a change to any file may matter: " + t.Watch.Problem,
		Examples: []string{},
		Remedy:   "until that is mended, list the files that it never reads under ignore in .cisave.toml",
	}
}

func (l *ledger) costlyFiles(isTraced bool) *Obstacle {
	shares := map[string]float64{}
	for file, account := range l.files {
		shares[file] = account.seconds / l.prices.whole() / float64(l.commits)
	}
	maps.DeleteFunc(shares, func(_ string, share float64) bool { return share < leastShare })
	if len(shares) == 0 {
		return nil
	}
	obstacle := &Obstacle{
		Kind:    CostlyFiles,
		Problem: "changes to these files cost most, as a share of the time without cisave",
		Remedy: "keep code that changes often out of what most tests use, " +
			"and list files that no test needs under ignore in .cisave.toml",
	}
	if !isTraced {
		obstacle.Remedy = "if the command needs none of them, declare its inputs, or ignore them, in .cisave.toml"
	}
	for _, file := range largest(shares) {
		account := l.files[file]
		const text = "%s: %.0f%%, in %s; most of all, %s"
		dearest := largest(account.origins)[0]
		example := fmt.Sprintf(text, file, 100*shares[file], job.Count(account.commits, "commit"), dearest)
		obstacle.Examples = append(obstacle.Examples, example)
	}
	return obstacle
}

// timedCase is a case, with its time and that of collecting its file.
type timedCase struct {
	key                  trace.Key
	seconds, fileSeconds float64
}

// casesAfter returns the cases that match once some inputs have changed.
func (r *replay) casesAfter(inputs map[trace.ID]string, matches func(reach.Case) bool) []timedCase {
	var cases []timedCase
	for _, file := range r.judge.Of(evidence.Difference{IsInstalled: true, Inputs: inputs}).Files {
		for _, test := range file.Cases {
			if matches(test) {
				key := trace.Key{Path: file.Path, Name: test.Name}
				cases = append(cases, timedCase{key, test.Seconds, file.Seconds})
			}
		}
	}
	return cases
}

// outsideCases returns those that depend on another process or a server, by themselves or through a fixture.
func (r *replay) outsideCases() []timedCase {
	outside := slices.IndexFunc(r.trace.Nodes, func(node trace.Node) bool { return node.Kind == trace.Outside })
	if outside < 0 {
		return nil
	}
	const cause = "another process"
	return r.casesAfter(map[trace.ID]string{trace.ID(outside): cause}, func(test reach.Case) bool {
		return test.HasEvidence && test.Runs != nil && test.Runs.Origin().Text == cause
	})
}

// slowTests leaves out the cases that another obstacle explains.
func (l *ledger) slowTests(all, explained []timedCase) *Obstacle {
	const fewestRuns = 3
	const nearlyAlways = 0.75
	isExplained := map[trace.Key]bool{}
	for _, test := range explained {
		isExplained[test.key] = true
	}
	often := max(fewestRuns, nearlyAlways*float64(l.narrowed))
	frequent := slices.DeleteFunc(all, func(test timedCase) bool {
		return isExplained[test.key] || float64(l.runs[test.key]) < often
	})
	return l.prices.ofTests(frequent, Obstacle{
		Kind:    SlowTests,
		Problem: "some tests are in nearly every narrowed run",
		Remedy:  "make them quicker, or split them so that each uses less of the project",
	})
}

// ofTests completes an obstacle that is about some tests. It returns nil if they take little time.
func (p prices) ofTests(cases []timedCase, obstacle Obstacle) *Obstacle {
	seconds := map[string]float64{}
	collection := map[string]float64{}
	total := 0.0
	for _, test := range cases {
		seconds[testName(test.key.Path, withoutParameters(test.key.Name))] += test.seconds
		total += test.seconds
		collection[test.key.Path] = test.fileSeconds
	}
	for _, file := range slices.Sorted(maps.Keys(collection)) {
		total += collection[file]
	}
	share := total * p.overhead / p.whole()
	if share < leastShare {
		return nil
	}
	const text = "%s: %d of %d, with %.0f%% of a full run's time"
	obstacle.Problem = fmt.Sprintf(text, obstacle.Problem, len(cases), p.caseCount, 100*share)
	for _, name := range largest(seconds) {
		obstacle.Examples = append(obstacle.Examples, fmt.Sprintf("%s: %.2f s", name, seconds[name]))
	}
	return &obstacle
}

// testName takes an empty name for a file that skipped itself.
func testName(file, name string) string { return strings.TrimSuffix(file+"::"+name, "::") }

// sharedFiles names what the runner's own process has read or run, apart from its settings.
func sharedFiles(t *trace.Trace) *Obstacle {
	session := slices.IndexFunc(t.Nodes, func(node trace.Node) bool { return node.Kind == trace.Session })
	if session < 0 {
		return nil
	}
	var examples []string
	for id := range t.Nodes[session].Uses.All() {
		node := &t.Nodes[id]
		isRead := node.Kind == trace.Content && t.Tree[node.Path] != ""
		if isRead || node.Kind == trace.Outside {
			examples = append(examples, cmp.Or(node.Path, node.String()))
		}
	}
	if len(examples) == 0 {
		return nil
	}
	slices.Sort(examples)
	const problem = "every test depends on %s, used outside any test or by native code"
	return &Obstacle{
		Kind:     SharedFiles,
		Problem:  fmt.Sprintf(problem, job.Count(len(examples), "input")),
		Examples: examples[:min(len(examples), maxExamples)],
		Remedy:   "use each in the fixture that needs it, or list it under ignore in .cisave.toml if no test does",
	}
}

// largest returns the first few keys, by falling value and then by name.
func largest(values map[string]float64) []string {
	keys := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b))
	})
	return keys[:min(len(keys), maxExamples)]
}
