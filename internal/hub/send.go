package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"

	"github.com/cisave/cisave/internal/history"
)

// Send empties the outbox as far as that is safe, and returns how many runs it sent.
// The error is an [UnsentError] for as long as any run that may be this project's is left.
func (h *History) Send(ctx context.Context) (sent int, err error) {
	flushed, err := h.flush(ctx)
	if err != nil {
		return 0, err
	}
	for _, other := range flushed.elsewhere {
		h.Note(fmt.Sprintf("runs that wait in %s for another project or hub: %d", other.path, len(other.files)))
	}
	if len(flushed.unsent) > 0 {
		return flushed.sent, UnsentError(flushed.unsent)
	}
	if flushed.dropped > 0 {
		return flushed.sent, fmt.Errorf("runs dropped: %d; %s", flushed.dropped, OnlyReads)
	}
	return flushed.sent, nil
}

// flushed is what became of the runs in the outbox.
type flushed struct {
	sent, dropped int
	unsent        []Unsent
	// elsewhere holds the folders that are known to be for another project or hub.
	elsewhere []folder
	// outage, once it is set, saves trying the remaining runs.
	outage error
}

// flush tries every waiting run. It fails only if the outbox cannot be listed.
func (h *History) flush(ctx context.Context) (flushed, error) {
	folders, err := h.outbox.folders()
	if err != nil {
		return flushed{}, err
	}
	var result flushed
	for _, folder := range folders {
		permit := h.permitFor(ctx, folder)
		if permit.elsewhere {
			result.elsewhere = append(result.elsewhere, folder)
			continue
		}
		for _, file := range folder.files {
			h.sendFile(ctx, file, permit, &result)
		}
	}
	return result, nil
}

func (h *History) sendFile(ctx context.Context, file waitingFile, permit permit, result *flushed) {
	sealed, run, err := file.read()
	if errors.Is(err, fs.ErrNotExist) {
		return // Another job has sent it.
	}
	if err != nil {
		result.unsent = append(result.unsent, Unsent{file: file, reason: err})
		return
	}
	sealed, err = permit.allow(sealed, run)
	if err != nil {
		const remedy = "%w; send it with the token and address that left it, or, " +
			"if a job of this project that could write left it, move it into a folder named %s"
		result.unsent = append(result.unsent, Unsent{file: file, run: &run, reason: fmt.Errorf(remedy, err, h.outbox.own)})
		return
	}
	err = result.outage
	if err == nil {
		_, err = h.deliver(ctx, sealed)
	}
	if isOutage(err) {
		result.outage = err
	}
	switch {
	case err == nil:
		result.sent++
	case permit.own && mayOnlyRead(err):
		// A token's rights never change, so the job that left this run could not write either.
		h.Note(fmt.Sprintf("dropped the waiting run %s, since %s", run.ID, OnlyReads))
		result.dropped++
	default:
		result.unsent = append(result.unsent, Unsent{file: file, run: &run, reason: err})
		return
	}
	_ = os.Remove(file.path) // Sending it twice does no harm.
}

// permit says what this job may do with the runs in one folder.
type permit struct {
	// own is set for the job's own folder, and elsewhere for one of another project or hub.
	own, elsewhere bool
	// denial, unless it is nil, says why none of the runs may be sent.
	denial error
	// standing is that of the token which left the runs in another folder.
	standing TokenStanding
}

// permitFor asks the hub about the token that left a folder, since a runner cannot know another token's rights.
func (h *History) permitFor(ctx context.Context, folder folder) permit {
	if folder.path == h.outbox.own {
		return permit{own: true}
	}
	from, err := folder.readOrigin()
	if err != nil {
		return permit{denial: err}
	}
	deny := func(why string) permit {
		return permit{denial: fmt.Errorf("the token %.12s left it for %s, and %s", from.TokenID, from.Hub, why)}
	}
	if !h.HasToken() {
		return deny(TokenVariable + " is not set")
	}
	standing, err := Get[TokenStanding](ctx, h.Client, "/tokens/"+url.PathEscape(from.TokenID))
	if foreignStatusOf(err) == http.StatusNotFound {
		return deny("the hub cannot say whether that token could write until you upgrade cisave-hub")
	}
	if err != nil {
		return deny("asking about that token failed: " + err.Error())
	}
	forThisProject := from.Project == standing.Project
	switch {
	case !forThisProject && from.Project != OwnProject:
		return permit{elsewhere: true}
	case standing.Role == OtherProject && !forThisProject:
		return permit{elsewhere: true}
	case standing.Role == Unknown && from.Hub != h.base:
		return permit{elsewhere: true}
	case standing.Role != Writer:
		return deny("the hub does not know it as one that could write to this project")
	}
	return permit{standing: standing}
}

// allow returns what may be sent of a run. Nothing that vouches for a test goes unless its job could write.
func (p permit) allow(sealed history.Sealed, run history.Run) (history.Sealed, error) {
	if p.denial != nil {
		return history.Sealed{}, p.denial
	}
	revokedAt := p.standing.RevokedAt
	if revokedAt.IsZero() || run.StartedAt.Before(revokedAt) {
		return sealed, nil
	}
	if run.Status != history.Failed {
		return history.Sealed{}, errors.New("its token had been revoked when it started")
	}
	return history.Seal(history.Record{Run: bareFailure(run)})
}
