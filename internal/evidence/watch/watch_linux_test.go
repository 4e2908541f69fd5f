package watch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

var folders = []string{".", "docs", "src/deep", "missing/folder", "README.md"}

func newCheckout(t testing.TB) *gittest.Repo {
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{
		".gitignore": "build/\n", "README.md": "a", "docs/guide.md": "b", "src/deep/code.py": "c",
	})
	repo.Write(gittest.Files{"build/ignored.txt": "d"})
	return repo
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func start(t *testing.T, root string) *Watch {
	t.Helper()
	gitDir := shell(t, root, "git rev-parse --absolute-git-dir")
	return testenv.Must(Start(root, folders, gitDir))(t)
}

func watched(t *testing.T, root, script string) Seen {
	t.Helper()
	w := start(t, root)
	shell(t, root, script)
	return testenv.Must(w.Stop())(t)
}

func names[V any](set map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(set)), " ") }

func TestWhatIsSeen(t *testing.T) {
	type paths struct{ Opened, Listed, Written string }
	for name, c := range map[string]struct {
		before, script string
		want           paths
	}{
		"nothing":           {script: "test -f README.md; cat build/ignored.txt"},
		"a read":            {script: "cat src/deep/code.py", want: paths{Opened: "src/deep/code.py"}},
		"a program":         {"cp /bin/sh docs/sh", "docs/sh -c :", paths{Opened: "docs/sh"}},
		"lists":             {script: "ls . src build", want: paths{Listed: ". build src"}},
		"a new file":        {script: "echo >docs/new", want: paths{Opened: "docs/new", Written: "docs/new"}},
		"a new mode":        {script: "chmod +x README.md", want: paths{Opened: "README.md", Written: "README.md"}},
		"a file moved away": {script: "mv README.md build", want: paths{Opened: "README.md", Written: "README.md"}},
		"a deleted folder":  {script: "rm docs/guide.md; rmdir docs", want: paths{Written: "docs docs/guide.md"}},
		"a folder made anew": {
			script: "rm docs/guide.md; rmdir docs; mkdir docs; echo >docs/guide.md",
			want:   paths{Opened: "docs/guide.md", Written: "docs docs/guide.md"},
		},
		"a renamed folder": {
			script: "mv src build; cat build/src/deep/code.py", want: paths{Opened: "src/deep/code.py", Written: "src"},
		},
		"odd bytes": {
			`echo >"$(printf 'docs/a\n\377 b')"`, `cat "$(printf 'docs/a\n\377 b')"`, paths{Opened: "docs/a\n\xff b"},
		},
		"a symbolic link":    {"ln -s docs link", "cat link/guide.md", paths{Opened: "docs/guide.md link"}},
		"a link from afar":   {"ln -s ../README.md build/link", "cat build/link", paths{Opened: "README.md"}},
		"an older hard link": {"ln README.md build/link", "cat build/link", paths{Opened: "README.md"}},
		"a passing hard link": {
			script: "ln README.md build/link; cat build/link; rm build/link", want: paths{Opened: "README.md"},
		},
		"a submodule": {"git clone -q . docs/theme", "cat docs/theme/README.md", paths{Opened: "docs/theme"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := newCheckout(t).Dir
			shell(t, root, c.before)
			seen := watched(t, root, c.script)
			got := paths{names(seen.Opened), names(seen.Listed), names(seen.Written)}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheRootMayBeALink(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	testenv.Check(t, os.Symlink(newCheckout(t).Dir, link))
	if got := names(watched(t, link, "cat README.md").Opened); got != "README.md" {
		t.Errorf("opened %q", got)
	}
}

func TestTheStandardInputCountsAsOpened(t *testing.T) {
	root := newCheckout(t).Dir
	file := testenv.Must(os.Open(filepath.Join(root, "README.md")))(t)
	defer file.Close()
	original := testenv.Must(unix.Dup(0))(t)
	testenv.Check(t, unix.Dup3(int(file.Fd()), 0, 0))
	t.Cleanup(func() { testenv.Check(t, errors.Join(unix.Dup3(original, 0, 0), unix.Close(original))) })

	if got := names(watched(t, root, ":").Opened); got != "README.md" {
		t.Errorf("opened %q", got)
	}
}

func TestReadsOfGit(t *testing.T) {
	for layout, script := range map[string]string{
		"loose objects":     "git clone -q . build/it",
		"packed objects":    "git clone -q --no-local . build/it; git -C build/it gc -q",
		"borrowed objects":  "git clone -q --shared . build/it",
		"a linked worktree": "git worktree add -q build/it",
	} {
		t.Run(layout, func(t *testing.T) {
			origin := newCheckout(t).Dir
			shell(t, origin, script)
			for command, want := range map[string]bool{
				"cat README.md":                 false,
				"git rev-parse HEAD":            false,
				"git rev-parse --show-toplevel": false,
				"git branch --show-current":     false,
				"git rev-parse --short HEAD":    layout == "borrowed objects",
				"git diff":                      true,
				"git ls-files":                  true,
				"git status":                    true,
				"git ls-tree HEAD":              true,
				"git show HEAD:README.md":       true,
			} {
				seen := watched(t, filepath.Join(origin, "build/it"), command)
				if (len(seen.ReadGit) > 0) != want || seen.Opened[".git"] != nil {
					t.Errorf("%s: ReadGit is %v, and opened are %q", command, seen.ReadGit, names(seen.Opened))
				}
			}
		})
	}
}

func TestATimeIsBetweenTheOpeningAndTheStop(t *testing.T) {
	root := newCheckout(t).Dir
	w := start(t, root)
	before := time.Now()
	shell(t, root, "cat README.md")
	times := testenv.Must(w.Stop())(t).Opened["README.md"]
	if len(times) != 1 || times[0].Before(before) || times[0].After(time.Now()) {
		t.Errorf("opened after %v, and noticed at %v", before, times)
	}

	shell(t, root, "cat docs/guide.md")
	if got := names(testenv.Must(w.Stop())(t).Opened); got != "README.md" {
		t.Errorf("a second Stop gave %q", got)
	}
}

func TestCloseTimesAreMerged(t *testing.T) {
	seen := Seen{Opened: map[string][]time.Time{}}
	first := time.Now()
	for step := range 9 {
		seen.noteOpened("a", first.Add(time.Duration(step)*Resolution/4))
	}
	want := []time.Time{first, first.Add(Resolution), first.Add(2 * Resolution)}
	if diff := cmp.Diff(want, seen.Opened["a"]); diff != "" {
		t.Error(diff)
	}
}

func TestAnOverflowIsAnError(t *testing.T) {
	setting := testenv.Must(os.ReadFile("/proc/sys/fs/inotify/max_queued_events"))(t)
	limit := testenv.Must(strconv.Atoi(strings.TrimSpace(string(setting))))(t)
	if limit > 1<<20 {
		t.Skipf("a queue of %d events takes too long to fill", limit)
	}
	root := newCheckout(t).Dir
	w := start(t, root)
	testenv.Check(t, w.queue.interrupt())
	testenv.Check(t, <-w.readerEnded)

	// The kernel merges an event with the one before if they are alike, so two files take turns.
	files := []string{"README.md", "docs/guide.md"}
	for i := range limit + 1 {
		testenv.Must(os.ReadFile(filepath.Join(root, files[i%2])))(t)
	}
	w.readerEnded <- w.queue.follow(w.note)
	if _, err := w.Stop(); !errors.Is(err, errOverflow) {
		t.Errorf("got %v", err)
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	root := newCheckout(t).Dir
	gitDir := filepath.Join(root, ".git")
	failure := func(_ *Watch, err error) error { return err }
	for want, err := range map[string]error{
		"no such file":              failure(Start(filepath.Join(root, "missing"), nil, gitDir)),
		"not a directory":           failure(Start(filepath.Join(root, "README.md"), nil, gitDir)),
		"git's objects":             failure(Start(root, nil, root)),
		"not a path within":         failure(Start(root, []string{"../other"}, gitDir)),
		"check out on a local disk": checkFileSystem("/proc"),
		"max_user_watches":          explainRefusal(root, unix.ENOSPC),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkTenThousandFolders(b *testing.B) {
	repo := newCheckout(b)
	root := repo.Dir
	var many []string
	for i := range 10_000 {
		folder := fmt.Sprintf("%d/%d", i/100, i%100)
		repo.Write(gittest.Files{folder + "/file": "text"})
		many = append(many, folder)
	}
	var starting time.Duration
	for b.Loop() {
		before := time.Now()
		w := testenv.Must(Start(root, many, filepath.Join(root, ".git")))(b)
		starting += time.Since(before)
		testenv.Must(w.Stop())(b)
	}
	b.ReportMetric(float64(starting.Nanoseconds())/float64(b.N), "start-ns/op")
}
