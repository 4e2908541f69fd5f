package workers

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func init() {
	Register(&multiplyJob{})
}

// multiplyJob multiplies each task's number by a factor.
type multiplyJob struct {
	Factor int
	// Failing lists the tasks that fail.
	Failing []int

	calls atomic.Int64
}

func (j *multiplyJob) Task(_ context.Context, number int) (int, error) {
	j.calls.Add(1)
	if slices.Contains(j.Failing, number) {
		return 0, fmt.Errorf("task %d is broken", number)
	}
	return j.Factor * number, nil
}

func setThreads(t *testing.T, threads int) {
	original := runtime.GOMAXPROCS(threads)
	t.Cleanup(func() { runtime.GOMAXPROCS(original) })
}

func TestResultsComeInOrder(t *testing.T) {
	var done atomic.Int64
	place := Place{TaskDone: func() { done.Add(1) }}
	results := testenv.Must(Run(t.Context(), place, &multiplyJob{Factor: 10}, 5))(t)
	if !slices.Equal(results, []int{0, 10, 20, 30, 40}) || done.Load() != 5 {
		t.Errorf("got %v, and %d reports of progress", results, done.Load())
	}
}

func TestNoTaskStartsAfterAFailure(t *testing.T) {
	setThreads(t, 1)
	job := &multiplyJob{Failing: []int{2}}
	_, err := Run(t.Context(), Place{TaskDone: func() {}}, job, 100)
	if err == nil || err.Error() != "task 2 is broken" || job.calls.Load() != 3 {
		t.Errorf("got the error %v after %d tasks", err, job.calls.Load())
	}
}

// reversedJob has two tasks that both fail. Task 1 ends first.
type reversedJob struct {
	firstStarted, secondEnded chan struct{}
}

func (j reversedJob) Task(_ context.Context, number int) (int, error) {
	if number == 0 {
		close(j.firstStarted)
		<-j.secondEnded
	} else {
		<-j.firstStarted
		close(j.secondEnded)
	}
	return 0, fmt.Errorf("task %d is broken", number)
}

func TestTheLowestNumberedFailureIsReported(t *testing.T) {
	setThreads(t, 2)
	job := reversedJob{firstStarted: make(chan struct{}), secondEnded: make(chan struct{})}
	_, err := Run(t.Context(), Place{TaskDone: func() {}}, job, 2)
	if err == nil || err.Error() != "task 0 is broken" {
		t.Errorf("got the error %v", err)
	}
}
