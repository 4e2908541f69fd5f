package client_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func connect(t *testing.T, address, token string) *client.Client {
	t.Helper()
	variables := map[string]string{api.TokenVariable: token, "CISAVE_HUB_TIMEOUT": "2m"}
	return testenv.Must(client.New(address, func(name string) string { return variables[name] }))(t)
}

func storeRun(t *testing.T, h hubtest.Hub, project, id string, size int) history.Sealed {
	t.Helper()
	sealed := history.Sealed{Version: 1, ID: id, Run: []byte("{}"), Details: bytes.Repeat([]byte("-"), size)}
	brief := history.Brief{Files: []byte("-")}
	testenv.Must(h.Store.AddRun(t.Context(), project, sealed, history.Run{}, brief))(t)
	return sealed
}

func TestRunsAreFoundByIDInTheirOwnProjectOnly(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		want := []history.Sealed{storeRun(t, h, "shop", "a1", 1), storeRun(t, h, "shop", "a2", 2)}
		storeRun(t, h, "shop", "a3", 1)
		storeRun(t, h, "other", "a4", 1)
		ids := []string{"a2", "a1", "a1", "a4", "no ID\x00"}
		for len(ids) < api.MaxWantedRuns {
			ids = append(ids, fmt.Sprint(len(ids)))
		}
		reader := connect(t, h.URL, h.Token("shop", store.Read))
		got := testenv.Must(reader.FindRuns(t.Context(), ids))(t)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestLargeRunsComeInSeveralAnswers(t *testing.T) {
	h := hubtest.Start(t, hubtest.SQLite(t))
	want := []history.Sealed{storeRun(t, h, "shop", "a1", api.MaxJSONBytes), storeRun(t, h, "shop", "a2", 1)}
	ids := []string{"a1", "a2"}
	first := testenv.Must(h.Store.FindRuns(t.Context(), "shop", ids, api.MaxJSONBytes))(t)
	if len(first.Runs) != 1 || !first.More {
		t.Errorf("the first answer has %d runs, and More is %v", len(first.Runs), first.More)
	}
	reader := connect(t, h.URL, h.Token("shop", store.Read))
	got := testenv.Must(reader.FindRuns(t.Context(), ids))(t)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d runs, want both whole", len(got))
	}
}

func TestAHubThatCannotFindRunsNeedsAnUpgrade(t *testing.T) {
	older := httptest.NewServer(http.NewServeMux())
	defer older.Close()
	_, err := connect(t, older.URL, "token").FindRuns(t.Context(), []string{"a1"})
	if err == nil || !strings.Contains(err.Error(), "upgrade cisave-hub") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAnAnswerInTheHubsOwnFormIsARefusal(t *testing.T) {
	for body, isRefusal := range map[string]bool{`{"error": "the token may only read"}`: true, "<html>": false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, body, http.StatusForbidden)
		}))
		_, err := connect(t, server.URL, "token").AddRun(t.Context(), history.Sealed{})
		server.Close()
		if !client.Answered(err, http.StatusForbidden) || client.MayOnlyRead(err) != isRefusal {
			t.Errorf("%s gives %v", body, err)
		}
	}
}
