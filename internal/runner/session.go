package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Process is the setting in which a command runs.
type Process struct {
	// Root is the repository's real path, and Dir the command's.
	Root, Dir      string
	Variables      []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

func (p Process) getenv(name string) string {
	for _, variable := range slices.Backward(p.Variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// fromRoot returns a path as git names it. It follows the links that lead to the repository, and none
// inside it: a link to a test is another test, which may have other fixtures around it.
func (p Process) fromRoot(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Dir, file)
	}
	relative, _ := filepath.Rel(p.Root, p.resolveUpToRoot(filepath.Clean(file))) // On another drive, no plan has it.
	return filepath.ToSlash(relative)
}

func (p Process) resolveUpToRoot(file string) string {
	inRoot := func(file string) bool {
		return strings.HasPrefix(file+string(filepath.Separator), p.Root+string(filepath.Separator))
	}
	if inRoot(file) || file == filepath.Dir(file) {
		return file
	}
	folder := p.resolveUpToRoot(filepath.Dir(file))
	file = filepath.Join(folder, filepath.Base(file))
	if resolved, err := filepath.EvalSymlinks(file); err == nil && !inRoot(folder) {
		return resolved
	}
	return file
}

// Session is one run of a command. The caller must close it.
// Its exported fields say what is expected before the run, and what the runner really did after it.
type Session struct {
	Process
	// WhyWhole, unless empty, says why the command could not be narrowed.
	WhyWhole string
	// LeavesOut means that tests which the command would run by itself are left out.
	LeavesOut bool
	// Incomplete means that the user's own settings keep the suite from running in full.
	Incomplete bool
	// MeasuresCoverage means that the command writes coverage, which is of only the tests that run.
	MeasuresCoverage bool
	// CachesResults means that the runner, too, may spare the tests that a change does not affect.
	CachesResults bool

	selection     Selection
	program, args []string
	// commands run in turn. There are none if nothing is to run.
	commands [][]string
	// emptyOutputs holds, by path, the content of files that stand for those which the tests would have written.
	emptyOutputs map[string]string
	temp         *cleanup.Folder
	report       reports.Report
	offered      map[string]bool
	// reportGlobs are from Dir, or absolute. stale holds their files from before the run.
	reportGlobs []string
	stale       map[string]time.Time
	// plain returns a session of the command as the user gave it. fallsBack means that this is to run,
	// since cisave's additions have failed.
	plain     func() *Session
	fallsBack bool
	// finish reads the runner's results, and may correct its exit code.
	finish func(code int) (int, error)
}

// cannotNarrow is no fault: the command runs as it was given.
type cannotNarrow string

func (c cannotNarrow) Error() string { return string(c) }

// Prepare works out what to run. What cannot be narrowed runs whole, in every
// shard: the others may have been narrowed, or been given other commands.
func Prepare(ctx context.Context, _ Runner, command []string, selection Selection, process Process, reportGlobs []string) *Session {
	r, words := DetectDefinition(command)
	fresh := func() *Session {
		return &Session{
			Process: process, selection: selection, program: command[:words:words], args: command[words:],
			commands: [][]string{command}, reportGlobs: slices.Clone(reportGlobs),
		}
	}
	s := fresh()
	if selection.SkipBuild {
		s.commands = nil
		if r != nil && r.prepareSkip != nil {
			r.prepareSkip(ctx, s)
		}
		return s
	}
	var err error = cannotNarrow("cisave does not know this runner")
	if r != nil {
		s.LeavesOut = len(selection.Skip) > 0
		err = r.prepare(ctx, s)
	}
	if err != nil {
		abandoned := s
		abandoned.Close()
		s = fresh()
		s.WhyWhole = err.Error()
		s.reportGlobs = abandoned.reportGlobs
		s.Incomplete = abandoned.Incomplete
	}
	// A runner that can list its tests starts even in an empty shard, which so learns whether the command splits them too.
	if s.WhyWhole == "" && !r.ListsTests() && !selection.Unknown && len(selection.Run) == 0 {
		s.commands = nil
	}
	s.plain = fresh
	s.stale = s.reportFiles()
	return s
}

// Selection returns what the command was told to run, which may be more than it was prepared with.
func (s *Session) Selection() Selection { return s.selection }

// Nothing reports whether there is no command to run.
func (s *Session) Nothing() bool { return len(s.commands) == 0 }

// Close removes the session's files.
func (s *Session) Close() {
	if s.temp != nil {
		s.temp.Remove()
	}
}

// runWhole gives up the selection, but keeps the plug-ins that report the results.
func (s *Session) runWhole(reason string) {
	s.WhyWhole = reason
	s.LeavesOut = false
	s.selection = Selection{Unknown: true, Full: true}
}

// fallBack is for a finish function that finds that the run may have failed through a fault of cisave's own.
func (s *Session) fallBack(reason string) {
	s.WhyWhole = reason
	s.fallsBack = true
}

// runPlain turns the session into one of the command as the user gave it, and runs that.
func (s *Session) runPlain(ctx context.Context) (Outcome, error) {
	plain := s.plain()
	plain.WhyWhole = s.WhyWhole
	plain.temp = s.temp
	plain.stale = plain.reportFiles()
	*s = *plain
	return s.Run(ctx)
}

// write puts a file outside the checkout, and returns its path.
func (s *Session) write(name string, content []byte) (string, error) {
	if s.temp == nil {
		folder, err := cleanup.NewFolder()
		if err != nil {
			return "", err
		}
		s.temp = folder
	}
	path := filepath.Join(s.temp.Path, name)
	return path, os.WriteFile(path, content, 0o600)
}

// insert puts arguments before the user's, which may end in a list or a "--".
func (s *Session) insert(args ...string) {
	s.commands = [][]string{slices.Concat(s.program, args, s.args)}
}

func (s *Session) reportFiles() map[string]time.Time {
	files := map[string]time.Time{}
	for _, glob := range s.reportGlobs {
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
		if !filepath.IsAbs(base) {
			base = filepath.Join(s.Dir, base)
		}
		matches, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // The caller has checked the pattern.
		for _, match := range matches {
			if info, err := os.Stat(filepath.Join(base, match)); err == nil {
				files[filepath.Join(base, match)] = info.ModTime()
			}
		}
	}
	return files
}

// Outcome is how a session ended.
type Outcome struct {
	Code int
	// Cancelled means that a signal was passed on to the runner.
	Cancelled bool
	Report    *reports.Report
	// Offered holds the test files that the command would run without cisave, and says whether it would run all of each.
	// It is nil if the runner does not tell.
	Offered map[string]bool
	// ReadError is a fault in reading results. It changes nothing about the run.
	ReadError error
}

// Run runs the commands. It fails only if one cannot be started.
func (s *Session) Run(ctx context.Context) (Outcome, error) {
	outcome := Outcome{Report: &s.report}
	for _, command := range s.commands {
		code, cancelled, err := s.execute(ctx, command)
		if err != nil {
			return outcome, err
		}
		outcome.Code = cmp.Or(outcome.Code, code)
		outcome.Cancelled = cancelled
		if cancelled {
			break
		}
	}
	s.report.RunPassed = outcome.Code == 0
	if s.finish != nil && !s.Nothing() {
		outcome.Code, outcome.ReadError = s.finish(outcome.Code)
	}
	if s.fallsBack && !outcome.Cancelled {
		return s.runPlain(ctx)
	}
	for file, content := range s.emptyOutputs {
		outcome.ReadError = errors.Join(outcome.ReadError, os.WriteFile(file, []byte(content), 0o666))
	}
	// If the runner has told its results already, a report would count them twice.
	if len(s.report.Tests) == 0 {
		outcome.ReadError = errors.Join(outcome.ReadError, s.readReports())
	}
	outcome.Offered = s.offered
	return outcome, nil
}

func (s *Session) readReports() error {
	var fresh []string
	for file, modified := range s.reportFiles() {
		if !modified.Equal(s.stale[file]) {
			fresh = append(fresh, file)
		}
	}
	slices.Sort(fresh)
	if _, err := s.report.ReadFiles(fresh); err != nil {
		return fmt.Errorf("could not read all results: %w", err)
	}
	return nil
}
