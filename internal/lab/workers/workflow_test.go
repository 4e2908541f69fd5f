package workers

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/testenv"
)

const thisBuild = "this-build"

// runWorkflow runs the workflow once in Temporal's test environment, which needs no server.
func runWorkflow(assigned assignment, taskActivity func(context.Context, assignment) error) error {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.RegisterWorkflowWithOptions(jobWorkflow, workflow.RegisterOptions{Name: workflowName})
	env.RegisterActivityWithOptions(taskActivity, activity.RegisterOptions{Name: activityName})
	env.SetTestTimeout(heartbeatTimeout)
	env.ExecuteWorkflow(workflowName, assigned)
	return env.GetWorkflowError()
}

func newTaskRunner() *taskRunner {
	return &taskRunner{program: thisBuild, notef: func(string, ...any) {}}
}

// assign writes a job to a new folder, and returns the assignment of its first three tasks.
func assign(t *testing.T, job *multiplyJob) assignment {
	t.Helper()
	folder := cache.Dir(t.TempDir())
	testenv.Check(t, writeJob(folder, job))
	return assignment{Folder: folder, Program: thisBuild, To: 3}
}

func TestAWorkerStoresTheResultsOfOneJobAfterAnother(t *testing.T) {
	runner := newTaskRunner()
	for _, factor := range []int{10, 7} {
		assigned := assign(t, &multiplyJob{Factor: factor})
		testenv.Check(t, runWorkflow(assigned, runner.taskActivity))

		results := testenv.Must(readResults[int](assigned.Folder, 3))(t)
		if !slices.Equal(results, []int{0, factor, 2 * factor}) || countResults(assigned.Folder) != 3 {
			t.Errorf("the factor %d gives %v, counted as %d", factor, results, countResults(assigned.Folder))
		}
	}
}

func TestATaskIsNotDoneAgainIfItsResultIsStored(t *testing.T) {
	assigned := assign(t, &multiplyJob{Factor: 10, Failing: []int{1}})
	testenv.Check(t, assigned.Folder.Put(resultName(1), 99))
	testenv.Check(t, runWorkflow(assigned, newTaskRunner().taskActivity))

	results := testenv.Must(readResults[int](assigned.Folder, 3))(t)
	if !slices.Equal(results, []int{0, 99, 20}) {
		t.Errorf("got %v", results)
	}
}

func TestFailuresOnAWorkerAreExplained(t *testing.T) {
	// Each case has a single task, so that none is still writing to the folder when the test ends.
	otherBuild := assign(t, &multiplyJob{})
	otherBuild.Program = "other-build"
	cases := map[string]assignment{
		"on a worker: task 0 is broken": assign(t, &multiplyJob{Failing: []int{0}}),
		"on a worker: it runs another build of cisave-lab (this-build, not other-build)": otherBuild,
		"on a worker: it cannot read": {Folder: cache.Dir(t.TempDir()), Program: thisBuild},
	}
	for want, assigned := range cases {
		err := explainFailure(runWorkflow(assigned.withTasks(0, 1), newTaskRunner().taskActivity))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestAMissingResultNamesItsTask(t *testing.T) {
	folder := cache.Dir(t.TempDir())
	testenv.Check(t, folder.Put(resultName(0), 1))
	_, err := readResults[int](folder, 2)
	if err == nil || !strings.Contains(err.Error(), "a worker finished task 1, but its result is not in") {
		t.Errorf("got the error %v", err)
	}
}

func TestALongJobContinuesInANewRun(t *testing.T) {
	assigned := assignment{Folder: "folder", Program: thisBuild, From: 5, To: 5 + tasksPerRun + 2}
	err := runWorkflow(assigned, func(context.Context, assignment) error { return nil })
	next, continues := errors.AsType[*workflow.ContinueAsNewError](err)
	if !continues {
		t.Fatalf("the workflow ends with %v", err)
	}

	var rest assignment
	testenv.Check(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &rest))
	if rest != assigned.withTasks(assigned.To-2, assigned.To) {
		t.Errorf("the next run gets %+v", rest)
	}
}
