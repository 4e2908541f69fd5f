package inert

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// definition is what a job's pipeline names, directly or through the files that it pulls in.
//
// It goes by words and not by each service's syntax, so that it also follows the commands of a script. A word
// stands for every file of that name, since the folder in which a step runs is not known.
type definition struct {
	files fs.FS
	// isUnknown means that the job runs in CI, and that its pipeline could not be read.
	isUnknown bool
	// parts holds the paths of the files that were read.
	parts map[string]bool
	// baseNames holds the last element of every word.
	baseNames map[string]bool
	// included holds the patterns for included files, and for the folders of local actions.
	included patterns
}

var (
	pathWord = regexp.MustCompile(`[\pL\pN_.*/+-]+`)
	// includePattern needs a folder at its start, so that a linter's "**/*.yml" is not taken for one.
	includePattern = regexp.MustCompile(`^[^*]+/.*\*.*\.ya?ml$`)
	// filterKeys list the paths whose change starts a job. To be listed there is not to be used.
	filterKeys = []string{"on", "changes", "paths-ignore"}
)

func readDefinition(job Job, files fs.FS) *definition {
	d := &definition{files: files, parts: map[string]bool{}, baseNames: map[string]bool{}}
	if job.Service == "" {
		return d
	}
	if job.Service == gitHub && job.Workflow != "" {
		d.read(job.Workflow)
	} else {
		d.readAll(entriesOf(job.Service))
	}
	d.isUnknown = d.isUnknown || len(d.parts) == 0
	return d
}

func entriesOf(name string) patterns {
	if own, isKnown := services[name]; isKnown {
		return own.entries
	}
	all := slices.Clone(otherPipelines)
	for _, known := range services {
		all = append(all, known.entries...)
	}
	return all
}

// pullsIn reports whether a file may be a part of the pipeline.
func (d *definition) pullsIn(file string) bool {
	lower := strings.ToLower(file)
	if d.parts[file] || (d.included.match(file) && !isProse(file)) {
		return true
	}
	if d.baseNames["devcontainer"] && strings.HasPrefix(lower, ".devcontainer") {
		return true
	}
	return pipelineParts.match(lower) && (d.names(file) || (d.isUnknown && !settings.match(lower)))
}

func (d *definition) names(file string) bool { return d.baseNames[path.Base(file)] }

func (d *definition) readAll(wanted patterns) {
	for _, pattern := range wanted {
		matches, _ := doublestar.Glob(d.files, pattern, doublestar.WithNoFollow()) // The patterns are well formed.
		for _, file := range matches {
			d.read(file)
		}
	}
}

// read adds a file and all that it pulls in. It passes over a path that is no file.
func (d *definition) read(file string) {
	info, err := fs.Stat(d.files, file)
	if err != nil || !info.Mode().IsRegular() || d.parts[file] {
		return
	}
	d.parts[file] = true
	content, err := fs.ReadFile(d.files, file)
	if err != nil {
		d.isUnknown = true
		return
	}
	for _, word := range pathWord.FindAllString(textOf(file, content), -1) {
		d.follow(path.Dir(file), word)
	}
}

// follow takes a word from a file in a folder.
func (d *definition) follow(folder, word string) {
	d.baseNames[path.Base(word)] = true
	if strings.HasPrefix(word, "devcontainers/") {
		d.baseNames["devcontainer"] = true
	}
	fromRoot := strings.TrimPrefix(path.Clean(word), "/")
	switch {
	case includePattern.MatchString(fromRoot):
		// For GitLab, "a/**.yml" is every such file below a.
		pattern := strings.ReplaceAll(fromRoot, "**.", "**/*.")
		d.included = append(d.included, pattern)
		d.readAll(patterns{pattern})
	case pipelineParts.match(strings.ToLower(fromRoot)):
		// The word may start with a variable that holds either folder, or with the repository's name.
		for rest := fromRoot; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
			d.read(rest)
			d.read(path.Join(folder, rest))
		}
	case strings.HasPrefix(word, "./"):
		d.followAction(fromRoot)
		d.followScript(fromRoot)
	case strings.Contains(word, "/"):
		d.followScript(fromRoot)
	}
}

// followAction adds the local action in a folder, if there is one.
func (d *definition) followAction(folder string) {
	for _, name := range []string{"action.yml", "action.yaml"} {
		action := path.Join(folder, name)
		d.read(action)
		if d.parts[action] && folder != "." {
			d.included = append(d.included, folder+"/**")
		}
	}
}

// followScript adds a program that has no extension, such as script/bootstrap.
func (d *definition) followScript(file string) {
	if path.Ext(file) != "" {
		return
	}
	script, err := d.files.Open(file)
	if err != nil {
		return
	}
	start := make([]byte, 2)
	_, _ = io.ReadFull(script, start) // What cannot be read is no script.
	_ = script.Close()
	if string(start) == "#!" {
		d.read(file)
	}
}

// textOf returns a file's text. Of well-formed YAML, it leaves out the comments and the filters.
func textOf(file string, content []byte) string {
	if extension := path.Ext(file); extension != ".yml" && extension != ".yaml" {
		return string(content)
	}
	var text strings.Builder
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		if err != nil {
			return string(content)
		}
		writeValues(&text, &document)
	}
}

func writeValues(text *strings.Builder, node *yaml.Node) {
	text.WriteString(node.Value + "\n")
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if !isValue || !slices.Contains(filterKeys, node.Content[i-1].Value) {
			writeValues(text, child)
		}
	}
}
