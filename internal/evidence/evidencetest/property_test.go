package evidencetest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

var seeds = flag.Int("seeds", 2, "how many synthetic projects to generate")

// Each push changes a few numbers in a synthetic project. Every other one breaks tests, and the next adapts the tests,
// so that later pushes are judged by the trace of a narrowed run.
func TestNarrowedRunsOfSyntheticProjectsAgreeWithPlainOnes(t *testing.T) {
	const rounds = 2
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			project := newSyntheticProject(random)
			s := newPytestSandbox(t, testenv.PythonPath(t), project.files())
			s.pass()
			s.branch("topic", nil)

			failed, leftOut := 0, 0
			for range rounds {
				project.edit(random)
				s.Commit("Edit", project.files())
				plain, narrowed := s.runPlain(), s.run("--history", s.copyOfStore())
				checkSameVerdicts(t, plain, narrowed)
				failed += plain.Code
				leftOut += len(plain.outcomes) - len(narrowed.outcomes)

				project.adaptTests()
				s.Commit("Adapt the tests", project.files())
				s.pass()
			}
			if failed == 0 || leftOut == 0 {
				t.Errorf("%d pushes failed and %d tests were left out, which shows nothing", failed, leftOut)
			}
		})
	}
}

// shape is one way in which Python code can hold a number. In its texts, NAME stands for the name that it defines,
// and SUM for the expression that gives the number.
type shape struct{ definition, use string }

var shapes = []shape{
	{"NAME = SUM", "NAME"},
	{"NAME = {}\nNAME['key'] = SUM", "NAME['key']"},
	{"NAME = lambda: SUM", "NAME()"},
	{"def NAME():\n    return SUM", "NAME()"},
	{"def NAME(number=SUM):\n    return number", "NAME()"},
	{"def NAME():\n    yield SUM", "next(NAME())"},
	{"if True:\n    def NAME():\n        return SUM", "NAME()"},
	{"@functools.cache\ndef NAME():\n    return SUM", "NAME()"},
	{
		"_NAME = None\ndef NAME():\n    global _NAME\n    if _NAME is None:\n        _NAME = SUM\n    return _NAME",
		"NAME()",
	},
	{"class NAME:\n    of_NAME = SUM", "NAME.of_NAME"},
	{"class _NAME:\n    def of_NAME(self):\n        return SUM\nclass NAME(_NAME):\n    pass", "NAME().of_NAME()"},
	{"class _NAME:\n    def __init__(self):\n        self.of_NAME = SUM\nNAME = _NAME()", "NAME.of_NAME"},
	{"class _NAME:\n    def __int__(self):\n        return SUM\nNAME = _NAME()", "int(NAME)"},
	{"class _NAME:\n    @functools.cached_property\n    def it(self):\n        return SUM\nNAME = _NAME()", "NAME.it"},
	{"@dataclasses.dataclass\nclass NAME:\n    of_NAME: int = SUM", "NAME().of_NAME"},
	{"class NAME(enum.Enum):\n    ONLY = SUM", "list(NAME)[0].value"},
}

// importStyle is one way to get at a NAME in another MODULE.
type importStyle struct{ statement, reference string }

var importStyles = []importStyle{
	{"from shop.MODULE import NAME", "NAME"},
	{"from shop.MODULE import NAME as NAME_alias", "NAME_alias"},
	{"from shop import MODULE", "MODULE.NAME"},
	{"import shop.MODULE", "shop.MODULE.NAME"},
	{"import shop.MODULE as MODULE_alias", "MODULE_alias.NAME"},
	{"from shop.MODULE import *", "NAME"},
}

// testShapes are the ways in which a test called NAME can check that SUM is WANT.
var testShapes = []string{
	"def NAME():\n    assert SUM == WANT",
	"class Test_NAME:\n    def test(self):\n        assert SUM == WANT",
	"@pytest.mark.parametrize('got', [SUM], ids=['it'])\ndef NAME(got):\n    assert got == WANT",
	"@pytest.fixture(scope='module')\ndef for_NAME():\n    return SUM\n" +
		"def NAME_first(for_NAME):\n    pass\ndef NAME(for_NAME):\n    assert for_NAME == WANT",
}

// part is a definition whose number is its own, plus those of some earlier parts.
type part struct {
	name, module string
	shape        shape
	own          int
	// isInFile means that its own number is in a data file.
	isInFile bool
	uses     []reference
}

type reference struct {
	part  *part
	style importStyle
}

func (p *part) number() int {
	sum := p.own
	for _, used := range p.uses {
		sum += used.part.number()
	}
	return sum
}

// from returns the import and the expression with which a module gets the part's number.
func (r reference) from(module string) (statement, expression string) {
	style := r.style
	if module == r.part.module {
		style = importStyle{reference: "NAME"}
	}
	names := strings.NewReplacer("NAME", r.part.name, "MODULE", r.part.module)
	use := strings.Replace(r.part.shape.use, "NAME", style.reference, 1)
	return names.Replace(style.statement), names.Replace(use)
}

type syntheticTest struct {
	file, shape string
	checks      reference
	want        int
}

type syntheticProject struct {
	parts []*part
	tests []syntheticTest
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func newSyntheticProject(random *rand.Rand) *syntheticProject {
	const modules, partsInModule, testFiles = 12, 5, 10
	p := &syntheticProject{}
	for i := range modules * partsInModule {
		added := &part{name: fmt.Sprint("part", i), module: fmt.Sprint("module", i/partsInModule)}
		added.rewrite(random, p.parts)
		p.parts = append(p.parts, added)
	}
	// Each part has two tests, since only the first to use a cache enters the code below it.
	for _, checked := range slices.Concat(p.parts, p.parts) {
		p.tests = append(p.tests, syntheticTest{
			file:   fmt.Sprintf("tests/test_%d.py", random.IntN(testFiles)),
			shape:  pick(random, testShapes),
			checks: reference{checked, pick(random, importStyles)},
		})
	}
	random.Shuffle(len(p.tests), func(i, j int) { p.tests[i], p.tests[j] = p.tests[j], p.tests[i] })
	p.adaptTests()
	return p
}

// rewrite gives a part a new shape, and new parts to use.
func (p *part) rewrite(random *rand.Rand, earlier []*part) {
	p.shape = pick(random, shapes)
	p.isInFile = random.IntN(5) == 0
	p.uses = nil
	for range min(len(earlier), random.IntN(3)) {
		p.uses = append(p.uses, reference{pick(random, earlier), pick(random, importStyles)})
	}
}

// edit changes two numbers, and sometimes rewrites a part as well.
func (p *syntheticProject) edit(random *rand.Rand) {
	pick(random, p.parts).own++
	pick(random, p.parts).own++
	if random.IntN(2) == 0 {
		i := random.IntN(len(p.parts))
		p.parts[i].rewrite(random, p.parts[:i])
	}
}

func (p *syntheticProject) adaptTests() {
	for i := range p.tests {
		p.tests[i].want = p.tests[i].checks.part.number()
	}
}

func (p *syntheticProject) files() files {
	all := files{"shop/__init__.py": ""}
	imports := map[string][]string{}
	for _, defined := range p.parts {
		file := "shop/" + defined.module + ".py"
		data := "data/" + defined.name + ".dat"
		all[data] = fmt.Sprint(defined.own)
		sum := all[data]
		if defined.isInFile {
			sum = fmt.Sprintf("int(pathlib.Path(%q).read_text())", data)
		}
		for _, used := range defined.uses {
			statement, expression := used.from(defined.module)
			imports[file] = append(imports[file], statement)
			sum += " + " + expression
		}
		imports[file] = append(imports[file], "import dataclasses, enum, functools, pathlib")
		all[file] += strings.NewReplacer("NAME", defined.name, "SUM", sum).Replace(defined.shape.definition) + "\n"
	}
	for i, test := range p.tests {
		statement, expression := test.checks.from("")
		imports[test.file] = append(imports[test.file], "import pytest", statement)
		texts := strings.NewReplacer("NAME", fmt.Sprint("test_", i), "SUM", expression, "WANT", fmt.Sprint(test.want))
		all[test.file] += texts.Replace(test.shape) + "\n"
	}
	for file, statements := range imports {
		slices.Sort(statements)
		all[file] = strings.Join(slices.Compact(statements), "\n") + "\n" + all[file]
	}
	return all
}
