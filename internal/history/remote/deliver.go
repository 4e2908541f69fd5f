package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// outage is a failure to deliver that is not the run's fault, so that no other run would fare better.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

func isOutage(err error) bool {
	_, found := errors.AsType[outage](err)
	return found
}

// withHalfTheTime keeps a step that hangs from using up the time of the steps after it.
func withHalfTheTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !limited {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}

// deliver uploads a run. If the run is too large for the way to the hub, a smaller form goes in its place.
func (s *Store) deliver(ctx context.Context, sealed history.Sealed) (api.RunReceipt, error) {
	receipt, err := s.deliverWhole(ctx, sealed)
	if !sizeMayExplain(err) {
		return receipt, err
	}
	wholeErr := err
	for _, smaller := range smallerForms(sealed) {
		receipt, err = s.attempt(ctx, smaller)
		if err == nil {
			s.Note(fmt.Sprintf("run %s was sent without its tests, and vouches for none: %v", sealed.ID, wholeErr))
		}
		if !sizeMayExplain(err) {
			break
		}
	}
	return receipt, err
}

// sizeMayExplain reports whether a smaller body might get through where an upload failed.
// Proxies reject a large body with almost any status, or close the connection, or never answer.
func sizeMayExplain(err error) bool {
	if err == nil || isOutage(err) || client.MayOnlyRead(err) {
		return false
	}
	needsNewerHub := client.StatusOf(err) == http.StatusNotImplemented
	return !needsNewerHub && !client.Answered(err, http.StatusTooManyRequests)
}

// deliverWhole uploads a run as it is. Before it gives up, it rules out an outage and a brief fault,
// since a run should not lose its tests for either.
func (s *Store) deliverWhole(ctx context.Context, sealed history.Sealed) (api.RunReceipt, error) {
	receipt, err := s.attempt(ctx, sealed)
	if !sizeMayExplain(err) || client.Answered(err, http.StatusRequestEntityTooLarge) {
		return receipt, err
	}
	if !s.client.IsReachable(ctx) {
		return api.RunReceipt{}, outage{err}
	}
	if !errors.Is(err, client.ErrTooSlow) {
		return s.attempt(ctx, sealed)
	}
	// The run may have arrived though its receipt did not, and a second form of it would count as another build.
	if s.hasArrived(ctx, sealed.ID) {
		return api.RunReceipt{Receipt: api.Receipt{ID: sealed.ID, New: true}, WantsTrace: true}, nil
	}
	return api.RunReceipt{}, err
}

// attempt uploads a run once.
func (s *Store) attempt(ctx context.Context, sealed history.Sealed) (api.RunReceipt, error) {
	ctx, stop := withHalfTheTime(ctx)
	defer stop()
	return s.client.AddRun(ctx, sealed)
}

func (s *Store) hasArrived(ctx context.Context, id string) bool {
	ctx, stop := withHalfTheTime(ctx)
	defer stop()
	found, err := s.client.FindRuns(ctx, []string{id})
	return err == nil && len(found) > 0
}

// smallerForms returns what may be sent in place of a run, from the largest to the smallest.
// None of them names a trace.
func smallerForms(sealed history.Sealed) []history.Sealed {
	// A damaged record must not be sealed again, which would hide the damage.
	if err := sealed.Check(); err != nil {
		return nil
	}
	run, err := sealed.DecodeRun()
	if err != nil {
		return nil
	}
	smaller := []history.Record{{Run: run}}
	if run.Status == history.Failed {
		smaller = append(smaller, bareFailure(run))
	}

	var forms []history.Sealed
	previousID := sealed.ID
	for _, record := range smaller {
		form, err := history.Seal(record)
		if err != nil || form.ID == previousID {
			continue
		}
		// A hub that reads the run's own version must be able to read this too.
		form.Version = sealed.Version
		forms = append(forms, form)
		previousID = form.ID
	}
	return forms
}

// bareFailure keeps of a failed run only that it failed. It closes no other failure, and only a full pass closes it.
func bareFailure(run history.Run) history.Record {
	run.Results = history.Results{}
	run.Plan = nil
	return history.Record{Run: run}
}
