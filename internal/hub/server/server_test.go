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

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func ask(t *testing.T, method, url, token string, body io.Reader) (status int, answer string) {
	t.Helper()
	request := testenv.Must(http.NewRequestWithContext(t.Context(), method, url, body))(t)
	request.Header.Set("Content-Type", "application/json")
	if strings.Contains(url, "/layers/") {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response := testenv.Must(http.DefaultClient.Do(request))(t)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(testenv.Must(io.ReadAll(response.Body))(t))
}

func asJSON[T any](t *testing.T, value T) string { return string(testenv.Must(json.Marshal(value))(t)) }

func digestOf(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

func sealedRun(t *testing.T, status history.Status, startedAt time.Time) history.Sealed {
	subject := history.Subject{Suite: history.Suite{ID: "s"}, Line: "nul\x00'; DROP TABLE runs; --", Commit: "c"}
	return testenv.Must(history.Seal(history.Record{Run: history.Run{Subject: subject, StartedAt: startedAt, Status: status, Action: infer.Run}}))(t)
}

func result(outcome hub.Outcome, names ...string) hub.Result {
	r := hub.Result{Outcome: outcome}
	for _, name := range names {
		r.Description.Components = append(r.Description.Components, hub.Built{Name: name, Version: "1", Providers: []string{}})
	}
	return r
}

func TestWhoMayDoWhat(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		layer := digestOf("layer")
		const writes, readsRuns, readsComponents = 0, 1, 2
		requests := []struct {
			kind               int
			method, path, body string
		}{
			{writes, "POST", "/runs", asJSON(t, sealedRun(t, history.Passed, time.Now()))},
			{writes, "PUT", "/layers/{digest}", "layer"},
			{writes, "POST", "/results", asJSON(t, result(hub.Passed, "zlib", "png"))},
			{writes, "POST", "/environments", asJSON(t, hub.Environment{Layers: []hub.Layer{{Fingerprint: layer, Digest: layer}}})},
			{writes, "POST", "/providers/{provider}/coverage", `{"user": "png", "commit": "` + strings.Repeat("a", 40) + `", "measured": {}, "tests": {"t": {}}}`},
			{writes, "GET", "/tokens/0123456789ab", ""},
			{readsRuns, "GET", "/runs", ""},
			{readsRuns, "POST", "/runs/find", `{"ids": []}`},
			{readsRuns, "GET", "/past", ""},
			{readsComponents, "GET", "/layers/{digest}", ""},
			{readsComponents, "HEAD", "/layers/{digest}", ""},
			{readsComponents, "POST", "/reusable", asJSON(t, hub.Wanted{Fingerprints: []string{layer}})},
			{readsComponents, "GET", "/providers/{provider}/coverage", ""},
			{readsComponents, "POST", "/providers/{provider}/affected", `{"edits": {}}`},
			{readsComponents, "GET", "/providers/{provider}/users", ""},
		}
		operations := 0
		for _, path := range h.API.Paths.Map() {
			operations += len(path.Operations())
		}
		if operations != len(requests)+2 {
			t.Errorf("%d operations are described, and %d tried beside the two open ones", operations, len(requests))
		}
		expect := func(who, token string, statuses ...int) {
			t.Helper()
			for _, r := range requests {
				url := h.URL + "/v1/projects/png" + strings.NewReplacer("{digest}", layer, "{provider}", "zlib").Replace(r.path)
				if status, answer := ask(t, r.method, url+"?version=1", token, strings.NewReader(r.body)); status != statuses[r.kind] {
					t.Errorf("%s: %s %s gives %d, want %d: %s", who, r.method, r.path, status, statuses[r.kind], answer)
				}
			}
		}
		expect("before the project exists", "", 401, 401, 401)
		writer := h.Token("png", store.Write)
		reader := h.Token("png", store.Read)
		other := h.Token("other", store.Write)
		expect("a writer", writer, 200, 200, 200)
		expect("a reader", reader, 403, 200, 200)
		expect("a fork", "", 401, 401, 401)
		expect("a guess", "cisave_GUESS", 401, 401, 401)
		expect("another project", other, 404, 404, 404)
		usersSeenByOther := func() string {
			_, answer := ask(t, "GET", h.URL+"/v1/projects/-/providers/zlib/users?version=1", other, nil)
			_, covered := ask(t, "GET", h.URL+"/v1/projects/-/providers/zlib/coverage", other, nil)
			return answer + covered
		}
		if seen := usersSeenByOther(); strings.Contains(seen, "png") {
			t.Errorf("a private project shows in %s", seen)
		}
		testenv.Check(t, h.Store.Share(t.Context(), "png", "other", true))
		expect("a project shared with", other, 404, 404, 200)
		if seen := usersSeenByOther(); strings.Count(seen, `"project":"png"`) != 2 {
			t.Errorf("a shared project is missing from %s", seen)
		}
		testenv.Check(t, h.Store.SetPublic(t.Context(), "png", true))
		expect("a public project's fork", "", 401, 200, 200)
		testenv.Check(t, h.Store.Revoke(t.Context(), testenv.Must(h.Store.TokenOf(t.Context(), writer))(t).ID))
		expect("a revoked token", writer, 401, 401, 401)
		for _, open := range []string{"/healthz", "/openapi.json"} {
			if status, _ := ask(t, "GET", h.URL+open, "", nil); status != 200 {
				t.Errorf("%s gives %d", open, status)
			}
		}
		h.Store.Close()
		if status, _ := ask(t, "GET", h.URL+"/healthz", "", nil); status != 503 {
			t.Errorf("without its database, the health check gives %d", status)
		}
	})
}

func TestWhatIsMalformedOrTooLargeIsRefused(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		token := h.Token("p", store.Write)
		altered := sealedRun(t, history.Failed, time.Now())
		newer := sealedRun(t, history.Passed, time.Now())
		altered.Run = bytes.Replace(altered.Run, []byte("failed"), []byte("passed"), 1)
		newer.Version = history.FormatVersion + 1
		for _, c := range []struct {
			method, path, body string
			status             int
			message            string
		}{
			{"POST", "/runs", "{", 400, "not the JSON"},
			{"POST", "/runs", "null", 422, "damaged"},
			{"POST", "/runs", asJSON(t, altered), 422, "damaged"},
			{"POST", "/runs", asJSON(t, newer), 501, "upgrade cisave-hub"},
			{"POST", "/runs", strings.Repeat(" ", hub.MaxJSONBytes+1), 413, "limit of 32 MiB"},
			{"GET", "/tokens/%00", "", 422, "token's ID"},
			{"GET", "/runs?after=%00", "", 422, "run's ID"},
			{"POST", "/runs/find", asJSON(t, hub.WantedRuns{IDs: make([]string, 1001)}), 422, "at most 1000"},
			{"PUT", "/layers/" + digestOf("one"), "another", 422, "not the one named"},
			{"GET", "/layers/" + digestOf("one"), "", 404, "no such layer"},
			{"POST", "/results", asJSON(t, result(hub.Passed)), 422, "components"},
			{"POST", "/results", asJSON(t, result("fine", "a")), 422, "outcome"},
			{"POST", "/results", asJSON(t, result(hub.Passed, "a\x00", "b")), 422, "names"},
			{"POST", "/environments", asJSON(t, hub.Environment{Layers: []hub.Layer{{Fingerprint: digestOf(""), Digest: digestOf("one")}}}), 422, "lacks one of the layers"},
			{"POST", "/reusable", `{"fingerprints": []}`, 422, "fingerprints"},
			{"POST", "/reusable", asJSON(t, hub.Wanted{Fingerprints: []string{digestOf("")}, Trust: []string{"stranger"}}), 404, "--share-with p"},
			{"POST", "/providers/a%00/coverage", "{}", 422, "provider's name"},
			{"POST", "/providers/a/coverage", `{"user": "b", "commit": "HEAD"}`, 422, "whole commit ID"},
		} {
			if status, answer := ask(t, c.method, h.URL+"/v1/projects/-"+c.path, token, strings.NewReader(c.body)); status != c.status || !strings.Contains(answer, c.message) {
				t.Errorf("%s %s gives %d %s, want %d and %q", c.method, c.path, status, answer, c.status, c.message)
			}
		}
		if runs := testenv.Must(h.Store.Runs(t.Context(), "p", ""))(t); len(runs) > 0 {
			t.Errorf("%d runs were stored", len(runs))
		}
	})
}

func TestALayerComesBackWholeUntilItIsPruned(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		token := h.Token("p", store.Write)
		random := rand.NewChaCha8([32]byte{})
		var url string
		for _, size := range []int64{1, 1 << 20, 2<<20 + 1} {
			content := string(testenv.Must(io.ReadAll(io.LimitReader(random, size)))(t))
			url = h.URL + "/v1/projects/p/layers/" + digestOf(content)
			for _, isNew := range []bool{true, false} {
				if _, answer := ask(t, "PUT", url, token, strings.NewReader(content)); !strings.Contains(answer, fmt.Sprint(`"new":`, isNew)) {
					t.Errorf("storing %d bytes gives %s", size, answer)
				}
			}
			if status, got := ask(t, "GET", url, token, nil); status != 200 || got != content {
				t.Errorf("%d bytes come back as %d, with status %d", size, len(got), status)
			}
		}
		now := time.Now()
		kept := []history.Sealed{sealedRun(t, history.Failed, now.Add(-time.Hour)), sealedRun(t, history.Passed, now.Add(time.Hour))}
		for _, run := range append(kept, sealedRun(t, history.Passed, now.Add(-time.Hour))) {
			ask(t, "POST", h.URL+"/v1/projects/p/runs", token, strings.NewReader(asJSON(t, run)))
		}
		if pruned := testenv.Must(h.Store.Prune(t.Context(), "p", now))(t); pruned != (store.Pruned{Runs: 1, Layers: 3}) {
			t.Errorf("pruned %+v", pruned)
		}
		left := testenv.Must(h.Store.Runs(t.Context(), "p", ""))(t)
		if status, _ := ask(t, "GET", url, token, nil); status != 404 || len(left) != 2 || !slices.ContainsFunc(left, func(r history.Sealed) bool { return r.ID == kept[0].ID }) {
			t.Errorf("the layer gives %d, and %d runs are left", status, len(left))
		}
	})
}

func TestShuttingDownFinishesTheRequestInHand(t *testing.T) {
	listener := testenv.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- server.Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for stop(); ; time.Sleep(time.Millisecond) {
				connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
				if err != nil { // It takes no more.
					fmt.Fprint(w, "finished: ", r.Context().Err())
					return
				}
				_ = connection.Close()
			}
		}))
	}()
	if _, answer := ask(t, "GET", "http://"+listener.Addr().String(), "", nil); answer != "finished: <nil>" {
		t.Errorf("got %q", answer)
	}
	testenv.Check(t, <-ended)
}
