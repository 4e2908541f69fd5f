//go:build unix

package hubcli

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/remote"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

var cisaveHub = clitest.Runner{Program: Command}

// A server can only be killed as a process, so the test program doubles as cisave-hub.
func TestMain(m *testing.M) {
	if os.Getenv("BE_CISAVE_HUB") != "" {
		cli.Main(Command)
	}
	m.Run()
}

func serve(t *testing.T, database, address string) (server *exec.Cmd, url string) {
	server = exec.CommandContext(t.Context(), testenv.Must(os.Executable())(t), "serve", "--listen", address)
	server.Env = append(os.Environ(), "BE_CISAVE_HUB=1", "CISAVE_HUB_DATABASE="+database, "GORACE=atexit_sleep_ms=0")
	log := testenv.Must(server.StderrPipe())(t)
	testenv.Check(t, server.Start())
	line, _ := bufio.NewReader(log).ReadString('\n')
	url, listening := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !listening {
		t.Fatalf("it says %q", line)
	}
	return server, url
}

func TestFiftyRunnersAndAKilledServerLoseNothing(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		const runners, each = 50, 8
		token := strings.TrimSpace(cisaveHub.OK(t, "token", "create", "shop", "--access", "write", "--database", database).Stdout)
		server, url := serve(t, database, "127.0.0.1:0")
		var all []*remote.Store
		var acknowledged sync.Map
		var count atomic.Int64
		var running sync.WaitGroup
		for r := range runners {
			variables := map[string]string{hub.TokenVariable: token, "CISAVE_OUTBOX": t.TempDir(), "CISAVE_HUB_TIMEOUT": "2m"}
			runner := testenv.Must(remote.Open(url, func(name string) string { return variables[name] }))(t)
			all = append(all, runner)
			running.Go(func() {
				for i := range each {
					run := history.Run{Subject: history.Subject{Commit: fmt.Sprint(r, "-", i)}, StartedAt: time.Now(), Status: history.Passed, Action: infer.Run}
					if delivery, err := runner.Add(t.Context(), history.Record{Run: run}); delivery == hub.Acknowledged {
						acknowledged.Store(testenv.Must(history.Seal(history.Record{Run: run}))(t).ID, true)
						if count.Add(1) == runners*each/3 {
							testenv.Check(t, server.Process.Kill())
						}
					} else if delivery != hub.Kept {
						t.Errorf("a run was lost: %v", err)
					}
				}
			})
		}
		running.Wait()
		if err := server.Wait(); err == nil || count.Load() == runners*each {
			t.Fatalf("the kill missed: %v", err)
		}

		server, _ = serve(t, database, strings.TrimPrefix(url, "http://"))
		stored := func() map[string]bool {
			store := testenv.Must(sqlite.Create(t.Context(), t.TempDir()))(t)
			ids := map[string]bool{}
			defer store.Close()
			testenv.Check(t, all[0].CopyTo(t.Context(), store))
			for _, sealed := range testenv.Must(store.AllSealed(t.Context()))(t) {
				ids[sealed.ID] = true
			}
			return ids
		}
		survivors := stored()
		for id := range acknowledged.Range {
			if !survivors[id.(string)] {
				t.Errorf("the acknowledged run %s is gone", id)
			}
		}
		for _, runner := range all {
			testenv.Must(runner.Send(t.Context()))(t)
		}
		if got := len(stored()); got != runners*each {
			t.Errorf("with the outboxes sent, the hub has %d runs of %d", got, runners*each)
		}
		http.DefaultClient.CloseIdleConnections()
		testenv.Check(t, server.Process.Signal(syscall.SIGTERM))
		testenv.Check(t, server.Wait())
	})
}

func TestManagingTokensAndProjects(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		admin := cisaveHub.With("CISAVE_HUB_DATABASE=" + database)
		secret := strings.TrimSpace(admin.OK(t, "token", "create", "shop", "--label", "forks").Stdout)
		admin.OK(t, "token", "create", "zlib", "--access", "write")
		listed := admin.OK(t, "token", "list", "--format", "json").Stdout
		tokens := clitest.Decode[[]store.Token](t, listed)
		if len(tokens) != 2 || tokens[0].Access != store.Read || tokens[0].Label != "forks" || strings.Contains(listed, secret) {
			t.Errorf("got %s", listed)
		}
		admin.OK(t, "token", "revoke", tokens[0].ID)
		admin.Fails(t, cli.ExitFailed, "no token with that ID", "token", "revoke", tokens[0].ID)
		admin.Fails(t, cli.ExitUsage, "no name for a project", "token", "create", "Shop/x")
		admin.Fails(t, cli.ExitFailed, `no project "zlb"`, "project", "shop", "--public", "--share-with", "zlb")
		for _, step := range [][2]string{
			{"--share-with=zlib", "private, and shares its components with zlib"},
			{"--public", "public, and shares its components with zlib"},
			{"--unshare=zlib", "public, and shares its components with no project"},
			{"--public=false", "private"},
		} {
			if got := admin.OK(t, "project", "shop", step[0]).Stdout; !strings.Contains(got, step[1]) {
				t.Errorf("%s gives %q", step[0], got)
			}
		}
		admin.OK(t, "prune", "shop")
	})
	cisaveHub.Fails(t, cli.ExitFailed, "--database", "token", "list", "--database", filepath.Join(t.TempDir(), "typo.db"))
}
