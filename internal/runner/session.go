package runner

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner/reports"
)

// Session is one run of a command. A caller gets one from [Prepare], calls Run once, and must then call Close.
type Session struct {
	Process

	// The first group of fields is for the caller to read. Before Run they say what is expected, and after it they say
	// what the runner really did.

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

	// The second group is for implementations of [Runner.Narrow], as are the methods in narrow.go.

	// Program holds the words of the user's command that start the runner, and Args holds the rest.
	Program, Args []string
	// Commands are run in turn. At first there is only the user's. There are none if nothing is to run.
	Commands [][]string
	// Finish, unless nil, is called with the exit code once the commands have run. It reads the runner's results, and
	// returns the exit code, which it may correct. Its error becomes [Outcome.ReadError].
	Finish func(code int) (int, error)
	// Report collects the results.
	Report reports.Report
	// Offered becomes [Outcome.Offered].
	Offered map[string]bool
	// Recordings and Cases are filled by a [Tracer].
	Recordings []trace.Recording
	Cases      []CaseResult
	// ReportGlobs match report files, and are absolute or start from Dir. If Report has no tests after Finish, the
	// files that the commands have written are read into it.
	ReportGlobs []string
	// Placeholders holds, by path, the content of files to write in place of those that the tests would have written.
	Placeholders map[string]string

	selection Selection
	// temp is nil until a file is written.
	temp *cleanup.Folder
	// oldReports holds the modification times of the report files that are not of this run.
	oldReports map[string]time.Time
	// newPlain returns a session of the command as the user gave it.
	newPlain func() *Session
	// mustRerun means that cisave's additions may have made the command fail, so that the plain one is to run.
	mustRerun bool
}

// Outcome is how a session ended.
type Outcome struct {
	// Code is the exit code, as a shell would give it. Of several commands, the first failure counts.
	Code int
	// Cancelled means that a signal was passed on to the runner, or that the context ended.
	Cancelled bool
	Report    *reports.Report
	// Offered holds the test files that the command would run without cisave, and says of each whether the command
	// would run all of its tests. It is nil if the runner does not tell.
	Offered map[string]bool
	// ReadError is a fault in reading results. It changes nothing about the run.
	ReadError error
}

// Results is what a command has shown, in a form that can be passed on as JSON.
type Results struct {
	// These two are as in an [Outcome].
	Code      int
	Cancelled bool

	Tests []reports.Test
	Cases []CaseResult
}

// Prepare works out what to run for a command, of which r is the runner. The globs match the user's report files.
//
// A command that cannot be narrowed runs whole, even as a shard: the other shards may have been narrowed, or may have
// been given other commands.
func Prepare(
	ctx context.Context, r Runner, command []string, selection Selection, process Process, reportGlobs []string,
) *Session {
	words := r.Match(command)
	if words == 0 {
		r = Unknown
	}
	newPlain := func() *Session {
		return &Session{
			Process:     process,
			Program:     slices.Clip(command[:words]),
			Args:        command[words:],
			Commands:    [][]string{command},
			ReportGlobs: slices.Clone(reportGlobs),
			selection:   selection,
		}
	}

	session := newPlain()
	if selection.SkipBuild {
		session.Commands = nil
		if preparer, ok := r.(SkipPreparer); ok {
			preparer.PrepareSkip(ctx, session)
		}
		return session
	}

	session.LeavesOut = selection.leavesOut()
	if err := r.Narrow(ctx, session); err != nil {
		session = session.abandonFor(newPlain(), err)
	}
	// A runner that can list its tests starts even in an empty shard, which thus learns whether the command splits
	// the tests too.
	if session.WhyWhole == "" && selection.isEmpty() && !r.ListsTests() {
		session.Commands = nil
	}
	session.newPlain = newPlain
	session.oldReports = session.reportFiles()
	return session
}

// abandonFor closes a session that could not be narrowed. It returns the plain one that replaces it, which keeps what
// has been learnt about the command.
func (s *Session) abandonFor(plain *Session, reason error) *Session {
	s.Close()
	plain.WhyWhole = reason.Error()
	plain.ReportGlobs = s.ReportGlobs
	plain.Incomplete = s.Incomplete
	return plain
}

// Selection returns what the command is told to run, which may be more than the session was prepared with.
func (s *Session) Selection() Selection { return s.selection }

// HasNoCommand reports whether there is no command to run.
func (s *Session) HasNoCommand() bool { return len(s.Commands) == 0 }

// Close removes the session's temporary files.
func (s *Session) Close() {
	if s.temp != nil {
		s.temp.Remove()
	}
}

// Run runs the commands and reads their results. It fails only if a command cannot be started.
func (s *Session) Run(ctx context.Context) (Outcome, error) {
	outcome, err := s.runCommands(ctx)
	if err != nil {
		return outcome, err
	}

	s.Report.RunPassed = outcome.Code == 0
	if s.Finish != nil && !s.HasNoCommand() {
		outcome.Code, outcome.ReadError = s.Finish(outcome.Code)
	}
	if s.mustRerun && !outcome.Cancelled {
		return s.runPlain(ctx)
	}

	outcome.ReadError = errors.Join(outcome.ReadError, s.writePlaceholders())
	// If the runner has told its results already, a report file would count them twice.
	if len(s.Report.Tests) == 0 {
		outcome.ReadError = errors.Join(outcome.ReadError, s.ReadNewReports())
	}
	outcome.Offered = s.Offered
	return outcome, nil
}

// runCommands goes on after a command that fails, but not after one that is cancelled.
func (s *Session) runCommands(ctx context.Context) (Outcome, error) {
	outcome := Outcome{Report: &s.Report}
	for _, command := range s.Commands {
		code, cancelled, err := s.execute(ctx, command)
		if err != nil {
			return outcome, err
		}
		if outcome.Code == 0 {
			outcome.Code = code
		}
		if cancelled {
			outcome.Cancelled = true
			break
		}
	}
	return outcome, nil
}

// runPlain turns the session into one of the command as the user gave it, and runs that.
func (s *Session) runPlain(ctx context.Context) (Outcome, error) {
	plain := s.newPlain()
	plain.WhyWhole = s.WhyWhole
	plain.temp = s.temp
	plain.oldReports = plain.reportFiles()
	*s = *plain
	return s.Run(ctx)
}

func (s *Session) writePlaceholders() error {
	var faults []error
	for file, content := range s.Placeholders {
		faults = append(faults, os.WriteFile(file, []byte(content), 0o666))
	}
	return errors.Join(faults...)
}
