package evidence

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/evidence/inert"
	"github.com/cisave/cisave/internal/evidence/reach"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/repo/source"
)

// Verdict is what a trace says of a change.
type Verdict struct {
	// Everything, unless nil, is why no test can be left out.
	Everything *reach.Step
	// Untouched means that the command need not start.
	Untouched bool
	// Files holds the test files that exist, the new ones included. It is nil for a command that was only watched.
	Files []*reach.TestFile
	// CollectAll is as in a [reach.Result].
	CollectAll bool
	// Compile holds the folders of changed code that must be compiled, or have its types checked, even if no test runs.
	Compile []string
	// UsedDocument, unless empty, is a changed file of a harmless kind that the suite was seen to read.
	UsedDocument string
	// Required holds the test files that the user says must run.
	Required map[string]string
	// Describe is as in a [reach.Result]. It is nil if the trace says too little of the change.
	Describe func() *features.TracedChange
}

// Declarations returns why the user says that a test file must run after some files have changed, or "".
type Declarations func(test string, changed []string) string

// Judge holds a trace that is ready to judge any number of changes.
type Judge struct {
	trace    *trace.Trace
	index    *reach.Index
	declared Declarations
	// outside is the node for other processes. It is valid if leavesSight is set.
	outside     trace.ID
	leavesSight bool
	// known holds the files that the trace has as inputs or as code, and collected those in which it looked for tests.
	known, collected map[string]bool
	// folders holds those of the trace's tree, sorted. It is worked out on first use.
	folders []string
}

// NewJudge prepares a trace, which must not change while the judge is in use.
func NewJudge(t *trace.Trace, declared Declarations) *Judge {
	j := &Judge{
		trace: t, index: reach.NewIndex(t), declared: declared, known: map[string]bool{}, collected: map[string]bool{},
	}
	for id := range t.Nodes {
		node := &t.Nodes[id]
		switch node.Kind {
		case trace.Outside:
			j.outside = trace.ID(id)
			j.leavesSight = true
		case trace.Content, trace.Load, trace.Settings:
			j.known[node.Path] = true
		case trace.Collection:
			j.collected[node.Path] = true
		}
	}
	return j
}

func everything(format string, args ...any) Verdict {
	return Verdict{Everything: &reach.Step{Text: fmt.Sprintf(format, args...)}}
}

func everythingFor(file ChangedFile, predicate string) Verdict {
	return Verdict{Everything: &reach.Step{Path: file.Path, Text: fmt.Sprintf("%q %s", file.Path, predicate)}}
}

// Of returns what must run after a change.
func (j *Judge) Of(d Difference) Verdict {
	switch {
	case j.trace.Runner == "":
		return j.ofWatched(d)
	case j.trace.Problem != "":
		return everything("the last full run was not traced: %s", j.trace.Problem)
	case d.Upgrade != "":
		return everything("%s", d.Upgrade)
	}
	for _, file := range d.Files {
		if predicate := j.whyBeyondTrace(file, d); predicate != "" {
			return everythingFor(file, predicate)
		}
	}
	return j.ofTraced(d)
}

// ofWatched judges for a command of which nothing is known but the files that it opened.
func (j *Judge) ofWatched(d Difference) Verdict {
	verdict := Verdict{UsedDocument: j.usedDocument(d)}
	for _, file := range d.Files {
		if predicate := j.whyMayMatter(file); predicate != "" {
			verdict.Everything = everythingFor(file, predicate).Everything
			return verdict
		}
	}
	changed := pathsOf(d.Files)
	for test := range j.trace.Tree {
		if reason := j.declared(test, changed); reason != "" {
			return everything("%q %s", test, reason)
		}
	}
	verdict.Untouched = true
	return verdict
}

// whyMayMatter says why a command may notice a file, by the watch alone. It returns "" if it cannot.
func (j *Judge) whyMayMatter(file ChangedFile) string {
	watched := j.trace.Watch
	switch {
	case watched.Problem != "":
		return "changed, and the command could not be watched: " + watched.Problem
	case watched.Opened[file.Path]:
		return "changed, and the command opens it"
	case file.Role != inert.Inert:
		return "changed, and a build may consume it"
	case len(watched.Opened) == 0:
		return "changed, and the command opened no file here, so it may work on a copy"
	case watched.ReadGit:
		return "changed, and the command asks git about the files"
	case file.Deleted:
		return "is gone, and the command may check that it is there"
	case file.Added && watched.Listed[j.nearestTracedFolder(file.Path)]:
		return "is new, and the command lists its folder"
	default:
		return ""
	}
}

// nearestTracedFolder returns the innermost folder around a file that was there when the trace was recorded.
func (j *Judge) nearestTracedFolder(file string) string {
	if j.folders == nil {
		j.folders = (&Checkout{Tree: j.trace.Tree}).treeFolders()
	}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if _, existed := slices.BinarySearch(j.folders, dir); existed || dir == "." {
			return dir
		}
	}
}

func (j *Judge) usedDocument(d Difference) string {
	for _, file := range d.Files {
		wasRead := j.trace.Watch.Opened[file.Path] || j.known[file.Path]
		if wasRead && source.KindOf(file.Path, nil).Harmless() {
			return file.Path
		}
	}
	return ""
}

// whyBeyondTrace says why a changed file may affect any test, in a way that no trace shows. It returns "" if it cannot.
func (j *Judge) whyBeyondTrace(file ChangedFile, d Difference) string {
	t := j.trace
	isUnseen := file.Role == inert.Consumed && !j.known[file.Path]
	switch {
	case infer.IsOwnFile(file.Path):
		return "is one of cisave's own files"
	case file.Role == inert.Machine:
		return "may change the machine on which the tests run"
	case !d.IsInstalled && source.KindOf(file.Path, nil) == datasets.BuildFile:
		return "may change what is installed; `cisave run` would look at that"
	case file.Added && file.IsSettings:
		return "is new, and may configure the runner"
	case t.Builds && file.Role == inert.Consumed && !file.IsSource:
		return "changed, and the build may make something of it"
	case isUnseen && !file.IsSource && t.NativeClient != "":
		return fmt.Sprintf("may be used by a server, to which the tests talk through %s", t.NativeClient)
	case isUnseen && !file.IsSource && t.Watch.Problem != "":
		return "may be read by native code, and the command could not be watched: " + t.Watch.Problem
	default:
		return ""
	}
}

func (j *Judge) ofTraced(d Difference) Verdict {
	verdict := Verdict{UsedDocument: j.usedDocument(d), Required: map[string]string{}}
	changed := pathsOf(d.Files)
	for test := range j.collected {
		if reason := j.declared(test, changed); reason != "" {
			verdict.Required[test] = reason
		}
	}

	inputs := map[trace.ID]string{}
	maps.Copy(inputs, d.Inputs)
	if cause := j.whyOutsideChanged(d); cause != "" {
		inputs[j.outside] = cause
	}
	exists := func(module trace.Symbol) bool { return d.Modules[module] }
	reached := j.index.Of(reach.Change{
		Sources:   d.Sources,
		Inputs:    inputs,
		Declared:  verdict.Required,
		Exists:    exists,
		AddsFiles: slices.ContainsFunc(d.Files, func(file ChangedFile) bool { return file.Added }),
		Data:      j.changedData(d),
	})
	if reached.Everything != nil {
		return unbounded(reached, verdict.UsedDocument, d)
	}

	verdict.Describe = reached.Describe
	mayHaveOtherTests := j.addFiles(&verdict, reached, d)
	verdict.CollectAll = reached.CollectAll || j.trace.MaySplit || d.HasOtherCommand
	verdict.Compile = j.foldersToCheck(d, reached)
	if !mayHaveOtherTests && reached.MustStart == nil && !d.HasOtherCommand && verdict.Compile == nil {
		verdict.Untouched = isUntouched(verdict.Files, d)
	}
	return verdict
}

// unbounded still describes the tests if only code has changed, and each is a file that a cut can leave out whole.
func unbounded(reached *reach.Result, usedDocument string, d Difference) Verdict {
	verdict := Verdict{Everything: reached.Everything, UsedDocument: usedDocument}
	hasCases := func(file *reach.TestFile) bool { return len(file.Cases) > 0 && !file.IsOneCase() }
	isNoCode := func(file ChangedFile) bool { return !file.IsSource && file.Role != inert.Inert }
	if len(d.Inputs) == 0 && !slices.ContainsFunc(d.Files, isNoCode) && !slices.ContainsFunc(reached.Files, hasCases) {
		verdict.Describe = reached.Describe
	}
	return verdict
}

func (j *Judge) changedData(d Difference) string {
	for _, file := range d.Files {
		isManifest := source.KindOf(file.Path, nil) == datasets.BuildFile
		if !file.IsSource && !isManifest && j.whyMayMatter(file) != "" {
			return file.Path
		}
	}
	return ""
}

// foldersToCheck returns the folders of the files that the command may refuse before it runs any test.
func (j *Judge) foldersToCheck(d Difference, reached *reach.Result) []string {
	if !j.trace.ChecksCode {
		return nil
	}
	var folders []string
	for _, file := range d.Files {
		// A build has more steps than compiling, and they may check any file that they open.
		if file.Role != inert.Inert || (j.trace.Builds && j.whyMayMatter(file) != "") {
			folders = append(folders, path.Dir(file.Path))
		}
	}
	for _, change := range d.Sources {
		folders = append(folders, path.Dir(change.Path))
	}
	for _, file := range reached.MayNotCompile {
		folders = append(folders, path.Dir(file))
	}
	for id := range d.Inputs {
		if input := j.trace.Nodes[id]; input.Kind == trace.Package {
			folders = append(folders, input.Path)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// whyOutsideChanged names a changed file that another process or a server may use, or returns "".
func (j *Judge) whyOutsideChanged(d Difference) string {
	if !j.leavesSight {
		return ""
	}
	const text = "%q changed, and another process or a server may use it"
	watched := j.trace.Watch
	for _, file := range d.Files {
		mayBeListed := file.Added && watched.Listed[j.nearestTracedFolder(file.Path)]
		mayBeRead := watched.Opened[file.Path] || watched.ReadGit || watched.Problem != "" || file.Deleted
		if file.Role != inert.Inert || mayBeListed || mayBeRead {
			return fmt.Sprintf(text, file.Path)
		}
	}
	if len(d.Sources) > 0 {
		return fmt.Sprintf(text, d.Sources[0].Path)
	}
	return ""
}

// addFiles lists the test files that exist now. It reports whether the runner may find others than it did.
func (j *Judge) addFiles(verdict *Verdict, reached *reach.Result, d Difference) (mayDiffer bool) {
	deleted := map[string]bool{}
	verdict.Files = reached.Files
	for _, file := range d.Files {
		deleted[file.Path] = file.Deleted
		mayHoldTests := file.MayHoldTests || j.trace.CollectsAnyFile
		isNew := file.Added && mayHoldTests && j.isInSearchedFolder(file.Path)
		mayDiffer = mayDiffer || isNew || (file.Deleted && j.collected[file.Path])
		if isNew && file.IsSource && IsTestFile(file.Path) && !j.collected[file.Path] {
			why := &reach.Step{Path: file.Path, Text: fmt.Sprintf("%q is new", file.Path)}
			verdict.Files = append(verdict.Files, &reach.TestFile{Path: file.Path, Collect: why})
		}
	}
	for id := range d.Inputs {
		mayDiffer = mayDiffer || j.trace.Nodes[id].Kind == trace.Search
	}
	verdict.Files = slices.DeleteFunc(verdict.Files, func(file *reach.TestFile) bool { return deleted[file.Path] })
	return mayDiffer
}

func (j *Judge) isInSearchedFolder(file string) bool {
	_, isSearched := slices.BinarySearch(j.trace.Searched, j.nearestTracedFolder(file))
	return isSearched || j.trace.SearchesAnywhere
}

// isUntouched reports whether the runner need not start. A test without evidence, such as one that skips itself,
// starts it only if something has changed that a build consumes.
func isUntouched(files []*reach.TestFile, d Difference) bool {
	isInert := len(d.Inputs) == 0 && len(d.Sources) == 0
	for _, file := range d.Files {
		isInert = isInert && file.Role == inert.Inert
	}
	// A step that comes after the decision may still generate or install something from such a file.
	if !isInert && !d.IsInstalled {
		return false
	}
	return !slices.ContainsFunc(files, func(file *reach.TestFile) bool {
		return file.Collect != nil && (!isInert || file.Collect.Origin() != reach.NoEvidence)
	})
}

func pathsOf(files []ChangedFile) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}
