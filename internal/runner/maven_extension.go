package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// extensionsProperty is the one way to give Maven an extension without changing the checkout.
const extensionsProperty = "maven.ext.class.path"

// addMavenExtension compiles the extension, and adds it to the command. It is compiled against the user's own Maven
// and JDK, so a version that it does not fit is found out here and not in the middle of the build.
func (s *Session) addMavenExtension(ctx context.Context) error {
	if s.setsMavenExtensions() {
		return cannotNarrow("the build sets " + extensionsProperty + ", which cisave needs for its own extension")
	}
	installation, err := s.findMaven(ctx)
	if err != nil {
		return err
	}
	code, err := s.install("CisaveExtension.java")
	if err != nil {
		return err
	}
	folder := filepath.Dir(code)
	// Maven finds the extension's class through this file.
	descriptor, err := plugins.ReadFile("plugins/components.xml")
	if err != nil {
		return err
	}
	err = os.MkdirAll(filepath.Join(folder, "META-INF", "plexus"), 0o700)
	if err != nil {
		return err
	}
	_, err = s.write("META-INF/plexus/components.xml", descriptor)
	if err != nil {
		return err
	}
	_, err = s.ask(ctx, []string{installation.javac, "-proc:none", "-classpath", installation.classpath, "-d", folder, code})
	if err != nil {
		return fmt.Errorf("cisave's extension does not compile for this Maven: %w", err)
	}
	s.insert("-D" + extensionsProperty + "=" + folder)
	return nil
}

// setsMavenExtensions looks wherever Maven takes properties from before it loads extensions. Maven cannot be asked,
// and cisave's value would replace the user's.
func (s *Session) setsMavenExtensions() bool {
	texts := slices.Concat(s.args, s.Variables)
	files := []string{"/etc/mavenrc", "/usr/local/etc/mavenrc", filepath.Join(s.getenv("HOME"), ".mavenrc")}
	starts := []string{s.Dir}
	for _, arg := range s.args {
		// With --file, Maven looks for its .mvn folder from the pom that the argument names.
		pom := strings.TrimPrefix(arg, "--file=")
		starts = append(starts, filepath.Join(s.Root, s.fromRoot(pom)))
	}
	for _, start := range starts {
		for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			settings := filepath.Join(folder, ".mvn")
			files = append(files, filepath.Join(settings, "maven.config"), filepath.Join(settings, "jvm.config"))
		}
	}
	for _, file := range files {
		content, _ := os.ReadFile(file) // A file that cannot be read sets nothing.
		texts = append(texts, string(content))
	}
	return strings.Contains(strings.Join(texts, " "), extensionsProperty)
}

// mavenInstallation is what is needed to compile code that runs inside Maven.
type mavenInstallation struct {
	javac     string
	classpath string
}

var (
	mavenHomeLine = regexp.MustCompile(`Maven home: ([^\r\n]+)`)
	// Older versions of Maven give the Java runtime a line of its own.
	javaHomeLine = regexp.MustCompile(`(?:, runtime|Java home): ([^\r\n]+)`)
)

// findMaven asks the command's own program, which may be a wrapper, where Maven and Java are.
func (s *Session) findMaven(ctx context.Context) (mavenInstallation, error) {
	version, err := s.ask(ctx, []string{s.program[0], "--batch-mode", "--version"})
	if err != nil {
		return mavenInstallation{}, err
	}
	mavenHome := mavenHomeLine.FindStringSubmatch(string(version))
	javaHome := javaHomeLine.FindStringSubmatch(string(version))
	if mavenHome == nil || javaHome == nil {
		return mavenInstallation{}, cannotNarrow("Maven's --version does not say where Maven and Java are")
	}
	jdk := javaHome[1]
	// Up to Java 8, the runtime is a folder inside the JDK.
	if filepath.Base(jdk) == "jre" {
		jdk = filepath.Dir(jdk)
	}
	jars := []string{filepath.Join(mavenHome[1], "lib", "*"), filepath.Join(mavenHome[1], "boot", "*")}
	return mavenInstallation{
		javac:     filepath.Join(jdk, "bin", "javac"),
		classpath: strings.Join(jars, string(filepath.ListSeparator)),
	}, nil
}
