package maven

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
	"github.com/cisave/cisave/internal/runner/jvm"
)

// extensionsProperty is the one way to give Maven an extension without changing the checkout.
const extensionsProperty = "maven.ext.class.path"

const errPropertyTaken = runner.CannotNarrow(
	"the build sets " + extensionsProperty + ", which cisave needs for its own extension")

var (
	//go:embed CisaveExtension.java
	extensionSource embed.FS
	// Maven finds the extension's class through this descriptor.
	//
	//go:embed components.xml
	extensionDescriptor []byte
)

// addExtension compiles the extension into the session's temporary folder, and adds it to the command. It is compiled
// against the user's own Maven and JDK, so a version that it does not fit shows here and not in the middle of a build.
func addExtension(ctx context.Context, session *runner.Session, folder string) error {
	if setsExtensions(session.Process, session.Args) {
		return errPropertyTaken
	}
	// The command's own program is asked, since it may be a wrapper that fetches another Maven.
	version, err := session.Output(ctx, []string{session.Program[0], "--batch-mode", "--version"})
	if err != nil {
		return err
	}
	tools, err := parseToolchain(string(version))
	if err != nil {
		return err
	}

	compiler := []string{tools.javac, "-classpath", tools.classpath}
	classes, err := jvm.Compile(ctx, session.Process, extensionSource, string(version), compiler...)
	if err != nil {
		return fmt.Errorf("cisave's extension does not compile for this Maven: %w", err)
	}
	classes["META-INF/plexus/components.xml"] = extensionDescriptor
	for name, content := range classes {
		if _, err := session.WriteFile(name, content); err != nil {
			return err
		}
	}

	session.InsertArgs("-D" + extensionsProperty + "=" + folder)
	return nil
}

// setsExtensions reports whether the user sets extensionsProperty, in which case cisave's value would replace theirs.
// Maven cannot be asked, so it looks wherever Maven takes properties from before it loads extensions.
func setsExtensions(process runner.Process, args []string) bool {
	texts := slices.Concat(args, process.Variables)
	for _, file := range settingsFiles(process, args) {
		content, _ := os.ReadFile(file) // A file that cannot be read sets nothing.
		texts = append(texts, string(content))
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, extensionsProperty) })
}

// settingsFiles returns the paths at which Maven may find options. Most of them do not exist.
func settingsFiles(process runner.Process, args []string) []string {
	// Maven looks for a .mvn folder upwards from its own folder or, with --file, from the pom that an argument names.
	starts := []string{process.Dir}
	for _, arg := range args {
		pom := strings.TrimPrefix(arg, "--file=")
		starts = append(starts, filepath.Join(process.Root, process.FromRoot(pom)))
	}

	files := []string{"/etc/mavenrc", "/usr/local/etc/mavenrc", filepath.Join(process.Getenv("HOME"), ".mavenrc")}
	for _, start := range starts {
		for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			settings := filepath.Join(folder, ".mvn")
			files = append(files, filepath.Join(settings, "maven.config"), filepath.Join(settings, "jvm.config"))
		}
	}
	return files
}

// toolchain is what is needed to compile code that runs inside Maven.
type toolchain struct {
	javac     string
	classpath string
}

var (
	mavenHomeLine = regexp.MustCompile(`Maven home: ([^\r\n]+)`)
	// Older versions of Maven give the Java runtime a line of its own.
	javaHomeLine = regexp.MustCompile(`(?:, runtime|Java home): ([^\r\n]+)`)
)

// parseToolchain reads the output of `mvn --version`.
func parseToolchain(version string) (toolchain, error) {
	mavenHome := mavenHomeLine.FindStringSubmatch(version)
	javaHome := javaHomeLine.FindStringSubmatch(version)
	if mavenHome == nil || javaHome == nil {
		return toolchain{}, runner.CannotNarrow("Maven's --version does not say where Maven and Java are")
	}

	jdk := javaHome[1]
	// Up to Java 8, the runtime is a folder inside the JDK.
	if filepath.Base(jdk) == "jre" {
		jdk = filepath.Dir(jdk)
	}
	jars := []string{filepath.Join(mavenHome[1], "lib", "*"), filepath.Join(mavenHome[1], "boot", "*")}
	return toolchain{
		javac:     filepath.Join(jdk, "bin", "javac"),
		classpath: strings.Join(jars, string(filepath.ListSeparator)),
	}, nil
}
