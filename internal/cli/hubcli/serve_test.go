//go:build unix

package hubcli

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/remote"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/testenv"
)

const (
	runnerCount   = 50
	runsPerRunner = 8
	totalRuns     = runnerCount * runsPerRunner
)

func TestFiftyRunnersAndAKilledServerLoseNothing(t *testing.T) {
	hubtest.OnEach(t, killServerUnderLoad)
}

func killServerUnderLoad(t *testing.T, database string) {
	created := cisaveHub.OK(t, "token", "create", "shop", "--access", "write", "--database", database)
	server, url := startServer(t, database, "127.0.0.1:0")
	runners := openRunners(t, url, strings.TrimSpace(created.Stdout))

	var acknowledged []string
	for id := range addRuns(t, runners) {
		acknowledged = append(acknowledged, id)
		if len(acknowledged) == totalRuns/3 {
			testenv.Check(t, server.Process.Kill())
		}
	}
	if len(acknowledged) < totalRuns/3 {
		t.Fatalf("only %d runs were acknowledged, though the server was never killed", len(acknowledged))
	}
	if err := server.Wait(); err == nil || len(acknowledged) == totalRuns {
		t.Fatalf("the kill missed: %v", err)
	}

	server, _ = startServer(t, database, strings.TrimPrefix(url, "http://"))
	survivors := storedIDs(t, runners[0])
	for _, id := range acknowledged {
		if !survivors[id] {
			t.Errorf("the acknowledged run %s is gone", id)
		}
	}
	for _, runner := range runners {
		testenv.Must(runner.Send(t.Context()))(t)
	}
	if got := len(storedIDs(t, runners[0])); got != totalRuns {
		t.Errorf("with the outboxes sent, the hub has %d runs of %d", got, totalRuns)
	}

	http.DefaultClient.CloseIdleConnections()
	testenv.Check(t, server.Process.Signal(syscall.SIGTERM))
	testenv.Check(t, server.Wait())
}

// startServer runs "cisave-hub serve" as a process, and waits until it listens.
func startServer(t *testing.T, database, address string) (server *exec.Cmd, url string) {
	program := testenv.Must(os.Executable())(t)
	server = exec.CommandContext(t.Context(), program, "serve", "--listen", address)
	server.Env = append(os.Environ(), beCisaveHub+"=1", "CISAVE_HUB_DATABASE="+database, "GORACE=atexit_sleep_ms=0")
	log := testenv.Must(server.StderrPipe())(t)
	testenv.Check(t, server.Start())

	line, _ := bufio.NewReader(log).ReadString('\n')
	url, listening := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !listening {
		t.Fatalf("it says %q", line)
	}
	return server, url
}

// openRunners returns the hub's history as each of many CI runners sees it, with an outbox of its own.
func openRunners(t *testing.T, url, token string) []*remote.Store {
	var runners []*remote.Store
	for range runnerCount {
		variables := map[string]string{
			api.TokenVariable:    token,
			"CISAVE_OUTBOX":      t.TempDir(),
			"CISAVE_HUB_TIMEOUT": "2m",
		}
		getenv := func(name string) string { return variables[name] }
		runners = append(runners, testenv.Must(remote.Open(url, getenv))(t))
	}
	return runners
}

// addRuns has all runners record their runs at once. The channel gets the ID of each that the hub acknowledges.
func addRuns(t *testing.T, runners []*remote.Store) <-chan string {
	acknowledged := make(chan string)
	var running sync.WaitGroup
	for r, runner := range runners {
		running.Go(func() {
			for i := range runsPerRunner {
				addRun(t, runner, fmt.Sprintf("%d-%d", r, i), acknowledged)
			}
		})
	}
	go func() {
		running.Wait()
		close(acknowledged)
	}()
	return acknowledged
}

func addRun(t *testing.T, runner *remote.Store, commit string, acknowledged chan<- string) {
	record := history.Record{Run: history.Run{
		Subject:   history.Subject{Commit: commit},
		StartedAt: time.Now(),
		Status:    history.Passed,
		Action:    infer.Run,
	}}
	receipt, err := runner.Add(t.Context(), record)
	switch {
	case err != nil || receipt.Delivery == history.Dropped:
		t.Errorf("a run was lost: %+v, %v", receipt, err)
	case receipt.Delivery == history.Added:
		acknowledged <- testenv.Must(history.Seal(record))(t).ID
	}
}

// storedIDs returns the set of the IDs of the runs that the hub has.
func storedIDs(t *testing.T, runner *remote.Store) map[string]bool {
	ids := map[string]bool{}
	err := runner.Download(t.Context(), func(records []history.Sealed) error {
		for _, record := range records {
			testenv.Check(t, record.Check())
			ids[record.ID] = true
		}
		return nil
	})
	testenv.Check(t, err)
	return ids
}
