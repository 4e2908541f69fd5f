//go:build unix

package ci

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

// sandboxOnHub returns a job whose history, with its base, has moved to a hub.
func sandboxOnHub(t *testing.T, h hubtest.Hub) sandbox {
	local := newTestedShop(t)
	s := local.with(h.Variables("shop", store.Write)...)
	if added := s.do("history merge", local.Variables["CISAVE_HISTORY"]).Stdout; added != "runs added: 1\n" {
		t.Errorf("merging says %q", added)
	}
	return s
}

func TestRunnersShareHistoryThroughAHub(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		first := sandboxOnHub(t, h)
		second := first.with(h.Variables("shop", store.Write)...)
		first.Commit("Docs", jobtest.Docs)
		jobtest.ExpectPlan(t, second.decideByRules(), infer.Skip, "only documents")
		jobtest.ExpectPlan(t, first.with(h.Variables("other", store.Write)...).decideByRules(), infer.Run, "base")

		first.Commit("Code", jobtest.Code)
		const failure = `<testsuite>
			<testcase file="tests/test_tax.py" name="test_rate" time="3"><failure/></testcase>
		</testsuite>`
		first.record("--status=failed", "--full", testenv.WriteFile(t, "r.xml", failure))
		first.Commit("More docs", files{"NEWS": "x"})
		copied := filepath.Join(t.TempDir(), "copy.db")
		second.do("history export", copied)
		shared := second.decide()
		local := second.decide("--history", copied)
		jobtest.ExpectPlan(t, shared, infer.Run, "fail")
		if *shared.Risk != *local.Risk || !reflect.DeepEqual(shared.Tests, local.Tests) {
			t.Errorf("the hub gives %+v, and a copy of it %+v", shared, local)
		}
		if result := second.shell(`echo "[$CISAVE_HUB_TOKEN]"`); result.Stdout != "[]\n" {
			t.Errorf("the tests see %q", result.Stdout)
		}
	})
}

func TestAForkCannotPlantAPass(t *testing.T) {
	h := hubtest.Start(t, hubtest.SQLite(t))
	s := sandboxOnHub(t, h)
	fork := s.with("CISAVE_HUB_TOKEN=", "CISAVE_HISTORY="+h.URL+"/projects/shop")
	s.Commit("Docs", jobtest.Docs)
	jobtest.ExpectPlan(t, fork.decideByRules(), infer.Run, "needs a token")
	testenv.Check(t, h.Store.SetPublic(t.Context(), "shop", true))
	jobtest.ExpectPlan(t, fork.decideByRules(), infer.Skip, "only documents")

	s.Commit("Untested code", jobtest.Code)
	for _, token := range []string{"", h.Token("shop", store.Read), h.Token("other", store.Write)} {
		outsider := fork.with("CISAVE_HUB_TOKEN=" + token)
		if note := outsider.record("--status=passed", "--full"); strings.Contains(note, "recorded a full run") {
			t.Errorf("it says %q", note)
		}
	}
	// They share one outbox, in which the run of the other project's token still waits.
	for range 2 {
		result := s.Run(t, "history", "send")
		namesTheFile := strings.Contains(result.Stderr, s.Variables["CISAVE_OUTBOX"])
		if result.Code != cli.ExitFailed || !namesTheFile || !strings.Contains(result.Stderr, "delete its file") {
			t.Errorf("sending gives %+v", result)
		}
	}
	s.Commit("More docs", files{"NEWS": "x"})
	jobtest.ExpectPlan(t, s.decideByRules("--select=all"), infer.Run, "tax.py")
}

func TestAHubThatIsDownOrSlowMeansAFullRunThatIsSentLater(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"down": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"slow": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has left.
			<-r.Context().Done()
		},
		"a gateway": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) },
		"a filter":  func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusForbidden) },
		"not a hub": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		"a login":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			h := hubtest.Start(t, hubtest.SQLite(t))
			var broken atomic.Bool
			behind := httputil.NewSingleHostReverseProxy(testenv.Must(url.Parse(h.URL))(t))
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if broken.Load() {
					fault(w, r)
					return
				}
				behind.ServeHTTP(w, r)
			}))
			defer front.Close()
			s := sandboxOnHub(t, h).with("CISAVE_HISTORY=" + front.URL)
			s.record("--status=passed", "--full", "--suite=s")
			s.Commit("Docs", jobtest.Docs)
			jobtest.ExpectPlan(t, s.decideByRules("--suite=s"), infer.Skip, "")

			broken.Store(true)
			impatient := s.with("CISAVE_HUB_TIMEOUT=200ms")
			result := impatient.shell("echo ran; exit 3", "--suite=s", "--technique=abdalkareem19")
			if result.Stdout != "ran\n" || result.Code != 3 || !strings.Contains(result.Stderr, "sent later") {
				t.Errorf("got %+v", result)
			}

			broken.Store(false)
			s.Commit("More docs", files{"NEWS": "x"})
			plan := s.decideByRules("--suite=s")
			if plan.Action != infer.Run || !strings.Contains(fmt.Sprint(plan.Guards), "open-failure") {
				t.Errorf("the kept failure does not count in %+v", plan)
			}
			if sent := s.do("history send").Stdout; sent != "runs sent: 0\n" {
				t.Errorf("then it says %q", sent)
			}
		})
	}
}

func TestAHubsAddressHoldsNoSecret(t *testing.T) {
	result := cisave.Run(t, "decide", "-C", jobtest.NewShop(t).Dir, "--history", "https://me:hunter2@127.0.0.1/")
	namesTheVariable := strings.Contains(result.Stderr, "CISAVE_HUB_TOKEN")
	if result.Code != cli.ExitUsage || !namesTheVariable || strings.Contains(result.Stderr, "hunter2") {
		t.Errorf("got %+v", result)
	}
}
