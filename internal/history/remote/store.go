// Package remote keeps runs on a hub. Start with [Store].
//
// A hub may be down, and a failure that is lost could later be reported as fine. So a run is first written to
// an outbox on disk (outbox.go), and stays there until the hub has acknowledged it (deliver.go). Later jobs send
// what is waiting (send.go), as far as the job that left it had the right to write (permit.go). A failure that
// cannot be sent still counts in their decisions (unsent.go). A trace follows its run, and is given up
// if it does not get through (traces.go).
package remote

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// Store is the [history.Store] of one project on a hub.
type Store struct {
	// Note receives what the user should know but is no error, such as that a run was sent without its tests.
	// It does nothing until the caller replaces it. Add puts its notes in its receipt instead.
	Note func(message string)

	client *client.Client
	outbox outbox
	cache  cache.User
}

// Open takes an address and settings as [client.New] does. It sends no request.
func Open(address string, getenv func(string) string) (*Store, error) {
	hub, err := client.New(address, getenv)
	if err != nil {
		return nil, err
	}
	userCache := cache.ForUser(getenv("CISAVE_CACHE"))
	return &Store{Note: func(string) {}, client: hub, outbox: newOutbox(hub, getenv), cache: userCache}, nil
}

// Past implements [history.Store]. It first sends the runs that are waiting, and counts the failures among
// those that it cannot send. All of that takes at most the client's timeout.
func (s *Store) Past(ctx context.Context, suite history.Suite, line string) (history.Past, error) {
	ctx, stop := context.WithTimeout(ctx, s.client.Timeout())
	defer stop()
	sending, stopSending := withHalfTheTime(ctx)
	defer stopSending()
	flushed, err := s.flush(sending)
	if err != nil {
		return history.Past{}, err
	}

	// An unsent run may belong anywhere among the others, so it takes them all.
	checkpoints := s.cache
	if len(flushed.unsent) > 0 {
		checkpoints = cache.User{}
	}
	name := fmt.Sprint("past ", s.client.Hub(), " ", s.client.Project(), " ", suite.ID)
	return history.FoldFromCheckpoint(checkpoints, name, func(known history.Extent) (history.Unfolded, error) {
		answer, err := s.client.PastRuns(ctx, suite.ID, line, known)
		if err != nil {
			return history.Unfolded{}, err
		}
		briefs, err := withUnsentFailures(answer.Runs, flushed.unsent, suite)
		if err != nil {
			return history.Unfolded{}, err
		}
		later, err := history.DecodeBriefs(briefs)
		later.Resumed = answer.Resumed && known != history.Extent{}
		return later, err
	})
}

// Suites implements [history.Store].
func (s *Store) Suites(ctx context.Context) ([]history.Suite, error) {
	answer, err := client.Get[api.Suites](ctx, s.client, "/suites")
	return answer.Suites, err
}

// Details implements [history.Store].
func (s *Store) Details(ctx context.Context, ids ...string) ([]history.Details, error) {
	runs, err := s.client.FindRuns(ctx, ids)
	if err != nil {
		return nil, err
	}
	details := make([]history.Details, len(runs))
	for i, sealed := range runs {
		if err := sealed.Check(); err != nil {
			return nil, err
		}
		details[i], err = sealed.DecodeDetails()
		if err != nil {
			return nil, err
		}
	}
	return details, nil
}

// Prepare implements [history.Store]. A hub leaves nothing in the checkout, so it does nothing.
func (*Store) Prepare(context.Context) {}

// Add implements [history.Store]. It keeps the record on disk until the hub has acknowledged it.
func (s *Store) Add(ctx context.Context, record history.Record) (history.Receipt, error) {
	notes := record.TraceNotes()
	collecting := *s
	collecting.Note = func(message string) { notes = append(notes, message) }
	receipt, err := collecting.add(ctx, record)
	receipt.Notes = notes
	return receipt, err
}

func (s *Store) add(ctx context.Context, record history.Record) (history.Receipt, error) {
	if !s.client.HasToken() {
		return history.Receipt{Delivery: history.Dropped, Cause: errNoToken}, nil
	}
	sealed, err := s.sealWithinLimits(record)
	if err != nil {
		return history.Receipt{}, err
	}
	file, keepErr := s.outbox.keep(sealed)

	sending, stop := context.WithTimeout(ctx, s.client.Timeout())
	defer stop()
	receipt, err := s.deliver(sending, sealed)
	switch {
	case err == nil:
		_ = os.Remove(file)     // If the file stays, the run is sent twice, which does no harm.
		_, _ = s.flush(sending) // If this fails, the earlier runs go on waiting.
		if receipt.WantsTrace && hasUsableTrace(sealed) {
			s.sendTrace(ctx, sealed.ID, record.Trace)
		}
		return history.Receipt{Delivery: history.Added}, nil
	case client.MayOnlyRead(err):
		_ = os.Remove(file) // If the file stays, the next attempt drops it.
		return history.Receipt{Delivery: history.Dropped, Cause: err}, nil
	case keepErr != nil:
		return history.Receipt{}, errors.Join(err, keepErr)
	default:
		if hasUsableTrace(sealed) {
			s.queueTrace(file, record.Trace)
		}
		return history.Receipt{Delivery: history.Queued, Cause: err}, nil
	}
}

var errNoToken = errors.New(api.TokenVariable + " is not set")

// sealWithinLimits leaves out details that no hub would take, so that they do not fill the outbox.
func (s *Store) sealWithinLimits(record history.Record) (history.Sealed, error) {
	sealed, err := history.Seal(record)
	if err != nil || fitsAHub(sealed) {
		return sealed, err
	}
	s.Note("this run has more tests than a hub takes, so it goes without them and vouches for none")
	return history.Seal(history.Record{Run: record.Run})
}

func fitsAHub(sealed history.Sealed) bool {
	// The rest of a request is left for the run itself, and for what base 64 adds.
	if len(sealed.Details) > api.MaxJSONBytes/2 {
		return false
	}
	_, err := sealed.Open()
	return err == nil
}

// Upload adds records without the outbox, and returns how many were new, even if it also fails.
// A run that the hub refuses does not hold up the rest. The traces that the hub asks for come from readTrace.
func (s *Store) Upload(
	ctx context.Context, records []history.Sealed, readTrace history.TraceReader,
) (added int, err error) {
	var refusals []error
	for _, sealed := range records {
		receipt, err := s.deliver(ctx, sealed)
		switch {
		case isOutage(err) || client.MayOnlyRead(err):
			return added, err
		case err != nil:
			refusals = append(refusals, fmt.Errorf("run %.32s: %w", sealed.ID, err))
		case receipt.New:
			added++
		}
		if receipt.WantsTrace {
			s.uploadTrace(ctx, sealed, readTrace)
		}
	}
	if len(refusals) > 0 {
		return added, fmt.Errorf("runs not added: %d; the first is %w", len(refusals), refusals[0])
	}
	return added, nil
}

// Download hands all of the project's records to receive, a few at a time. The receiver checks them.
func (s *Store) Download(ctx context.Context, receive func([]history.Sealed) error) error {
	lastID := ""
	for {
		page, err := s.client.RunsAfter(ctx, lastID)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := receive(page); err != nil {
			return err
		}
		lastID = page[len(page)-1].ID
	}
}
