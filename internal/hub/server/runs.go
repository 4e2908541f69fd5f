package server

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
)

// maxRunBytes bounds a run without its details, which every later decision has to fetch.
const maxRunBytes = 4 << 20

// runIDPattern matches a run's ID, or any start of one.
var runIDPattern = regexp.MustCompile(`^[0-9a-f]{0,32}$`)

func (s *server) addRun(r *request, sealed history.Sealed) (api.RunReceipt, error) {
	if sealed.Version > history.FormatVersion {
		// On this status, a job keeps the run whole until the hub has been upgraded.
		const message = "the run has format version %d, and this hub reads up to %d; upgrade cisave-hub"
		return api.RunReceipt{}, api.Refuse(http.StatusNotImplemented, message, sealed.Version, history.FormatVersion)
	}
	record, err := sealed.Open()
	if err != nil {
		return api.RunReceipt{}, invalid("%v", err)
	}
	if len(sealed.Run) > maxRunBytes {
		return api.RunReceipt{}, &http.MaxBytesError{Limit: maxRunBytes}
	}

	brief, err := history.NewBrief(sealed, record.Details.Files())
	if err != nil {
		return api.RunReceipt{}, err
	}
	isNew, err := s.store.AddRun(r.Context(), r.project, sealed, record.Run, brief)
	if err != nil {
		return api.RunReceipt{}, err
	}
	return api.RunReceipt{Receipt: api.Receipt{ID: sealed.ID, New: isNew}, WantsTrace: s.wantsTrace(r, record.Run)}, nil
}

func (s *server) listRuns(r *request) (api.Page, error) {
	after := r.URL.Query().Get("after")
	if !runIDPattern.MatchString(after) {
		return api.Page{}, invalid("after must be a run's ID")
	}
	runs, err := s.store.RunsAfter(r.Context(), r.project, after)
	return api.Page{Runs: runs}, err
}

func (s *server) findRuns(r *request, wanted api.WantedRuns) (api.FoundRuns, error) {
	if len(wanted.IDs) > api.MaxWantedRuns {
		return api.FoundRuns{}, invalid("it takes at most %d IDs", api.MaxWantedRuns)
	}
	// No run has an ID of another form, and PostgreSQL would reject some of them as text.
	ids := slices.DeleteFunc(wanted.IDs, func(id string) bool { return !runIDPattern.MatchString(id) })
	return s.store.FindRuns(r.Context(), r.project, ids, api.MaxJSONBytes)
}

func (s *server) pastRuns(r *request) (api.PastRuns, error) {
	query := r.URL.Query()
	suite := query.Get("suite")
	var known history.Extent
	if _, err := fmt.Sscanf(query.Get("known"), api.ExtentFormat, &known.UpTo, &known.Digest); err == nil {
		later, err := s.store.RunsBeyond(r.Context(), r.project, suite, known)
		if err != nil || later.Resumed {
			return later, err
		}
	}
	runs, err := s.store.PastRuns(r.Context(), r.project, suite, query.Get("line"))
	return api.PastRuns{Runs: runs}, err
}

func (s *server) suites(r *request) (api.Suites, error) {
	suites, err := s.store.Suites(r.Context(), r.project)
	return api.Suites{Suites: suites}, err
}
