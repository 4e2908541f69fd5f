// Package trace holds what a run of a suite was seen to use. It knows no language or runner, and touches no file.
//
// Start reading at [Trace]. It is a graph: a test case uses functions, fixtures and files, a fixture uses others, and
// so does a statement that ran while its module was loaded. A runner's plug-in writes a [Recording], its language's
// parser finds each file's [Definition] values, and a [Builder] joins the two. Package reach walks the result.
package trace

import "time"

// EmptyShard is the Problem of a shard that had no tests to run. It takes nothing from the other shards' traces.
const EmptyShard = "the shard had no tests"

// Trace is the evidence that one passing run has left. It holds no source text, and no variable's value.
type Trace struct {
	// Runner names the runner that traced the tests. It is empty if the command was only watched.
	Runner string
	// Problem, unless empty, says why the runner's tests could not be traced.
	Problem string
	// Command is a digest of the test command.
	Command string
	// FullRunAt is when the suite last ran in full. A narrowed run's trace builds on an earlier one.
	FullRunAt time.Time
	// Tree holds a digest of each file that git knew, by its path.
	Tree  map[string]string
	Watch Watch

	// Versions holds the interpreter's version and that of each installed package, by name.
	Versions map[string]string
	// Sources holds the project's code that was loaded, by path.
	Sources map[string]*Source
	// Nodes is indexed by [ID].
	Nodes []Node
	Traits
}

// Watch is what any process was seen to do in the checkout.
type Watch struct {
	// Problem, unless empty, says why nothing was seen.
	Problem string
	// Opened holds files and Listed holds folders.
	Opened, Listed map[string]bool
	// ReadGit means that the command may have learnt of files through git, without opening them.
	ReadGit bool
}

// Traits are facts about a whole run that limit what can be left out.
type Traits struct {
	// Searched holds the folders in which the runner looked for tests.
	Searched []string `json:"searched"`
	// SearchesAnywhere means that it may find a new test file in any other folder too.
	SearchesAnywhere bool `json:"searches_anywhere"`
	// CollectsAnyFile means that the runner may find tests in files that are not code, such as documents.
	CollectsAnyFile bool `json:"collects_any_file"`
	// MaySplit means that the command may choose tests by their place among all others.
	MaySplit bool `json:"may_split"`
	// NativeClient, unless empty, names a library that talks to servers where no trace can see it.
	NativeClient string `json:"native_client"`

	// Isolates means that no code stays loaded from one unit of tests to the next. Each case then uses the [Load] of
	// every file that it had, by itself or through a fixture.
	Isolates bool `json:"isolates"`
	// LacksCallers means that no node has callers, so that the names which functions mention have to stand in.
	LacksCallers bool `json:"lacks_callers"`
	// IsStatic means that entries were not recorded. Each case uses only its own definition, and the parser gives
	// every function a form that is followed through names.
	IsStatic bool `json:"is_static"`
	// ChecksCode means that the command compiles code or checks its types, and so may fail although no test does.
	ChecksCode bool `json:"checks_code"`
	// Builds means that the command compiles all files of code, and may make what it tests from any other file.
	Builds bool `json:"builds"`
}

// TracerVersion is the name under which a trace's versions hold that of the runner's plug-in and parser.
const TracerVersion = "cisave's tracer"

// Installation is the interpreter that a command would use, and what is installed for it.
type Installation struct {
	// Interpreter is the program's path, and Home is the folder of its packages.
	Interpreter, Home string
	// Libraries holds the folders in which the parser may find packages that it needs.
	Libraries []string
	// Versions is as in a [Trace].
	Versions map[string]string
	// Packages holds more versions, of which each matters only to the tests that use its [Package].
	Packages map[string]string
	// Details holds whatever else the runner has found out on the way, and needs again to narrow the command.
	Details any
	// Variables names those that the interpreter itself reads.
	Variables []string
	// CannotTrace, unless empty, says why this interpreter's tests cannot be traced.
	CannotTrace string
	// TracesSlowly means that tracing costs so much that a narrowed run leaves no trace.
	TracesSlowly bool
}
