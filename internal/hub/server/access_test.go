package server_test

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

// right is what a request calls for.
type right int

const (
	write right = iota
	readRuns
	readComponents
)

type sampleRequest struct {
	needs       right
	route, body string
}

// everyOperation returns a good request for each operation on a project. Later ones read what earlier ones wrote.
func everyOperation(t *testing.T) []sampleRequest {
	layer := digestOf("layer")
	coverage := `{"user": "png", "commit": "` + strings.Repeat("a", 40) + `", "measured": {}, "tests": {"t": {}}}`
	record := historytest.Traced(0, "main")
	sealed := testenv.Must(history.Seal(record))(t)
	return []sampleRequest{
		{needs: write, route: "POST /runs", body: asJSON(t, sealed)},
		{needs: write, route: "PUT /runs/" + sealed.ID + "/trace", body: string(record.Trace)},
		{needs: write, route: "PUT /layers/" + layer, body: "layer"},
		{needs: write, route: "POST /results", body: resultJSON(t, api.Passed, "zlib", "png")},
		{needs: write, route: "POST /environments", body: environmentJSON(t, layer)},
		{needs: write, route: "POST /providers/zlib/coverage", body: coverage},
		{needs: write, route: "GET /tokens/0123456789ab"},
		{needs: readRuns, route: "GET /runs"},
		{needs: readRuns, route: "POST /runs/find", body: `{"ids": []}`},
		{needs: readRuns, route: "GET /past"},
		{needs: readRuns, route: "GET /suites"},
		{needs: readRuns, route: "GET /traces/" + history.TraceID(record.Trace)},
		{needs: readComponents, route: "GET /layers/" + layer},
		{needs: readComponents, route: "HEAD /layers/" + layer},
		{needs: readComponents, route: "POST /reusable", body: asJSON(t, api.Wanted{Fingerprints: []string{layer}})},
		{needs: readComponents, route: "GET /providers/zlib/coverage"},
		{needs: readComponents, route: "POST /providers/zlib/affected", body: `{"edits": {}}`},
		{needs: readComponents, route: "GET /providers/zlib/users?version=1"},
	}
}

func TestEveryDescribedOperationHasASampleRequest(t *testing.T) {
	const openOperations = 2 // These are /healthz and /openapi.json.
	described := 0
	for _, path := range hubtest.Start(t, hubtest.SQLite(t)).API.Paths.Map() {
		described += len(path.Operations())
	}
	if tried := len(everyOperation(t)); described != tried+openOperations {
		t.Errorf("%d operations are described, and %d tried beside the open ones", described, tried)
	}
}

// expectStatuses tries every operation on the project png. The statuses are those for each right, in order.
func expectStatuses(t *testing.T, h hubtest.Hub, who, token string, statuses ...int) {
	t.Helper()
	asker := caller{t: t, url: h.URL + "/v1/projects/png", token: token}
	for _, request := range everyOperation(t) {
		status, answer := asker.ask(request.route, request.body)
		if want := statuses[request.needs]; status != want {
			t.Errorf("%s: %s gives %d, want %d: %s", who, request.route, status, want, answer)
		}
	}
}

// usersOfZlib returns what a token's own project is told of the users of zlib, and of their coverage.
func usersOfZlib(t *testing.T, h hubtest.Hub, token string) string {
	asker := caller{t: t, url: h.URL + "/v1/projects/-", token: token}
	_, verdicts := asker.ask("GET /providers/zlib/users?version=1", "")
	_, covered := asker.ask("GET /providers/zlib/coverage", "")
	return verdicts + covered
}

func TestWhoMayDoWhat(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		expectStatuses(t, h, "before the project exists", "", 401, 401, 401)

		writer := h.Token("png", store.Write)
		reader := h.Token("png", store.Read)
		other := h.Token("other", store.Write)
		expectStatuses(t, h, "a writer", writer, 200, 200, 200)
		expectStatuses(t, h, "a reader", reader, 403, 200, 200)
		expectStatuses(t, h, "a fork", "", 401, 401, 401)
		expectStatuses(t, h, "a guess", "cisave_GUESS", 401, 401, 401)
		expectStatuses(t, h, "another project", other, 404, 404, 404)
		if seen := usersOfZlib(t, h, other); strings.Contains(seen, "png") {
			t.Errorf("a private project shows in %s", seen)
		}

		testenv.Check(t, h.Store.Share(t.Context(), "png", "other", true))
		expectStatuses(t, h, "a project shared with", other, 404, 404, 200)
		if seen := usersOfZlib(t, h, other); strings.Count(seen, `"project":"png"`) != 2 {
			t.Errorf("a shared project is missing from %s", seen)
		}

		testenv.Check(t, h.Store.SetPublic(t.Context(), "png", true))
		expectStatuses(t, h, "a public project's fork", "", 401, 200, 200)

		testenv.Check(t, h.Store.Revoke(t.Context(), api.TokenID(writer)))
		expectStatuses(t, h, "a revoked token", writer, 401, 401, 401)
	})
}
