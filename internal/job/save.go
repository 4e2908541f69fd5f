package job

import (
	"context"
	"fmt"
	"strings"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/workspace"
)

// delivery says what became of a run that was given to a store.
type delivery struct {
	text string
	// isUsual means that the store has the run.
	isUsual bool
}

// save stores a run.
func (j Job) save(ctx context.Context, w *workspace.Workspace, record history.Record) (delivery, error) {
	receipt, err := w.Store.Add(ctx, record)
	for _, note := range receipt.Notes {
		j.Log.notef("%s", note)
	}
	return delivery{text: describeDelivery(receipt, record.Run), isUsual: receipt.Delivery == history.Added}, err
}

// describeDelivery also says if the run is of less use than the user would think.
func describeDelivery(receipt history.Receipt, run history.Run) string {
	var remarks []string
	switch receipt.Delivery {
	case history.Queued:
		return fmt.Sprintf("this run is kept, and will be sent later: %v", receipt.Cause)
	case history.Dropped:
		return fmt.Sprintf("this job may not write to the hub, so its run is not recorded: %v", receipt.Cause)
	case history.Duplicate:
		remarks = append(remarks, "this run was recorded already")
	default:
		remarks = append(remarks, describeRecorded(run))
	}

	results := run.Results
	isWholePass := run.Action == infer.Run && run.Status == history.Passed && run.Shard.IsWhole()
	if isWholePass && results.Tests == 0 {
		remarks = append(remarks, "it reported no test, so none can be left out on its word")
	}
	if results.Located < results.Tests {
		remarks = append(remarks, fmt.Sprintf("found the files of %d of %d tests", results.Located, results.Tests))
	}
	return strings.Join(remarks, "; ")
}

func describeRecorded(run history.Run) string {
	const fullPass = "recorded a full run that passed"
	switch {
	case run.Status == history.Cancelled:
		return "recorded a cancelled run, which proves nothing"
	case run.Action == infer.Skip:
		return "recorded a skip"
	case run.Action == infer.Partial:
		return fmt.Sprintf("recorded a partial run that %s", run.Status)
	case run.Status != history.Passed:
		return fmt.Sprintf("recorded a full run that %s", run.Status)
	case run.Tree == "":
		return fmt.Sprintf(fullPass+"; it is no base, since %q changed while it ran", run.Uncommitted)
	case run.Uncommitted != "":
		return fmt.Sprintf(fullPass+"; it is no base for its commit, since %q was not committed", run.Uncommitted)
	default:
		return fullPass
	}
}
