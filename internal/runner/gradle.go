package runner

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

var gradle = &definition{
	name:     "gradle",
	language: source.Java,
	starts:   commandPattern(`PROGRAM(gradle|gradlew)`),
	unit:     classOf,
	prepare:  prepareGradle,
	lists:    gradleLists,
}

// prepareGradle adds init scripts. They look for this run's files only when a task is about to run, so that Gradle's
// configuration cache holds nothing of one run that could mislead the next.
func prepareGradle(_ context.Context, s *Session) error {
	s.reportGlobs = append(s.reportGlobs, "**/test-results/**/TEST-*.xml")
	events, err := s.watchJVMBuild()
	if err != nil {
		return err
	}
	scripts := []string{"cisave-report.gradle"}
	if len(s.selection.Skip) > 0 {
		scripts = append(scripts, "cisave-narrow.gradle")
		_, err = s.write(jvmExcludesFile, []byte(strings.Join(s.selection.Skip, "\n")))
		if err != nil {
			return err
		}
	}
	args := []string{"-Dcisave.folder=" + filepath.Dir(events)}
	for _, name := range scripts {
		script, err := s.install(name)
		if err != nil {
			return err
		}
		args = append(args, "--init-script", script)
	}
	s.insert(args...)
	return nil
}

// gradlePatterns returns patterns for Test.exclude that match the classes and those nested in them.
func gradlePatterns(classes []string) (patterns []string) {
	for _, class := range classes {
		patterns = append(patterns, class+".class", class+"$*.class")
	}
	return patterns
}

// readJVMReports reads the reports that the build has written, and then those of Gradle's tasks that were up to date
// or came from the build cache.
func (s *Session) readJVMReports(events jvmEvents, code int) error {
	s.report.RunPassed = code == 0
	// In a failed build, a task that ran no tests may be the one that failed, and then its reports are old.
	if !s.report.RunPassed {
		return s.readReports()
	}
	reused, err := reusedReports(events)
	for file, info := range reused {
		// A report that Gradle has just unpacked from its cache must not be read as a fresh one too.
		s.stale[file] = info.ModTime()
	}
	err = errors.Join(err, s.readReports())
	fresh := len(s.report.Tests)
	for _, file := range slices.Sorted(maps.Keys(reused)) {
		err = errors.Join(err, s.report.ReadFile(file))
	}
	for i := fresh; i < len(s.report.Tests); i++ {
		s.report.Tests[i].Cached = true
	}
	return err
}

// reusedReports returns the report files of the tasks that took part in the build without running their tests.
func reusedReports(events jvmEvents) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	for _, folder := range events[taskTookPart] {
		if slices.Contains(events[taskExecuted], folder) {
			continue
		}
		names, _ := fs.Glob(os.DirFS(folder), "TEST-*.xml") // The pattern is well formed.
		for _, name := range names {
			file := filepath.Join(folder, name)
			info, err := os.Stat(file)
			if err != nil {
				return files, err
			}
			files[file] = info
		}
	}
	return files, nil
}
