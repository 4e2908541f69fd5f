package evidencetest

// This file checks traces under other interpreters and plug-ins, and that tracing does no harm.

import (
	"regexp"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// Before 3.12, the tracer uses sys.setprofile.
func TestScenariosUnderPython310(t *testing.T) {
	testenv.PythonPath(t) // It skips the test in a short run.
	python := testenv.Variable(t, "CISAVE_OLD_PYTHON", "Python 3.10, with pytest")
	for _, table := range []string{"caches", "fixtures", "inputs"} {
		t.Run(table, func(t *testing.T) { checkTogether(t, pytestUnder(python), readScenarios(t, table)) })
	}
}

func TestScenariosUnderXdistAndCoverage(t *testing.T) {
	scenarios := readScenarios(t, "caches")
	scenarios[0].args = []string{"-p", "xdist", "-n2", "-p", "pytest_cov", "--cov=."}
	checkTogether(t, pytestUnder(testenv.PythonPath(t)), scenarios)
}

var duration = regexp.MustCompile(`in [\d.]+s.*`)

func TestATracedRunPrintsWhatAPlainOneDoes(t *testing.T) {
	t.Parallel()
	project := files{
		"pytest.ini":  "[pytest]\nfilterwarnings = error\n",
		".coveragerc": "[run]\nbranch = True\n",
		"shop.py":     "def tax(amount):\n    if amount:\n        return 1\n    return 0\n",
		"test_shop.py": `import copy, inspect, os, pathlib, pickle, shutil, sys, warnings
import pytest, shop

def test_tax(): assert shop.tax(1)
def test_fails(): assert shop.tax(1) == 2
def test_skips(): pytest.skip()
def test_prints(): print("output")
def test_absent_file(): pathlib.Path("absent").stat()
def test_absent_variable():
    with pytest.raises(KeyError): os.environ["ABSENT"]
def test_wrong_path():
    with pytest.raises(TypeError): os.stat(None)
def test_path_is_asked_once():
    class Counted:
        calls = 0
        def __fspath__(self):
            self.calls += 1
            return "shop.py"
    path = Counted()
    open(path).close()
    assert path.calls == 1
def test_pickles(): assert pickle.loads(pickle.dumps(os.stat)) is copy.deepcopy(os.stat) is os.stat
def test_signature(): assert "path" in inspect.signature(os.stat).parameters
def test_safe_removal(): assert shutil.rmtree.avoids_symlink_attacks and os.stat in os.supports_fd
def test_caches_of_finders():
    import importlib.metadata, pkgutil
    importlib.invalidate_caches()
    assert importlib.metadata.version("pytest") and list(pkgutil.iter_modules())
def test_recursion():
    def deeper(): deeper()
    with pytest.raises(RecursionError): deeper()
def test_frees_at_once():
    import weakref
    class Thing: pass
    def make():
        thing = Thing()
        os.path.exists("shop.py")
        return weakref.ref(thing)
    assert make()() is None
def test_profiles():
    import cProfile
    with cProfile.Profile(): shop.tax(1)
`,
	}
	args := []string{"-vv", "-s", "--no-header", "-p", "pytest_cov", "--cov=.", "--cov-report=term-missing"}
	s := newPytestSandbox(t, testenv.PythonPath(t), project, args...)
	plain, traced := s.runPlain(), s.run("--quiet")
	plain.Stdout = duration.ReplaceAllString(plain.Stdout, "")
	traced.Stdout = duration.ReplaceAllString(traced.Stdout, "")
	if traced.Result != plain.Result || plain.outcomes["test_shop.py::test_tax"] != "PASSED" {
		t.Errorf("under cisave:\n%+v\nwithout it:\n%+v", traced.Result, plain.Result)
	}
}

func TestARootFolderBelowTheRepositorys(t *testing.T) {
	t.Parallel()
	project := files{
		"server/pytest.ini":  "[pytest]\npythonpath = . ../common\nfilterwarnings = error\n",
		"common/shop.py":     shopCode,
		"server/rate.dat":    "1",
		"client/test_own.py": "def test_own(): assert False\n",
		"server/tests/test_shop.py": "import pathlib, shop\ndef test_tax(): assert shop.tax() < 5\n" +
			"def test_fee(): assert shop.fee() < 5\n" +
			"def test_rate(): assert pathlib.Path('rate.dat').read_text() == '1'\n",
	}
	s := newPytestSandbox(t, testenv.PythonPath(t), project)
	inServer := "--directory=" + s.Dir + "/server"
	s.pass(inServer)
	s.branch("topic", files{"common/shop.py": shopWith("tax=9")["shop.py"], "server/rate.dat": "2"})
	s.expect(s.run(inServer), "rate! tax!")
}

func TestAsyncTests(t *testing.T) {
	t.Parallel()
	project := files{
		"shop.py": shopCode,
		"test_shop.py": `import asyncio, pytest_asyncio, shop
@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def tip(): yield shop.tip()
async def test_tax(): assert await asyncio.to_thread(shop.tax) < 5
async def test_fee(): assert shop.fee() < 5
async def test_first_tip(tip): pass
async def test_tip(tip): assert tip < 5
`,
	}
	s := newPytestSandbox(t, testenv.PythonPath(t), project, "-p", "asyncio", "--asyncio-mode=auto", "-Werror")
	s.pass()
	s.branch("topic", shopWith("tax=9", "tip=9"))
	s.expect(s.run(), "first_tip tax! tip!")
}
