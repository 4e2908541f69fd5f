package maven

import (
	"slices"
	"testing"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/runnertest"
)

func TestMatch(t *testing.T) {
	runnertest.CheckMatches(t, Runner, map[string]int{
		"mvn test":      1,
		"./mvnw verify": 1,
		"mvnd test":     0,
	})
}

func TestExclusionsHaveALineForEachPackage(t *testing.T) {
	got := Runner.Exclusions(runner.Process{}, []string{"shop/BTest", "bank/CTest", "shop/ATest"})
	want := []string{"%regex[bank/(CTest).class]", "%regex[shop/(BTest|ATest).class]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseToolchain(t *testing.T) {
	want := toolchain{javac: "/jdk/bin/javac", classpath: "/opt/my maven/lib/*:/opt/my maven/boot/*"}
	for _, version := range []string{
		"Maven home: /opt/my maven\nJava version: 17, vendor: Debian, runtime: /jdk\n",
		"Maven home: /opt/my maven\r\nJava version: 1.8.0\r\nJava home: /jdk/jre\r\n",
	} {
		if got, err := parseToolchain(version); got != want || err != nil {
			t.Errorf("%q gives %+v and %v", version, got, err)
		}
	}
	if got, err := parseToolchain("Apache Maven 3.9"); err == nil {
		t.Errorf("got %+v from a text without paths", got)
	}
}

func TestTheUsersExtensionsAreFoundWhereMavenLooks(t *testing.T) {
	const setting = "-Dmaven.ext.class.path=own.jar"
	project := runnertest.NewProject(t, runnertest.Files{"other/.mvn/maven.config": setting})
	for _, c := range []struct {
		args []string
		want bool
	}{
		{args: []string{"test"}, want: false},
		{args: []string{"test", setting}, want: true},
		{args: []string{"--file=other/pom.xml"}, want: true},
		{args: []string{"-f", "other/module"}, want: true},
	} {
		if got := setsExtensions(project.Process, c.args); got != c.want {
			t.Errorf("%q: got %v", c.args, got)
		}
	}

	project.Variables = append(project.Variables, "MAVEN_OPTS="+setting)
	if !setsExtensions(project.Process, nil) {
		t.Error("the setting in MAVEN_OPTS was not found")
	}
}
