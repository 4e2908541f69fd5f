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

	"github.com/cisave/cisave/internal/reports"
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

func (p Process) fromRoot(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Dir, file)
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	relative, _ := filepath.Rel(p.Root, file) // On another drive, it is no file of the plan.
	return filepath.ToSlash(relative)
}

// Session is one run of a command. The caller must close it.
type Session struct {
	Process
	// Whole, unless empty, says why the command could not be narrowed.
	Whole string
	// LeavesOut means that tests in the selection's Skip will not run.
	LeavesOut bool
	// Incomplete means that the user's own flags may keep the suite from running in full. A run can set it too.
	Incomplete bool

	selection     Selection
	program, args []string
	// commands run in turn. There are none if nothing is to run.
	commands [][]string
	temp     string
	report   reports.Report
	// reportGlobs are from Dir, or absolute. stale holds their files from before the run.
	reportGlobs []string
	stale       map[string]time.Time
	// finish reads the runner's results, and may correct its exit code.
	finish func(code int) (int, error)
}

// cannotNarrow is no fault: the command runs as it was given.
type cannotNarrow string

func (c cannotNarrow) Error() string { return string(c) }

// Prepare works out what to run. What cannot be narrowed runs whole, in every
// shard: the others may have been narrowed, or been given other commands.
func Prepare(ctx context.Context, command []string, selection Selection, process Process, reportGlobs []string) *Session {
	r, words := Detect(command)
	fresh := func() *Session {
		return &Session{
			Process: process, selection: selection, program: command[:words:words], args: command[words:],
			commands: [][]string{command}, reportGlobs: slices.Clone(reportGlobs),
			Incomplete: r != nil && hasFlag(command[words:], r.partialFlags...),
		}
	}
	s := fresh()
	if selection.SkipBuild {
		s.commands = nil
		return s
	}
	var err error = cannotNarrow("cisave does not know this runner")
	if r != nil {
		s.LeavesOut = len(selection.Skip) > 0
		err = r.prepare(ctx, s)
	}
	if err != nil {
		globs := s.reportGlobs
		s.Close()
		s = fresh()
		s.Whole, s.reportGlobs = err.Error(), globs
	}
	if err == nil && !selection.Unknown && len(selection.Run) == 0 {
		s.commands = nil
	}
	s.stale = s.reportFiles()
	return s
}

// Nothing reports whether there is no command to run.
func (s *Session) Nothing() bool { return len(s.commands) == 0 }

// Close removes the session's files.
func (s *Session) Close() { _ = os.RemoveAll(s.temp) }

// write puts a file outside the checkout, and returns its path.
func (s *Session) write(name string, content []byte) (path string, err error) {
	if s.temp == "" {
		if s.temp, err = os.MkdirTemp("", "cisave-"); err != nil {
			return "", err
		}
	}
	path = filepath.Join(s.temp, name)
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
	// Unread is a fault in reading results. It changes nothing about the run.
	Unread error
}

// Run runs the commands. It fails only if one cannot be started.
func (s *Session) Run(ctx context.Context) (outcome Outcome, err error) {
	for _, command := range s.commands {
		var code int
		if code, outcome.Cancelled, err = s.execute(ctx, command); err != nil {
			return outcome, err
		}
		if outcome.Code = cmp.Or(outcome.Code, code); outcome.Cancelled {
			break
		}
	}
	if s.finish != nil && !s.Nothing() {
		outcome.Code, outcome.Unread = s.finish(outcome.Code)
	}
	// The runner has told its results already, and a report would count them twice.
	if len(s.report.Tests) == 0 {
		outcome.Unread = errors.Join(outcome.Unread, s.readReports())
	}
	outcome.Report = &s.report
	return outcome, nil
}

func (s *Session) readReports() (err error) {
	var fresh []string
	for file, modified := range s.reportFiles() {
		if !modified.Equal(s.stale[file]) {
			fresh = append(fresh, file)
		}
	}
	slices.Sort(fresh)
	for _, file := range fresh {
		if problem := s.report.ReadFile(file); problem != nil {
			err = errors.Join(err, fmt.Errorf("left out a report: %w", problem))
		}
	}
	return err
}
