//go:build unix

package hubcli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func TestNoFormOfDatabaseShowsOrStoresItsPassword(t *testing.T) {
	// Whatever is taken for PostgreSQL leads to this empty folder of sockets, and so to no server.
	sockets := t.TempDir()
	t.Setenv("PGHOST", sockets)
	t.Chdir(t.TempDir())
	commands := [][]string{{"token", "list", "--database", "password=", "hunter2"}}
	for _, database := range []string{
		"host=" + sockets + " user=hub password=hunter2",
		" password = 'hunter2 x' dbname=hub",
		"password='hunter2",
		"user= password=hunter2",
		"dbname=hub,password=hunter2",
		"user= pasword=hunter2",
		`"user=hub password=hunter2"`,
		"User Id=hub;Password=hunter2",
		`{"password": "hunter2"}`,
		"postgres://hub:hunter2@/hub",
		"postgres://hub:hunter2@127.0.0.1:port/hub",
		"postgres:///hub:hunter2@db/hub",
		"postgres:///hub?password=hunter2",
		"postgres:/hub:hunter2@db/hub",
		"hub:hunter2@db/hub",
		"mysql://hub:hunter2@db/hub",
	} {
		commands = append(commands,
			[]string{"token", "list", "--database", database},
			[]string{"token", "create", "shop", "--database", database},
			[]string{"token", "create", "shop", "-database=" + database},
			[]string{"token", "create", database},
			[]string{"token", "list", "--database", "user=hub", database})
	}
	for _, args := range commands {
		result := cisaveHub.Run(t, args...)
		if result.Code == cli.ExitOK || strings.Contains(result.Stdout+result.Stderr, "hunter2") {
			t.Errorf("%q gives %+v", args, result)
		}
	}
	files := testenv.Must(os.ReadDir("."))(t)
	if len(files) > 0 {
		t.Errorf("these files were made: %v", files)
	}
}

func TestTheKeywordFormIsPostgreSQL(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		cisaveHub.OK(t, "token", "create", "shop", "--database", database)
		if strings.HasPrefix(database, "postgres") {
			config := testenv.Must(pgx.ParseConfig(database))(t)
			database = fmt.Sprintf("host=%s port=%d user=%s password='%s' dbname=%s search_path=%s",
				config.Host, config.Port, config.User, config.Password,
				config.Database, config.RuntimeParams["search_path"])
			absent := database + " dbname=absent"
			cisaveHub.Fails(t, cli.ExitFailed, "no database of that name", "token", "list", "--database", absent)
		}
		listed := cisaveHub.With("CISAVE_HUB_DATABASE="+database).OK(t, "token", "list").Stdout
		if !strings.Contains(listed, "shop") {
			t.Errorf("got %q", listed)
		}
	})
}

func TestAFileNamedLikeSettingsIsNotPassedOver(t *testing.T) {
	t.Setenv("PGHOST", t.TempDir())
	t.Chdir(t.TempDir())
	cisaveHub.OK(t, "token", "create", "shop", "--database", "hub.db")
	testenv.Check(t, os.Rename("hub.db", "env=prod.db"))
	listed := cisaveHub.OK(t, "token", "list", "--database", "env=prod.db").Stdout
	if !strings.Contains(listed, "shop") {
		t.Errorf("got %q", listed)
	}
	testenv.Check(t, os.Rename("env=prod.db", "user=hub password=hunter2"))
	cisaveHub.Fails(t, cli.ExitFailed, "rename it", "token", "list", "--database", "user=hub password=hunter2")
}

func TestManagingTokensAndProjects(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		admin := cisaveHub.With("CISAVE_HUB_DATABASE=" + database)
		secret := strings.TrimSpace(admin.OK(t, "token", "create", "shop", "--label", "forks").Stdout)
		admin.OK(t, "token", "create", "zlib", "--access", "write")
		listed := admin.OK(t, "token", "list", "--format", "json").Stdout
		tokens := clitest.Decode[[]store.Token](t, listed)
		if len(tokens) != 2 || tokens[0].Access != store.Read || tokens[0].Label != "forks" {
			t.Fatalf("got %s", listed)
		}
		if strings.Contains(listed, secret) {
			t.Error("the list shows a token's secret")
		}

		admin.OK(t, "token", "revoke", tokens[0].ID)
		admin.Fails(t, cli.ExitFailed, "no token with that ID", "token", "revoke", tokens[0].ID)
		admin.Fails(t, cli.ExitUsage, "no name for a project", "token", "create", "Shop/x")

		admin.Fails(t, cli.ExitFailed, `no project "zlb"`, "project", "shop", "--public", "--share-with", "zlb")
		for _, step := range []struct{ flag, want string }{
			{"--share-with=zlib", "private, and shares its components with zlib"},
			{"--public", "public, and shares its components with zlib"},
			{"--unshare=zlib", "public, and shares its components with no project"},
			{"--public=false", "private"},
		} {
			if got := admin.OK(t, "project", "shop", step.flag).Stdout; !strings.Contains(got, step.want) {
				t.Errorf("%s gives %q", step.flag, got)
			}
		}
		admin.OK(t, "prune", "shop")
	})
}

func TestAMistypedDatabaseIsNotTakenForAnEmptyOne(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "typo.db")
	cisaveHub.Fails(t, cli.ExitFailed, "--database", "token", "list", "--database", absent)
}
