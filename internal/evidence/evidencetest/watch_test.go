package evidencetest

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

const workflow = "on: [push, pull_request]\njobs:\n  test:\n    steps:\n      - run: cisave run -- sh check.sh\n"

// watchedProject returns a project that is checked by a script, which prints "checked" and then runs some commands.
func watchedProject(commands string) files {
	return files{
		"check.sh":                   "echo checked\n" + commands + "\n",
		"Makefile":                   "test:\n\t@sh check.sh\n",
		"README.md":                  "A shop\n",
		"CHANGELOG.md":               "Nothing yet\n",
		"docs/usage.md":              "Usage\n",
		"docs/old.md":                "Old\n",
		"examples/first.md":          "An example\n",
		"src/read.c":                 "int one;\n",
		"src/unread.c":               "int two;\n",
		".github/dependabot.yml":     "version: 2\n",
		".github/workflows/test.yml": workflow,
		".github/workflows/docs.yml": "on: push\n",
	}
}

// onGitHub returns the job of the workflow test.yml, for a push to main or for another branch's pull request.
func (s sandbox) onGitHub(branch string) sandbox {
	event, ref := "pull_request", "refs/pull/7/merge"
	if branch == "main" {
		event, ref = "push", "refs/heads/main"
	}
	return s.with("GITHUB_ACTIONS=true", "GITHUB_JOB=test", "GITHUB_EVENT_NAME="+event, "GITHUB_REF="+ref,
		"GITHUB_REPOSITORY=a/shop", "GITHUB_WORKFLOW_REF=a/shop/.github/workflows/test.yml@"+ref)
}

// expectAfter makes a change on a new branch, and checks whether the watched command runs.
func (s sandbox) expectAfter(branch string, change files, runs bool) {
	s.t.Helper()
	s.branch(branch, change)
	r := s.onGitHub(branch).fork().run()
	if strings.Contains(r.Stdout, "checked") != runs {
		s.t.Errorf("on the branch %s, the command should run: %v\n%s", branch, runs, r.Stderr)
	}
}

func TestAWatchedCommandIsSkippedOnlyForFilesThatNothingUses(t *testing.T) {
	t.Parallel()
	project := watchedProject("cat docs/usage.md src/read.c examples/*.md; test -e docs/old.md")
	s := newSandbox(t, project, "sh", "check.sh")
	s.onGitHub("main").pass()
	for branch, c := range map[string]struct {
		change files
		runs   bool
	}{
		"readme":           {files{"README.md": "Reworded\n"}, false},
		"changelog":        {files{"CHANGELOG.md": "Something\n"}, false},
		"new-document":     {files{"docs/new.md": "New\n"}, false},
		"bot":              {files{".github/dependabot.yml": "version: 2 # Edited\n"}, false},
		"other-workflow":   {files{".github/workflows/docs.yml": "on: pull_request\n"}, false},
		"read-document":    {files{"docs/usage.md": "Reworded\n"}, true},
		"listed-document":  {files{"examples/second.md": "Another\n"}, true},
		"deleted-document": {files{"docs/old.md": gittest.Deleted}, true},
		"own-workflow":     {files{".github/workflows/test.yml": workflow + "    env: {A: b}\n"}, true},
		"read-source":      {files{"src/read.c": "int three;\n"}, true},
		"unread-source":    {files{"src/unread.c": "int three;\n"}, true},
		"readme-and-code":  {files{"README.md": "Reworded\n", "src/new.c": ""}, true},
	} {
		s.expectAfter(branch, c.change, c.runs)
	}
}

func TestMakeIsSkippedFromItsSecondRun(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, watchedProject("cat src/read.c"), testenv.Program(t, "make"), "test")
	s.expectAfter("before", files{"README.md": "Reworded\n"}, true)
	s.Git("checkout", "-q", "main")
	s.onGitHub("main").pass()
	s.expectAfter("after", files{"README.md": "Reworded\n"}, false)
}

func TestACommandThatMaySeeADocumentWithoutOpeningItRuns(t *testing.T) {
	t.Parallel()
	for name, commands := range map[string]string{
		"git-show":  "git show HEAD:README.md",
		"git-grep":  "git grep --cached shop",
		"copy":      `copy=$(mktemp -d); cp -R . "$copy"; grep shop "$copy/README.md"; rm -rf "$copy"`,
		"hard-link": `ln README.md generated.md; cat generated.md; rm generated.md`,
	} {
		s := newSandbox(t, watchedProject(commands), "sh", "check.sh")
		s.onGitHub("main").pass()
		s.expectAfter(name, files{"README.md": "Reworded\n"}, true)
	}
}
