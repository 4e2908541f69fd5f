package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// Send empties the outbox as far as that is safe, and returns how many runs it sent, even if it also fails.
// The error is an [UnsentError] for as long as any run that may be this project's is left.
func (s *Store) Send(ctx context.Context) (sent int, err error) {
	flushed, err := s.flush(ctx)
	if err != nil {
		return 0, err
	}
	for _, other := range flushed.elsewhere {
		s.Note(fmt.Sprintf("runs that wait in %s for another project or hub: %d", other.path, len(other.files)))
	}
	if len(flushed.unsent) > 0 {
		return flushed.sent, UnsentError(flushed.unsent)
	}
	if flushed.dropped > 0 {
		return flushed.sent, fmt.Errorf("runs dropped: %d; %s", flushed.dropped, api.OnlyReads)
	}
	return flushed.sent, nil
}

// flushResult is what became of the runs in the outbox.
type flushResult struct {
	sent, dropped int
	unsent        []Unsent
	// elsewhere holds the folders that are known to be for another project or hub.
	elsewhere []folder
}

// flush tries every waiting run. It fails only if the outbox cannot be listed.
func (s *Store) flush(ctx context.Context) (flushResult, error) {
	folders, err := s.outbox.folders()
	if err != nil {
		return flushResult{}, err
	}
	f := flusher{store: s}
	for _, folder := range folders {
		permit := s.permitFor(ctx, folder)
		if permit.elsewhere {
			f.result.elsewhere = append(f.result.elsewhere, folder)
			continue
		}
		for _, file := range folder.files {
			f.sendFile(ctx, file, permit)
		}
	}
	// The traces go last, so that none of them uses up the time of a failure.
	for _, trace := range f.traces {
		s.sendWaitingTrace(ctx, trace)
	}
	return f.result, nil
}

// flusher makes one pass over the outbox.
type flusher struct {
	store  *Store
	result flushResult
	// outage is the first that was met, if any was.
	outage error
	// traces holds those that the hub has asked for.
	traces []waitingTrace
}

// sendFile removes a file if its run has been sent or may never be, and otherwise lists it as unsent.
func (f *flusher) sendFile(ctx context.Context, file waitingFile, permit permit) {
	sealed, run, err := file.read()
	if errors.Is(err, fs.ErrNotExist) {
		return // Another job has sent it.
	}
	if err != nil {
		f.leaveUnsent(file, nil, err)
		return
	}
	sealed, err = permit.allow(sealed, run)
	if err != nil {
		const withRemedy = "%w; send it with the token and address that left it, or, " +
			"if a job of this project that could write left it, move it into a folder named %s"
		f.leaveUnsent(file, &run, fmt.Errorf(withRemedy, err, f.store.outbox.own))
		return
	}

	receipt, err := f.deliver(ctx, sealed)
	switch {
	case err == nil:
		f.result.sent++
	case permit.own && client.MayOnlyRead(err):
		// A token's rights never change, so the job that left this run could not write either.
		f.store.Note(fmt.Sprintf("dropped the waiting run %s, since %s", run.ID, api.OnlyReads))
		f.result.dropped++
	default:
		f.leaveUnsent(file, &run, err)
		return
	}
	_ = os.Remove(file.path) // If the file stays, the run is sent twice, which does no harm.
	if receipt.WantsTrace {
		f.traces = append(f.traces, waitingTrace{runID: sealed.ID, path: traceFile(file.path)})
	} else {
		_ = os.Remove(traceFile(file.path)) // Most runs have none.
	}
}

// deliver makes no further attempt once it has met an outage.
func (f *flusher) deliver(ctx context.Context, sealed history.Sealed) (api.RunReceipt, error) {
	if f.outage != nil {
		return api.RunReceipt{}, f.outage
	}
	receipt, err := f.store.deliver(ctx, sealed)
	if isOutage(err) {
		f.outage = err
	}
	return receipt, err
}

func (f *flusher) leaveUnsent(file waitingFile, run *history.Run, reason error) {
	f.result.unsent = append(f.result.unsent, Unsent{file: file, run: run, reason: reason})
}
