package synthetic

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// These constants shape every generated project.
const (
	// modules is the number of Python modules, each of which has one test file.
	modules = 6
	// The modules form chains of this length, in which each imports the one before.
	importChainLength = 3
	authors           = 3

	// One piece of work in this many is a pull request. The others are pushed to the main branch.
	pullRequestOneIn      = 3
	maxPullRequestCommits = 3
	// breakChance is the chance that a change to code or dependencies breaks a test.
	breakChance = 0.2
	// One build in this many fails for no reason, and names no test.
	flakyOneIn = 60

	minBuildSeconds = 200
	maxBuildSeconds = 400
	commitInterval  = 5 * time.Hour
)

// history invents the commits of a Python project, and a build for each.
// Tests rely on the histories of fixed seeds, so the order of its random draws must not change.
type history struct {
	random *rand.Rand
	// script holds the commits as input for git fast-import.
	script strings.Builder
	// commits counts the commits so far. They are numbered from 1, and a commit's number is its mark in the script.
	commits int
	builds  []build
}

type build struct {
	// number is both the build's ID and the number of its commit.
	number int
	// pullRequest is zero on the main branch.
	pullRequest int
	failed      bool
	failedTest  string
	seconds     int
}

// branch is the main branch, or that of a pull request.
type branch struct {
	ref         string
	pullRequest int
	// tip is the number of the newest commit, or noCommit.
	tip int
	// files maps each path to its content.
	files map[string]string
	// brokenTest is the path of the test that fails until a commit mends it. It is empty if all pass.
	brokenTest string
}

const noCommit = 0

func commitTime(number int) time.Time {
	start := time.Date(2020, time.January, 6, 9, 0, 0, 0, time.UTC)
	return start.Add(time.Duration(number) * commitInterval)
}

func modulePath(module int) string { return fmt.Sprintf("shop/part%d.py", module) }
func testPath(module int) string   { return fmt.Sprintf("tests/test_part%d.py", module) }

// newHistory invents commits until there are at least the given number of builds.
func newHistory(random *rand.Rand, builds int) *history {
	h := &history{random: random}
	main := &branch{ref: "refs/heads/main", files: initialFiles()}
	h.commit(main, "Create the synthetic project", noCommit)
	for len(h.builds) < builds {
		if random.IntN(pullRequestOneIn) == 0 {
			h.addPullRequest(main)
		} else {
			h.addChange(main)
		}
	}
	return h
}

func initialFiles() map[string]string {
	const testSource = "from shop import part%[1]d\n\ndef test_limit():\n    assert part%[1]d.LIMIT >= 0\n"

	files := map[string]string{
		"README.md":        "# A synthetic project\n",
		"requirements.txt": "pytest\n",
	}
	for module := range modules {
		imports := ""
		if module%importChainLength > 0 {
			imports = fmt.Sprintf("from . import part%d\n", module-1)
		}
		files[modulePath(module)] = imports + "LIMIT = 0\n"
		files[testPath(module)] = fmt.Sprintf(testSource, module)
	}
	return files
}

// addPullRequest makes a few commits on a new branch, and merges it unless it ends with a broken test.
func (h *history) addPullRequest(main *branch) {
	number := h.commits
	topic := &branch{
		ref:         fmt.Sprintf("refs/pull/%d/head", number),
		pullRequest: number,
		tip:         main.tip,
		files:       maps.Clone(main.files),
		brokenTest:  main.brokenTest,
	}
	for range 1 + h.random.IntN(maxPullRequestCommits) {
		h.addChange(topic)
	}

	if topic.brokenTest == "" {
		main.files = topic.files
		main.brokenTest = ""
		h.commit(main, fmt.Sprintf("Merge pull request #%d", number), topic.tip)
	}
}

// addChange makes one commit, which adds a line to a file, and may mend or break a test.
func (h *history) addChange(b *branch) {
	module := h.random.IntN(modules)
	change := h.drawChange(module, b.brokenTest != "")

	b.files[change.path] += change.line + "\n"
	if change.mends {
		b.brokenTest = ""
	}
	if h.random.Float64() < change.breakChance {
		b.brokenTest = testPath(module)
	}
	h.commit(b, change.message, noCommit)
}

// change is a line to add to a file.
type change struct {
	message    string
	path, line string
	// mends means that the change repairs the branch's broken test.
	mends       bool
	breakChance float64
}

// drawChange picks a kind of change. On a broken branch it is most often a fix. Prose and comments break nothing.
func (h *history) drawChange(module int, broken bool) change {
	// The number of commits makes each line unique.
	serial := h.commits
	c := change{path: modulePath(module), line: fmt.Sprint("LIMIT = ", serial), breakChance: breakChance}

	tenth := h.random.IntN(10)
	switch {
	case broken && tenth < 7:
		c.message = "Fix the failing test"
		c.mends = true
	case tenth < 2:
		c.message = "Update readme"
		c.path = "README.md"
		c.line = fmt.Sprint("Note ", serial)
		c.breakChance = 0
	case tenth < 4:
		c.message = "Add a comment"
		c.line = fmt.Sprint("# Note ", serial)
		c.breakChance = 0
	case tenth < 5:
		c.message = "Add a dependency"
		c.path = "requirements.txt"
		c.line = fmt.Sprint("package-", serial)
	case tenth < 6:
		c.message = "Add a test"
		c.path = testPath(module)
		c.line = fmt.Sprintf("def test_case_%d():\n    pass", serial)
	default:
		c.message = "Change the limit"
	}
	return c
}

// commit records the branch's files, and builds them. The commit has a second parent unless merged is noCommit.
func (h *history) commit(b *branch, message string, merged int) {
	h.commits++
	h.writeCommit(b, message, merged)
	b.tip = h.commits

	flaky := h.random.IntN(flakyOneIn) == 0
	seconds := minBuildSeconds + h.random.IntN(maxBuildSeconds-minBuildSeconds)
	h.builds = append(h.builds, build{
		number:      h.commits,
		pullRequest: b.pullRequest,
		failed:      b.brokenTest != "" || flaky,
		failedTest:  b.brokenTest,
		seconds:     seconds,
	})
}

// writeCommit adds the newest commit to the script.
func (h *history) writeCommit(b *branch, message string, merged int) {
	script := &h.script
	author := h.random.IntN(authors)
	when := commitTime(h.commits).Unix()

	fmt.Fprintf(script, "commit %s\nmark :%d\n", b.ref, h.commits)
	fmt.Fprintf(script, "committer Synthetic <synthetic-%d@example.invalid> %d +0000\n", author, when)
	fmt.Fprintf(script, "data %d\n%s\n", len(message), message)
	if b.tip != noCommit {
		fmt.Fprintf(script, "from :%d\n", b.tip)
	}
	if merged != noCommit {
		fmt.Fprintf(script, "merge :%d\n", merged)
	}
	for _, path := range slices.Sorted(maps.Keys(b.files)) {
		content := b.files[path]
		fmt.Fprintf(script, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	script.WriteString("\n")
}
