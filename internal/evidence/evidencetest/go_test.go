package evidencetest

// In the scenarios for Go, a file is in the package that its folder names, and the module is called example.test/m.
// The line "check NAME CONDITION" stands for a test.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

var (
	goCheckLine = regexp.MustCompile(`(?m)^check (\w+) (.*)$`)
	packageLine = regexp.MustCompile(`(?m)^package `)
)

func expandGo(name, content string) string {
	if path.Ext(name) != ".go" || packageLine.MatchString(content) {
		return content
	}
	header := "package " + path.Base(path.Dir(name)) + "\n"
	if strings.HasSuffix(name, "_test.go") {
		header += `import "testing"` + "\n"
	}
	return header + goCheckLine.ReplaceAllString(content, "func $1(t *testing.T) { if !($2) { t.Fail() } }")
}

func goStage(command ...string) stage {
	open := func(t *testing.T, project files, args []string) sandbox {
		if testing.Short() {
			t.Skip("builds many programs")
		}
		testenv.Program(t, command[0])
		module := files{"go.mod": "module example.test/m\n\ngo 1.22\n"}
		s := newSandbox(t, together(module, project), slices.Concat(command, args, []string{"./..."})...)
		s.readOutcomes = outcomesIn("--- PASS", "--- FAIL")
		return s.with("GOPROXY=off")
	}
	bystander := files{"bystander/a_test.go": "check TestSpared_999 true\n"}
	return stage{open: open, expand: expandGo, bystander: bystander, bystanderID: otherBystanderID}
}

func TestGo(t *testing.T) {
	checkTogether(t, goStage("go", "test", "-v", "-count=1"), readScenarios(t, "go/names", "go/inputs"))
}

func TestGoEditsThatNeedTheirOwnRepository(t *testing.T) {
	checkEachAlone(t, goStage("go", "test", "-v", "-count=1"), readScenarios(t, "go/alone"))
}

func TestGosCacheOfResultsStaysInUseAndGivesTheLogs(t *testing.T) {
	t.Parallel()
	on := goStage("go", "test", "-v")
	reader := "import \"os\"\nfunc read() string { text, _ := os.ReadFile(\"in.txt\"); return string(text) }\n"
	project := on.open(t, on.expanded(files{
		"a/in.txt":    "1",
		"a/a_test.go": reader + "check TestBreaks_1 read() == \"1\"\n",
		"b/in.txt":    "1",
		"b/b_test.go": reader + "check TestSpared_1 read() == \"1\"\n",
	}), nil)
	project.makeOld("a/in.txt", "b/in.txt")
	project.runPlain()

	full := project.run()
	if strings.Count(full.Stdout, "(cached)") != 2 {
		t.Errorf("the results were not taken from the cache:\n%s%s", full.Stdout, full.Stderr)
	}
	project.branch("topic", files{"a/in.txt": "2"})
	project.expect(project.run(), "breaks_1!")
}

// makeOld gives files an earlier time. Go caches no result that rests on a file of the last two seconds.
func (s sandbox) makeOld(names ...string) {
	for _, name := range names {
		testenv.Check(s.t, os.Chtimes(filepath.Join(s.Dir, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
}

func TestGoTestsThatUseAServerRunAfterAnyChangeToCode(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	on := goStage("go", "test", "-v", "-count=1")
	client := fmt.Sprintf("import \"net/http\"\nfunc get() error { _, err := http.Get(%q); return err }\n", server.URL)
	project := on.open(t, on.expanded(files{
		"client/a_test.go": client + "check TestHolds_1 get() == nil\n",
		"other/a_test.go":  "check TestSpared_1 true\n",
		"server/a.go":      "const Limit = 1\n",
	}), nil)
	project.pass()

	project.branch("topic", on.expanded(files{"server/a.go": "const Limit = 2\n"}))
	project.expect(project.run(), "holds_1")
}
