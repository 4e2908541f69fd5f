package server_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

// caller sends requests to the paths below one URL, with a token unless that is empty.
type caller struct {
	t          *testing.T
	url, token string
}

// ask takes a route such as "GET /runs".
func (c caller) ask(route, body string) (status int, answer string) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := testenv.Must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body)))(c.t)
	request.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(path, "/layers/") || strings.HasSuffix(path, "/trace") {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response := testenv.Must(http.DefaultClient.Do(request))(c.t)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(testenv.Must(io.ReadAll(response.Body))(c.t))
}

// expect checks the status of an answer, and a part of its body.
func (c caller) expect(route, body string, wantStatus int, wantText string) {
	c.t.Helper()
	status, answer := c.ask(route, body)
	if status != wantStatus || !strings.Contains(answer, wantText) {
		c.t.Errorf("%s gives %d %s, want %d and %q", route, status, answer, wantStatus, wantText)
	}
}

// newWriter returns a caller that may write to the project p, and asks about that project.
func newWriter(t *testing.T, h hubtest.Hub) caller {
	return caller{t: t, url: h.URL + "/v1/projects/-", token: h.Token("p", store.Write)}
}

func asJSON[T any](t *testing.T, value T) string { return string(testenv.Must(json.Marshal(value))(t)) }

func digestOf(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// sealedRun is on a line whose name PostgreSQL cannot hold as text.
func sealedRun(t *testing.T, status history.Status, startedAt time.Time) history.Sealed {
	record := historytest.FullRun(0, "nul\x00'; DROP TABLE runs; --", status)
	record.StartedAt = startedAt
	return testenv.Must(history.Seal(record))(t)
}

func resultJSON(t *testing.T, outcome api.Outcome, names ...string) string {
	result := api.Result{Outcome: outcome}
	for _, name := range names {
		built := api.Built{Name: name, Version: "1", Providers: []string{}}
		result.Description.Components = append(result.Description.Components, built)
	}
	return asJSON(t, result)
}

func environmentJSON(t *testing.T, layerDigest string) string {
	return asJSON(t, api.Environment{Layers: []api.Layer{{Fingerprint: digestOf(""), Digest: layerDigest}}})
}

func TestWhatIsMalformedOrTooLargeIsRefused(t *testing.T) {
	altered := sealedRun(t, history.Failed, time.Now())
	altered.Run = bytes.Replace(altered.Run, []byte("failed"), []byte("passed"), 1)
	newer := sealedRun(t, history.Passed, time.Now())
	newer.Version = history.FormatVersion + 1
	tooManyIDs := api.WantedRuns{IDs: make([]string, api.MaxWantedRuns+1)}
	ofStranger := api.Wanted{Fingerprints: []string{digestOf("")}, Trust: []string{"stranger"}}

	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		writer := newWriter(t, h)
		writer.expect("POST /runs", "{", 400, "not the JSON")
		writer.expect("POST /runs", "null", 422, "damaged")
		writer.expect("POST /runs", asJSON(t, altered), 422, "damaged")
		writer.expect("POST /runs", asJSON(t, newer), 501, "upgrade cisave-hub")
		writer.expect("POST /runs", strings.Repeat(" ", api.MaxJSONBytes+1), 413, "limit of 32 MiB")
		writer.expect("GET /tokens/%00", "", 422, "token's ID")
		writer.expect("GET /runs?after=%00", "", 422, "run's ID")
		writer.expect("POST /runs/find", asJSON(t, tooManyIDs), 422, "at most 1000")
		writer.expect("PUT /layers/"+digestOf("one"), "another", 422, "not the one named")
		writer.expect("GET /layers/"+digestOf("one"), "", 404, "no such layer")
		writer.expect("POST /results", resultJSON(t, api.Passed), 422, "components")
		writer.expect("POST /results", resultJSON(t, "fine", "a"), 422, "outcome")
		writer.expect("POST /results", resultJSON(t, api.Passed, "a\x00", "b"), 422, "names")
		writer.expect("POST /environments", environmentJSON(t, digestOf("one")), 422, "lacks one of the layers")
		writer.expect("POST /reusable", `{"fingerprints": []}`, 422, "fingerprints")
		writer.expect("POST /reusable", asJSON(t, ofStranger), 404, "--share-with p")
		writer.expect("POST /providers/a%00/coverage", "{}", 422, "provider's name")
		writer.expect("POST /providers/a/coverage", `{"user": "b", "commit": "HEAD"}`, 422, "whole commit ID")

		if runs := testenv.Must(h.Store.RunsAfter(t.Context(), "p", ""))(t); len(runs) > 0 {
			t.Errorf("%d runs were stored", len(runs))
		}
	})
}

func TestALayerComesBackWholeUntilItIsPruned(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		writer := newWriter(t, h)
		random := rand.NewChaCha8([32]byte{})
		var path string
		for _, size := range []int64{1, 1 << 20, 2<<20 + 1} {
			content := string(testenv.Must(io.ReadAll(io.LimitReader(random, size)))(t))
			path = "/layers/" + digestOf(content)
			writer.expect("PUT "+path, content, 200, `"new":true`)
			writer.expect("PUT "+path, content, 200, `"new":false`)
			if status, got := writer.ask("GET "+path, ""); status != 200 || got != content {
				t.Errorf("%d bytes come back as %d, with status %d", size, len(got), status)
			}
		}

		now := time.Now()
		oldFailure := sealedRun(t, history.Failed, now.Add(-time.Hour))
		oldPass := sealedRun(t, history.Passed, now.Add(-time.Hour))
		newPass := sealedRun(t, history.Passed, now.Add(time.Hour))
		for _, run := range []history.Sealed{oldFailure, oldPass, newPass} {
			writer.expect("POST /runs", asJSON(t, run), 200, run.ID)
		}
		pruned := testenv.Must(h.Store.Prune(t.Context(), "p", now))(t)
		if pruned != (store.Pruned{Runs: 1, Layers: 3}) {
			t.Errorf("pruned %+v", pruned)
		}
		writer.expect("GET "+path, "", 404, "no such layer")
		left := testenv.Must(h.Store.RunsAfter(t.Context(), "p", ""))(t)
		hasFailure := slices.ContainsFunc(left, func(run history.Sealed) bool { return run.ID == oldFailure.ID })
		if len(left) != 2 || !hasFailure {
			t.Errorf("%d runs are left; with the failure: %v", len(left), hasFailure)
		}
	})
}

func TestTheHealthCheckFollowsTheDatabase(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		anyone := caller{t: t, url: h.URL}
		anyone.expect("GET /openapi.json", "", 200, "openapi")
		anyone.expect("GET /healthz", "", 200, "ok")
		h.Store.Close()
		anyone.expect("GET /healthz", "", 503, "does not answer")
	})
}

func waitUntilClosed(ctx context.Context, listener net.Listener) {
	for {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
		if err != nil {
			return
		}
		_ = connection.Close()
		time.Sleep(time.Millisecond)
	}
}

func TestShuttingDownFinishesTheRequestInHand(t *testing.T) {
	listener := testenv.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	ctx, stop := context.WithCancel(t.Context())
	stopThenAnswer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stop()
		waitUntilClosed(t.Context(), listener)
		fmt.Fprint(w, "finished: ", r.Context().Err())
	})
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, listener, stopThenAnswer) }()

	caller{t: t, url: "http://" + listener.Addr().String()}.expect("GET /", "", 200, "finished: <nil>")
	testenv.Check(t, <-ended)
}
