package evidence_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/evidence"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/testenv"
)

// These give the size of the synthetic suite. Each file of code has a file of tests.
const (
	fileCount        = 1000
	functionsPerFile = 50
	casesPerFile     = 100
	// casesPerTest is the number of parameters of a test function.
	casesPerTest    = 4
	callsInFunction = 4
	// In the projects of docs/evaluating-evidence.md, the mean case uses between 20 and 238 nodes.
	usesPerCase = 150
)

// BenchmarkLargeSuite times all that a decision does with a trace of 100,000 cases and 50,000 functions.
func BenchmarkLargeSuite(b *testing.B) {
	t := newSyntheticSuite().trace
	encoded := testenv.Must(t.Encode())(b)
	noDeclarations := func(string, []string) string { return "" }

	for _, edit := range []struct {
		name string
		file int
	}{{"leaf", fileCount - 1}, {"core", 0}} {
		b.Run(edit.name, func(b *testing.B) {
			difference := editFunctions(t, codePath(edit.file))
			leftOut := 0
			for b.Loop() {
				decoded := testenv.Must(trace.Decode(encoded))(b)
				impact := evidence.NewJudge(decoded, noDeclarations).Of(difference).Impact()
				leftOut = 0
				for _, cases := range impact.Cases {
					leftOut += cases.LeftOut
				}
			}
			b.ReportMetric(float64(len(encoded))/1e6, "MB/trace")
			b.ReportMetric(float64(leftOut), "left-out/op")
		})
	}
}

// editFunctions returns a change to the first five functions of a file.
func editFunctions(t *trace.Trace, path string) evidence.Difference {
	edited := *t.Sources[path]
	edited.Definitions = slices.Clone(edited.Definitions)
	for i := range edited.Definitions[:10] {
		if edited.Definitions[i].Form == trace.Function {
			edited.Definitions[i].Digest = "edited"
		}
	}
	return evidence.Difference{
		Files:       []evidence.ChangedFile{{Path: path, IsSource: true}},
		Sources:     []reach.SourceChange{{Path: path, Old: t.Sources[path], New: &edited}},
		IsInstalled: true,
	}
}

// syntheticSuite has a random graph of calls. Half of them stay in their file, and the others lead to the first files
// far more often than to the last. One function in fifty keeps state.
type syntheticSuite struct {
	random  *rand.Rand
	trace   *trace.Trace
	builder *trace.Builder
	// callees is indexed by a function's number, which is also the ID of its node.
	callees [][]trace.ID
}

func codePath(file int) string { return fmt.Sprintf("shop/part%d.py", file) }
func testPath(file int) string { return fmt.Sprintf("tests/test_part%d.py", file) }

func newSyntheticSuite() *syntheticSuite {
	t := &trace.Trace{Runner: "pytest", Sources: map[string]*trace.Source{}}
	s := &syntheticSuite{random: rand.New(rand.NewPCG(1, 2)), trace: t, builder: trace.NewBuilder(t)}
	for file := range fileCount {
		s.addCode(file)
	}
	callers := make([][]trace.ID, len(s.callees))
	for caller, callees := range s.callees {
		for _, callee := range callees {
			callers[callee] = append(callers[callee], trace.ID(caller))
		}
	}
	for id := range callers {
		t.Nodes[id].Callers = trace.NewSet(callers[id])
	}
	for file := range fileCount {
		s.addTests(file)
	}
	return s
}

func (s *syntheticSuite) addCode(file int) {
	popular := rand.NewZipf(s.random, 1.2, 20, fileCount*functionsPerFile-1)
	for i := range functionsPerFile {
		var callees []trace.ID
		for range callsInFunction / 2 {
			callees = append(callees, s.anyFunctionIn(file), trace.ID(popular.Uint64()))
		}
		keeps := trace.KeepsNothing
		if i == 0 {
			keeps = trace.KeepsGlobally
		}
		s.define(codePath(file), trace.Declaration, fmt.Sprint("function", len(s.callees)), callees).Keeps = keeps
		s.callees = append(s.callees, callees)
	}
}

func (s *syntheticSuite) anyFunctionIn(file int) trace.ID {
	return trace.ID(file*functionsPerFile + s.random.IntN(functionsPerFile))
}

// define adds a function to a file, with its node, and returns its body.
func (s *syntheticSuite) define(path string, form trace.Form, name string, callees []trace.ID) *trace.Definition {
	source := s.trace.Sources[path]
	if source == nil {
		source = &trace.Source{Module: trace.SymbolOf(path)}
		s.trace.Sources[path] = source
	}
	digest := func() string { return fmt.Sprintf("%016x", s.random.Uint64()) }
	declaration := trace.Definition{Name: name, Form: form, Digest: digest(), Signature: digest()}
	declaration.Binds = []string{name}
	body := trace.Definition{Name: name, Form: trace.Function, Digest: digest()}
	for _, callee := range callees {
		module := trace.SymbolOf(codePath(int(callee) / functionsPerFile))
		call := trace.Mention{Name: trace.SymbolOf(fmt.Sprint("function", callee)), Module: module, IsCall: true}
		member := trace.Mention{Name: trace.SymbolOf(fmt.Sprint("member", s.random.IntN(5000))), IsMember: true}
		body.Mentions = append(body.Mentions, call, member)
	}
	source.Definitions = append(source.Definitions, declaration, body)
	s.builder.ID(trace.Key{Kind: trace.Code, Path: path, Name: body.Key()})
	return &source.Definitions[len(source.Definitions)-1]
}

func (s *syntheticSuite) addTests(file int) {
	path := testPath(file)
	collection := trace.Key{Kind: trace.Collection, Path: path}
	s.builder.Use(collection, trace.Key{Kind: trace.Load, Path: path})
	s.builder.Use(collection, trace.Key{Kind: trace.Load, Path: codePath(file)})
	for test := range casesPerFile / casesPerTest {
		name := fmt.Sprint("test_", test)
		first := s.anyFunctionIn(file)
		body := s.define(path, trace.TestDeclaration, name, []trace.ID{first})
		function := trace.Key{Kind: trace.Code, Path: path, Name: body.Key()}
		own := []trace.ID{s.builder.ID(collection), s.builder.ID(function)}
		for place := range casesPerTest {
			caseName := fmt.Sprintf("%s[%d/%d]", name, place+1, casesPerTest)
			id := s.builder.ID(trace.Key{Kind: trace.Case, Path: path, Name: caseName})
			node := &s.trace.Nodes[id]
			node.Uses = trace.NewSet(append(s.functionsBelow(first), own...))
			node.Passed = true
			node.Seconds = s.random.Float32()
		}
	}
}

// functionsBelow returns what one case enters. It misses a tenth of the calls, so that no two cases are alike.
func (s *syntheticSuite) functionsBelow(first trace.ID) []trace.ID {
	entered := []trace.ID{first}
	for i := 0; i < len(entered) && len(entered) < usesPerCase; i++ {
		for _, callee := range s.callees[entered[i]] {
			if s.random.IntN(10) > 0 && !slices.Contains(entered, callee) {
				entered = append(entered, callee)
			}
		}
	}
	return entered
}
