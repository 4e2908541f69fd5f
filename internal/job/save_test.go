package job

import (
	"context"
	"slices"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/testenv"
)

// storeWithReceipt gives one receipt for any run.
type storeWithReceipt struct {
	history.Store
	receipt history.Receipt
}

func (s storeWithReceipt) Add(context.Context, history.Record) (history.Receipt, error) {
	return s.receipt, nil
}

func TestAStoresNotesReachTheUser(t *testing.T) {
	const storesNote = "the run went without its tests"
	var notes []string
	job := Job{Log: Log{Note: func(message string) { notes = append(notes, message) }}}
	w := &workspace.Workspace{Store: storeWithReceipt{receipt: history.Receipt{Notes: []string{storesNote}}}}

	skip := history.Record{Run: history.Run{Action: infer.Skip, Status: history.Passed}}
	delivered := testenv.Must(job.save(t.Context(), w, skip))(t)
	if !slices.Equal(notes, []string{storesNote}) || delivered.text != "recorded a skip" {
		t.Errorf("got %q and %q", notes, delivered.text)
	}
}
