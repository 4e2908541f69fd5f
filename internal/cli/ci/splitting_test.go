//go:build unix

package ci

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/jobtest"
)

// runShards makes a plan for as many shards as there are lists of arguments, and gives each list to one shard.
// It returns the letters of the tests that ran, sorted, and whether every shard passed.
func (s runnerSandbox) runShards(arguments ...[]string) (ran string, passed bool) {
	s.t.Helper()
	plan := newPlanFile(s.t)
	s.do("decide", "--suite=unit", "--shards", fmt.Sprint(len(arguments)), "--out", plan)
	passed = true
	for i, extra := range arguments {
		shard := fmt.Sprintf("%d/%d", i+1, len(arguments))
		result := s.runCommand([]string{"--suite=unit", "--plan", plan, "--shard", shard}, extra...)
		s.t.Log(result.Stderr)
		passed = passed && result.Code == 0
	}
	return sortLetters(s.takeRan()), passed
}

// splitters gives, for each runner, the arguments with which it runs only a, and only b.
var splitters = map[string]struct {
	project      func(*testing.T) project
	onlyA, onlyB []string
}{
	"go packages":  {goProjectWithoutPackages, []string{"./a"}, []string{"./b"}},
	"go names":     {goProject, []string{"-run=TestA"}, []string{"-run=TestB"}},
	"pytest paths": {pytestProject, []string{"test_a.py"}, []string{"test_b.py"}},
	"pytest names": {pytestProject, []string{"-k", "test_a.py"}, []string{"-k", "test_b.py"}},
	"jest paths":   {jestProject, []string{`a\.test`}, []string{`b\.test`}},
	"jest names":   {jestProject, []string{"-t", "^a$"}, []string{"-t", "^b$"}},
	"rspec":        {rspecProject, []string{"spec/a_spec.rb"}, []string{"spec/b_spec.rb"}},
}

func goProjectWithoutPackages(t *testing.T) project {
	p := goProject(t)
	p.command = []string{"go", "test", "-count=1"}
	return p
}

func TestShardsWhoseCommandsSplitTooLoseNoTest(t *testing.T) {
	for name, c := range splitters {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			s := newRunnerSandbox(t, c.project(t))
			// With no times, the plan gives a to the first shard and b to the second.
			if ran, passed := s.runShards(c.onlyB, c.onlyA); ran != "ab" || !passed {
				t.Fatalf("the first shards ran %q, and passed is %v", ran, passed)
			}
			// Only the first shard has work now, and its command does not run it.
			s.Git("checkout", "-qb", "topic")
			s.setValue("a", 9)
			if ran, passed := s.runShards(c.onlyB, c.onlyA); passed {
				t.Errorf("the next shards ran %q, and passed", ran)
			}
		})
	}
}

// Maven cannot say which tests it would have run, so only the shard that loses one can tell.
func TestAMavenShardThatLosesATestRunsTheOthersOrFails(t *testing.T) {
	parallelUnlessShort(t, "maven")
	p := mavenProject(t)
	const profile = `<profile><id>no-<X></id><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
		<configuration><excludes>
			<exclude>**/<X>Test.*</exclude><exclude>**/UTest.*</exclude><exclude>**/*$*</exclude>
		</excludes></configuration></plugin></plugins></build></profile>`
	profiles := "<profiles>" + fill(profile, "a") + fill(profile, "b") + "</profiles></project>"
	p.files["pom.xml"] = strings.Replace(p.files["pom.xml"], "</project>", profiles, 1)
	s := newRunnerSandbox(t, p)
	onlyA := []string{"-Pno-B"}
	onlyB := []string{"-Pno-A"}
	if ran, passed := s.runShards(onlyB, onlyA); ran != "ab" || !passed {
		t.Fatalf("the first shards ran %q, and passed is %v", ran, passed)
	}
	s.Git("checkout", "-qb", "topic")
	s.setValue("a", 9)
	if ran, passed := s.runShards(onlyB, onlyA); passed {
		t.Errorf("the next shards ran %q, and passed", ran)
	}
}

func TestShardsOfAPartOfTheRepositoryShareItOutOnceItHasPassed(t *testing.T) {
	p := pytestProject(t)
	p.files["elsewhere/test_c.py"] = "def test_c(): assert False"
	s := newRunnerSandbox(t, p)
	part := []string{"test_a.py", "test_b.py"}
	if ran, passed := s.runShards(part, part); !passed || !strings.Contains(ran, "a") || !strings.Contains(ran, "b") {
		t.Fatalf("the first shards ran %q, and passed is %v", ran, passed)
	}
	s.Commit("Next", files{"NEWS": "x"})
	if ran, passed := s.runShards(part, part); ran != "ab" || !passed {
		t.Errorf("the next shards ran %q, and passed is %v", ran, passed)
	}
}

func TestAListThatWasSplitAlreadyIsNotSplitAgain(t *testing.T) {
	plan := newPlanFile(t)
	s := newTestedShop(t)
	s.Commit("Code [ci full]", jobtest.Code)
	s.decideByRules("--shards=2", "--out", plan)
	list := func(candidates, shard string) string {
		s.Stdin = candidates
		return s.do("list", "include", "--runner=pytest", "--plan", plan, "--shard", shard).Stdout
	}
	const other, tax = "tests/test_other.py\n", "tests/test_tax.py\n"
	if got := list(other+tax, "1/2") + list(other+tax, "2/2"); got != other+tax {
		t.Errorf("whole lists give %q", got)
	}
	if got := list(tax, "1/2") + list(other, "2/2"); got != tax+other {
		t.Errorf("split lists give %q", got)
	}
}

func TestShardsThatFilterByNameLoseNoChangedTest(t *testing.T) {
	for _, name := range []string{"go names", "jest names", "pytest names"} {
		t.Run(name, func(t *testing.T) {
			parallelUnlessShort(t, name)
			c := splitters[name]
			s := newTestedProject(t, c.project(t), "abu")
			file := s.testFile("b")
			s.Commit("Break", files{file: strings.NewReplacer("> 5", "< 5", "< 5", "> 5").Replace(s.files[file])})
			if ran, passed := s.runShards(c.onlyA, c.onlyB); passed {
				t.Errorf("the shards ran %q, and passed", ran)
			}
		})
	}
}

func TestShardsWithDifferentGoTagsLoseNoTest(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	p.files["a/a_test.go"] = "//go:build db\n\n" + p.files["a/a_test.go"]
	p.files["a/unit_test.go"] = "package a\nimport \"testing\"\nfunc TestUnit(t *testing.T) {}"
	s := newTestedProject(t, p, "abu", "-tags=db")
	s.setValue("a", 9)
	if ran, passed := s.runShards([]string{"-tags=unit"}, []string{"-tags=db"}); passed {
		t.Errorf("the shards ran %q, and passed", ran)
	}
}

func TestShardsWhoseSplitterSkipsTestsLoseNone(t *testing.T) {
	parallelUnlessShort(t, "pytest")
	p := pytestProject(t)
	p.files["conftest.py"] = `import pytest
def pytest_addoption(parser): parser.addoption("--only", default="")
@pytest.fixture(autouse=True)
def split(request):
    if not request.node.name.endswith(request.config.getoption("only")): pytest.skip()
`
	s := newTestedProject(t, p, "abu")
	s.setValue("a", 9)
	s.setValue("b", 2)
	if ran, passed := s.runShards([]string{"--only=b"}, []string{"--only=a"}); ran != "ab" || passed {
		t.Errorf("the shards ran %q, and passed is %v", ran, passed)
	}
}

func TestRecordFailsAShardWhoseReportsLackItsTests(t *testing.T) {
	plan := newPlanFile(t)
	s := newTestedShop(t)
	s.Commit("Code [ci full]", jobtest.Code)
	s.decideByRules("--shards=2", "--out", plan)
	// The first shard is to run test_other.
	for report, want := range map[string]history.Status{"test_other": history.Passed, "test_tax": history.Failed} {
		result := s.try("record", "--status=passed", "--plan", plan, "--shard=1/2", jobtest.JUnit(t, report))
		if got := s.lastRecord().Status; got != want || (result.Code == 0) != (want == history.Passed) {
			t.Errorf("%s: recorded %s after %+v", report, got, result)
		}
	}
}
