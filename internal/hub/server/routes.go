package server

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/hub/users"
	"github.com/cisave/cisave/internal/repo/git"
)

func (s *server) routes() []route {
	return []route{
		{http.MethodPost, "/runs", toWrite, taking(s.addRun)},
		{http.MethodGet, "/runs", toReadRuns, answering(s.runs)},
		{http.MethodPost, "/runs/find", toReadRuns, taking(s.findRuns)},
		{http.MethodGet, "/past", toReadRuns, answering(s.past)},
		{http.MethodGet, "/tokens/{id}", toWrite, answering(s.tokenStanding)},
		{http.MethodPut, "/layers/{digest}", toWrite, answering(s.addLayer)},
		{http.MethodGet, "/layers/{digest}", toReadComponents, s.layer},
		{http.MethodPost, "/results", toWrite, taking(s.addResult)},
		{http.MethodPost, "/environments", toWrite, taking(s.addEnvironment)},
		{http.MethodPost, "/reusable", toReadComponents, taking(s.reusable)},
		{http.MethodPost, "/providers/{provider}/coverage", toWrite, ofProvider(taking(s.setCoverage))},
		{http.MethodGet, "/providers/{provider}/coverage", toReadComponents, ofProvider(answering(s.covered))},
		{http.MethodPost, "/providers/{provider}/affected", toReadComponents, ofProvider(taking(s.affected))},
		{http.MethodGet, "/providers/{provider}/users", toReadComponents, ofProvider(answering(s.users))},
	}
}

var (
	digestForm  = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	runIDForm   = regexp.MustCompile(`^[0-9a-f]{0,32}$`)
	tokenIDForm = regexp.MustCompile(`^[0-9a-f]{12}$`)
)

const (
	maxTrusted = 32
	// maxRunBytes bounds what every later decision has to fetch.
	maxRunBytes = 4 << 20
)

func invalid(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

func (s *server) addRun(r *request, sealed history.Sealed) (hub.Receipt, error) {
	if sealed.Version > history.FormatVersion { // The runner keeps it until the hub has been upgraded.
		return hub.Receipt{}, refuse(http.StatusNotImplemented, "the run has format version %d, and this hub reads up to %d; upgrade cisave-hub", sealed.Version, history.FormatVersion)
	}
	run, brief, err := sealed.Open()
	if err != nil {
		return hub.Receipt{}, invalid("%v", err)
	} else if len(sealed.Run) > maxRunBytes {
		return hub.Receipt{}, &http.MaxBytesError{Limit: maxRunBytes}
	}
	isNew, err := s.store.AddRun(r.Context(), r.project, sealed, run, brief)
	return hub.Receipt{ID: sealed.ID, New: isNew}, err
}

func (s *server) runs(r *request) (page hub.Page, err error) {
	after := r.URL.Query().Get("after")
	if !runIDForm.MatchString(after) {
		return page, invalid("after must be a run's ID")
	}
	page.Runs, err = s.store.Runs(r.Context(), r.project, after)
	return page, err
}

func (s *server) findRuns(r *request, wanted hub.WantedRuns) (hub.FoundRuns, error) {
	if len(wanted.IDs) > hub.MaxWantedRuns {
		return hub.FoundRuns{}, invalid("it takes at most %d IDs", hub.MaxWantedRuns)
	}
	// No run has an ID of another form, and PostgreSQL would reject some of them as text.
	ids := slices.DeleteFunc(wanted.IDs, func(id string) bool { return !runIDForm.MatchString(id) })
	return s.store.FindRuns(r.Context(), r.project, ids, hub.MaxJSONBytes)
}

func (s *server) past(r *request) (past hub.Past, err error) {
	past.Runs, err = s.store.Past(r.Context(), r.project, r.URL.Query().Get("suite"), r.URL.Query().Get("line"))
	return past, err
}

func (s *server) tokenStanding(r *request) (hub.TokenStanding, error) {
	id := r.PathValue("id")
	if !tokenIDForm.MatchString(id) {
		return hub.TokenStanding{}, invalid("a token's ID has 12 hexadecimal digits")
	}
	return s.store.Standing(r.Context(), r.project, id)
}

func (r *request) allowTimeForALayer() {
	control := http.NewResponseController(r.w)
	deadline := time.Now().Add(hub.LayerTime)
	_ = control.SetReadDeadline(deadline)
	_ = control.SetWriteDeadline(deadline) // Without them, the usual ones hold.
}

func (s *server) addLayer(r *request) (receipt hub.Receipt, err error) {
	r.allowTimeForALayer()
	body, err := r.limitedBody(hub.MaxLayerBytes)
	if err != nil {
		return receipt, err
	}
	// Nothing is stored under a digest until it is known to have it.
	file, err := os.CreateTemp("", "cisave-layer-")
	if err != nil {
		return receipt, err
	}
	defer os.RemoveAll(file.Name())
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), body)
	if err != nil {
		return receipt, err
	}
	receipt.ID = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	if receipt.ID != r.PathValue("digest") {
		return receipt, invalid("the body has the digest %s, which is not the one named", receipt.ID)
	}
	receipt.New, err = s.store.AddLayer(r.Context(), r.project, receipt.ID, io.NewSectionReader(file, 0, size))
	return receipt, err
}

func (s *server) layer(r *request) (err error) {
	digest := r.PathValue("digest")
	size := int64(-1)
	if digestForm.MatchString(digest) {
		size, err = s.store.LayerSize(r.Context(), r.project, digest)
	}
	if err != nil {
		return err
	} else if size < 0 {
		return refuse(http.StatusNotFound, "the project has no such layer")
	}
	r.allowTimeForALayer()
	r.w.Header().Set("Content-Type", "application/octet-stream")
	r.w.Header().Set("X-Content-Type-Options", "nosniff")
	r.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	if r.Method != http.MethodHead && s.store.CopyLayer(r.Context(), r.w, r.project, digest, size) != nil {
		panic(http.ErrAbortHandler) // It is too late for a status, so the connection is broken off.
	}
	return nil
}

func (s *server) addResult(r *request, result hub.Result) (hub.Receipt, error) {
	built := result.Description.Components
	misnamed := slices.ContainsFunc(built, func(b hub.Built) bool { return !planner.IsName(b.Name) || !planner.IsName(b.Version) })
	if len(built) == 0 || len(built) > planner.MaxComponents || misnamed || !slices.Contains([]hub.Outcome{hub.Passed, hub.BuildFailed, hub.TestsFailed}, result.Outcome) {
		return hub.Receipt{}, invalid("a result needs an outcome, and from 1 to %d components with names and versions", planner.MaxComponents)
	}
	result.Project = r.project
	result.At = time.Now().UTC()
	return hub.Receipt{ID: result.Description.Fingerprint(), New: true}, s.store.AddResult(r.Context(), result)
}

func (s *server) addEnvironment(r *request, e hub.Environment) (hub.Receipt, error) {
	malformed := slices.ContainsFunc(e.Layers, func(l hub.Layer) bool {
		return !digestForm.MatchString(l.Digest) || !digestForm.MatchString(l.Fingerprint)
	})
	if len(e.Layers) == 0 || len(e.Layers) > planner.MaxComponents || malformed {
		return hub.Receipt{}, invalid("an environment needs from 1 to %d layers, each with a digest and a fingerprint", planner.MaxComponents)
	}
	e.Project = r.project
	err := s.store.AddEnvironment(r.Context(), e)
	if errors.Is(err, store.ErrNoLayer) {
		err = invalid("%v", err)
	}
	return hub.Receipt{ID: e.Layers[len(e.Layers)-1].Fingerprint, New: true}, err
}

func (s *server) reusable(r *request, wanted hub.Wanted) (none hub.Reusable, err error) {
	if n := len(wanted.Fingerprints); n == 0 || n > planner.MaxComponents || len(wanted.Trust) > maxTrusted || slices.ContainsFunc(wanted.Fingerprints, func(f string) bool { return !digestForm.MatchString(f) }) {
		return none, invalid("it takes from 1 to %d fingerprints, and at most %d projects to trust", planner.MaxComponents, maxTrusted)
	}
	for _, project := range wanted.Trust {
		if err := hub.CheckProject(project); err != nil {
			return none, invalid("%v", err)
		}
		if sees, err := s.store.Sees(r.Context(), r.caller, project); err != nil {
			return none, err
		} else if !sees {
			return none, refuse(http.StatusNotFound, "no project %s is shared with this one; on the hub, run `cisave-hub project %[1]s --share-with %s`", project, r.project)
		}
	}
	return s.store.Reusable(r.Context(), append(wanted.Trust, r.project), wanted.Fingerprints)
}

func ofProvider(serve func(*request) error) func(*request) error {
	return func(r *request) error {
		if !planner.IsName(r.PathValue("provider")) {
			return invalid("a provider's name has letters, digits and . _ + -")
		}
		return serve(r)
	}
}

func (s *server) setCoverage(r *request, c users.Coverage) (hub.Receipt, error) {
	if !planner.IsName(c.User) || !git.IsObjectID(c.Commit) || len(c.Tests) == 0 {
		return hub.Receipt{}, invalid("coverage needs its user's name, the provider's whole commit ID, and a test")
	}
	c.Project = r.project
	return hub.Receipt{ID: c.Commit, New: true}, s.store.SetCoverage(r.Context(), r.PathValue("provider"), c)
}

func (s *server) covered(r *request) ([]users.Covered, error) {
	return s.store.Covered(r.Context(), r.caller, r.PathValue("provider"))
}

func (s *server) affected(r *request, change users.Change) ([]users.Rerun, error) {
	all, err := s.covered(r)
	reruns := []users.Rerun{}
	for _, covered := range all {
		coverage, err := s.store.Coverage(r.Context(), r.PathValue("provider"), covered)
		if err != nil {
			return nil, err
		}
		reruns = append(reruns, coverage.Rerun(change))
	}
	return reruns, err
}

func (s *server) users(r *request) ([]users.Verdict, error) {
	results, err := s.store.ResultsUsing(r.Context(), r.caller, r.PathValue("provider"))
	return users.Verdicts(results, r.PathValue("provider"), r.URL.Query().Get("version")), err
}
