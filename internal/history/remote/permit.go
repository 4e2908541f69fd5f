package remote

import (
	"context"
	"errors"
	"fmt"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// permit says what this job may do with the runs in one folder of the outbox.
type permit struct {
	// own is set for the job's own folder, and elsewhere for one of another project or hub.
	own, elsewhere bool
	// denial, unless it is nil, says why none of the runs may be sent.
	denial error
	// standing is that of the token which left the runs in another folder.
	standing api.TokenStanding
}

// permitFor asks the hub about the token that left a folder, since a job cannot know another token's rights.
func (s *Store) permitFor(ctx context.Context, folder folder) permit {
	if folder.path == s.outbox.own {
		return permit{own: true}
	}
	from, err := folder.readOrigin()
	if err != nil {
		return permit{denial: err}
	}
	if !s.client.HasToken() {
		return deny(from, errNoToken.Error())
	}

	standing, err := s.client.TokenStanding(ctx, from.TokenID)
	switch {
	case client.LacksRoute(err):
		return deny(from, "the hub cannot say whether that token could write until you upgrade cisave-hub")
	case err != nil:
		return deny(from, "asking about that token failed: "+err.Error())
	case s.isForElsewhere(from, standing):
		return permit{elsewhere: true}
	case standing.Role != api.Writer:
		return deny(from, "the hub does not know it as one that could write to this project")
	default:
		return permit{standing: standing}
	}
}

func deny(from origin, reason string) permit {
	return permit{denial: fmt.Errorf("the token %.12s left it for %s, and %s", from.TokenID, from.Hub, reason)}
}

// isForElsewhere reports whether a folder's runs are known to be for another project, or for another hub.
// One hub may have several addresses, so a different address alone does not show that.
func (s *Store) isForElsewhere(from origin, standing api.TokenStanding) bool {
	namesThisProject := from.Project == standing.Project
	namesAnotherProject := !namesThisProject && from.Project != api.OwnProject
	isAnotherProjectsToken := !namesThisProject && standing.Role == api.OtherProject
	isAnotherHubsToken := standing.Role == api.Unknown && from.Hub != s.client.Hub()
	return namesAnotherProject || isAnotherProjectsToken || isAnotherHubsToken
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
	return history.Seal(bareFailure(run))
}
