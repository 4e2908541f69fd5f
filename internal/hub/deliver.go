package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/history"
)

// outage is a failure to deliver that is not the run's fault, so that no other run would fare better.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

func isOutage(err error) bool {
	_, found := errors.AsType[outage](err)
	return found
}

// mayOnlyRead reports that the hub itself has refused a write because of the token's rights.
func mayOnlyRead(err error) bool {
	refusal, _ := errors.AsType[Refusal](err)
	return refusal.Status == http.StatusForbidden && refusal.Message == OnlyReads
}

// answered reports whether the hub, or something on the way to it, answered with a status.
func answered(err error, status int) bool {
	return StatusOf(err) == status || foreignStatusOf(err) == status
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
func (h *History) deliver(ctx context.Context, sealed history.Sealed) (isNew bool, err error) {
	isNew, err = h.uploadWhole(ctx, sealed)
	if !sizeMayExplain(err) {
		return isNew, err
	}
	wholeErr := err
	for _, smaller := range smallerForms(sealed) {
		isNew, err = h.upload(ctx, smaller)
		if err == nil {
			h.Note(fmt.Sprintf("run %s was sent without its tests, and vouches for none: %v", sealed.ID, wholeErr))
		}
		if !sizeMayExplain(err) {
			break
		}
	}
	return isNew, err
}

// sizeMayExplain reports whether a smaller body might get through where an upload failed.
// Proxies reject a large body with almost any status, or close the connection, or never answer.
func sizeMayExplain(err error) bool {
	if err == nil || isOutage(err) || mayOnlyRead(err) {
		return false
	}
	needsNewerHub := StatusOf(err) == http.StatusNotImplemented
	return !needsNewerHub && !answered(err, http.StatusTooManyRequests)
}

// uploadWhole rules out an outage and a passing fault, for neither of which a run should lose its tests.
func (h *History) uploadWhole(ctx context.Context, sealed history.Sealed) (isNew bool, err error) {
	isNew, err = h.upload(ctx, sealed)
	if !sizeMayExplain(err) || answered(err, http.StatusRequestEntityTooLarge) {
		return isNew, err
	}
	if !h.isReachable(ctx) {
		return false, outage{err}
	}
	if !errors.Is(err, errTooSlow) {
		return h.upload(ctx, sealed)
	}
	// The run may have arrived though its receipt did not, and a second form of it would count as another build.
	lookup, stop := withHalfTheTime(ctx)
	defer stop()
	found, _ := h.Runs(lookup, []string{sealed.ID})
	if len(found) > 0 {
		return true, nil
	}
	return false, err
}

// isReachable asks for the runs after the last possible ID, which is a small request with a small answer.
func (h *History) isReachable(ctx context.Context) bool {
	page, err := Get[Page](ctx, h.Client, "/runs?after="+strings.Repeat("f", 32))
	return err == nil && page.Runs != nil
}

func (h *History) upload(ctx context.Context, sealed history.Sealed) (isNew bool, err error) {
	ctx, stop := withHalfTheTime(ctx)
	defer stop()
	receipt, err := Post[Receipt](ctx, h.Client, "/runs", sealed)
	if err != nil {
		return false, err
	}
	if receipt.ID != sealed.ID {
		return false, fmt.Errorf("%s is not a cisave hub: it did not acknowledge the run", h.base)
	}
	return receipt.New, nil
}

// smallerForms returns what may be sent in place of a run, from the largest to the smallest.
func smallerForms(sealed history.Sealed) []history.Sealed {
	// Open gives the run of a record whose details are beyond the limit, but not of one whose digest is wrong.
	// The latter must not be sealed again, which would hide the damage.
	run, _, _ := sealed.Open()
	if run.ID == "" {
		return nil
	}
	runs := []history.Run{run}
	if run.Status == history.Failed {
		runs = append(runs, bareFailure(run))
	}
	var forms []history.Sealed
	previous := sealed
	for _, run := range runs {
		form, err := history.Seal(history.Record{Run: run})
		if err != nil || form.ID == previous.ID {
			continue
		}
		// A hub that reads the run's own version must be able to read this too.
		form.Version = sealed.Version
		forms = append(forms, form)
		previous = form
	}
	return forms
}

// bareFailure keeps of a failed run only that it failed. It closes no other failure, and only a full pass closes it.
func bareFailure(run history.Run) history.Run {
	run.Results = history.Results{}
	run.Plan = nil
	return run
}
