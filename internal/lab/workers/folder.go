package workers

import (
	"context"
	"fmt"
	"strconv"

	"github.com/cisave/cisave/internal/cache"
)

// A job's folder holds the job under the name jobName, and each result under its task's number.
const jobName = "job"

// sharingAdvice ends the messages about a folder that the command and a worker do not both see.
const sharingAdvice = "share that folder with every worker, under the same path"

func resultName(number int) string { return strconv.Itoa(number) }

// storedJob is a [Job] as a worker sees it, without the type of its results.
type storedJob interface {
	// storeResult does a task and writes its result to the folder, unless an earlier attempt has done so.
	storeResult(ctx context.Context, folder cache.Dir, number int) error
}

// typedJob makes a [Job] a storedJob.
type typedJob[Result any] struct {
	Job Job[Result]
}

func (j typedJob[Result]) storeResult(ctx context.Context, folder cache.Dir, number int) error {
	_, err := cache.LoadOrCompute(folder, resultName(number), func() (Result, error) {
		return j.Job.Task(ctx, number)
	})
	return err
}

// jobFile wraps the job, because encoding/gob records the concrete type only of a value inside an interface.
type jobFile struct {
	Job storedJob
}

func writeJob[Result any](folder cache.Dir, job Job[Result]) error {
	return folder.Put(jobName, jobFile{Job: typedJob[Result]{Job: job}})
}

// readJob runs on a worker. The user sees its error after the words "on a worker:".
func readJob(folder cache.Dir) (storedJob, error) {
	file, found := cache.Load[jobFile](folder, jobName)
	if !found {
		return nil, fmt.Errorf("it cannot read %s; %s", folder, sharingAdvice)
	}
	return file.Job, nil
}

// countResults returns the number of tasks that have finished.
func countResults(folder cache.Dir) int {
	return folder.Count() - 1 // One of the values is the job.
}

func readResults[Result any](folder cache.Dir, count int) ([]Result, error) {
	results := make([]Result, count)
	for number := range results {
		result, found := cache.Load[Result](folder, resultName(number))
		if !found {
			const format = "a worker finished task %d, but its result is not in %s; %s"
			return nil, fmt.Errorf(format, number, folder, sharingAdvice)
		}
		results[number] = result
	}
	return results, nil
}
