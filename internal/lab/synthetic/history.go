package synthetic

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const modules = 6

// history invents a Python project's commits, as a git fast-import script, and their builds.
type history struct {
	random  *rand.Rand
	script  strings.Builder
	commits int // also the mark of the newest
	builds  []build
}

type build struct {
	commit, pullRequest int
	failed              bool
	failedTest          string
	seconds             int
}

// branch is a line of work.
type branch struct {
	ref         string
	pullRequest int
	tip         int
	files       map[string]string
	// broken names the test that fails until a commit mends it.
	broken string
}

func commitTime(mark int) time.Time {
	return time.Date(2020, 1, 6, 9, 0, 0, 0, time.UTC).Add(time.Duration(mark) * 5 * time.Hour)
}

func modulePath(i int) string { return fmt.Sprintf("shop/part%d.py", i) }
func testPath(i int) string   { return fmt.Sprintf("tests/test_part%d.py", i) }

func newHistory(random *rand.Rand, builds int) *history {
	h := &history{random: random}
	main := &branch{ref: "refs/heads/main", files: map[string]string{"README.md": "# A synthetic project\n", "requirements.txt": "pytest\n"}}
	for i := range modules {
		main.files[modulePath(i)] = "LIMIT = 0\n"
		if i%3 > 0 {
			main.files[modulePath(i)] = fmt.Sprintf("from . import part%d\nLIMIT = 0\n", i-1)
		}
		main.files[testPath(i)] = fmt.Sprintf("from shop import part%d\n\ndef test_limit():\n    assert part%d.LIMIT >= 0\n", i, i)
	}
	h.commit(main, "Create the synthetic project", 0)
	for len(h.builds) < builds {
		if random.IntN(3) > 0 {
			h.work(main)
		} else {
			h.pullRequest(main)
		}
	}
	return h
}

func (h *history) pullRequest(main *branch) {
	topic := *main
	topic.pullRequest = h.commits
	topic.files = maps.Clone(main.files)
	topic.ref = fmt.Sprintf("refs/pull/%d/head", topic.pullRequest)
	for range 1 + h.random.IntN(3) {
		h.work(&topic)
	}
	if topic.broken == "" {
		main.files = topic.files
		main.broken = ""
		h.commit(main, fmt.Sprintf("Merge pull request #%d", topic.pullRequest), topic.tip)
	}
}

// work makes one commit. Only changes to code or dependencies break the build.
func (h *history) work(b *branch) {
	part := h.random.IntN(modules)
	path := modulePath(part)
	line := fmt.Sprintf("LIMIT = %d", h.commits)
	message := "Change the limit"
	risk := 0.2
	switch draw := h.random.IntN(10); {
	case b.broken != "" && draw < 7:
		b.broken = ""
		message = "Fix the failing test"
	case draw < 2:
		path = "README.md"
		line = fmt.Sprint("Note ", h.commits)
		message = "Update readme"
		risk = 0
	case draw < 4:
		line = fmt.Sprint("# Note ", h.commits)
		message = "Add a comment"
		risk = 0
	case draw < 5:
		path = "requirements.txt"
		line = fmt.Sprint("package-", h.commits)
		message = "Add a dependency"
	case draw < 6:
		path = testPath(part)
		line = fmt.Sprintf("def test_case_%d():\n    pass", h.commits)
		message = "Add a test"
	}
	b.files[path] += line + "\n"
	if h.random.Float64() < risk {
		b.broken = testPath(part)
	}
	h.commit(b, message, 0)
}

// commit records the branch's files, with a second parent if merged is not zero, and builds them.
func (h *history) commit(b *branch, message string, merged int) {
	h.commits++
	fmt.Fprintf(&h.script, "commit %s\nmark :%d\ncommitter Synthetic <synthetic-%d@example.invalid> %d +0000\ndata %d\n%s\n",
		b.ref, h.commits, h.random.IntN(3), commitTime(h.commits).Unix(), len(message), message)
	if b.tip != 0 {
		fmt.Fprintf(&h.script, "from :%d\n", b.tip)
	}
	if merged != 0 {
		fmt.Fprintf(&h.script, "merge :%d\n", merged)
	}
	for _, path := range slices.Sorted(maps.Keys(b.files)) {
		fmt.Fprintf(&h.script, "M 100644 inline %s\ndata %d\n%s\n", path, len(b.files[path]), b.files[path])
	}
	h.script.WriteString("\n")
	b.tip = h.commits
	flaky := h.random.IntN(60) == 0
	h.builds = append(h.builds, build{commit: b.tip, pullRequest: b.pullRequest, failed: b.broken != "" || flaky, failedTest: b.broken, seconds: 200 + h.random.IntN(200)})
}

// testResults returns a table in which each test takes twice as long as the one before.
func (h *history) testResults() string {
	var rows strings.Builder
	rows.WriteString("build,test,seconds,outcome\n")
	for i, b := range h.builds {
		for part := range modules {
			outcome := "passed"
			if b.failedTest == testPath(part) {
				outcome = "failed"
			}
			fmt.Fprintf(&rows, "%d,%s,%.3f,%s\n", i+1, testPath(part), float64(b.seconds<<part)/(1<<modules), outcome)
		}
	}
	return rows.String()
}
