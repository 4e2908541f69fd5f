package source

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// versionStyle is the way in which a file states the project's own version.
// A dependency's version is never masked: bumping one changes what is built.
type versionStyle uint8

const (
	noVersion versionStyle = iota
	mavenPOM
	packageJSON
	tomlManifest
	gradleScript
	versionConstant
	bareVersion
)

func versionStyleOf(file string) versionStyle {
	switch name := path.Base(file); name {
	case "pom.xml":
		return mavenPOM
	case "package.json":
		return packageJSON
	case "pyproject.toml", "Cargo.toml", "setup.cfg":
		return tomlManifest
	case "build.gradle", "build.gradle.kts", "gradle.properties":
		return gradleScript
	case "version.rb", "version.py", "_version.py", "__version__.py", "__about__.py", "__init__.py", "setup.py", "version.go", "version.js", "version.ts":
		return versionConstant
	case "VERSION", "VERSION.txt", "version.txt":
		return bareVersion
	default:
		if strings.HasSuffix(name, ".gemspec") {
			return versionConstant
		}
		return noVersion
	}
}

const versionNumber = `v?\d[\w.+-]*`

var (
	gradleVersion   = regexp.MustCompile(`(?m)^((?:(?:project\.)?version|VERSION_NAME|VERSION_CODE|[ \t]*versionName|[ \t]*versionCode)[ \t=]+["']?)` + versionNumber)
	constantVersion = regexp.MustCompile(`(?m)^([ \t]*(?:(?:export|const|var) )*(?:\w+\.version|VERSION|Version|version|__version__)[ \t]*=[ \t]*["']|[ \t]*(?:MAJOR|MINOR|TINY|PATCH)[ \t]*=[ \t]*)` + versionNumber)
	tomlVersion     = regexp.MustCompile(`(?m)^(\[(?:project|package|tool\.poetry|metadata)\]\r?\n(?:[^\[\n].*\n|\n)*?version[ \t]*=[ \t]*["']?)` + versionNumber)
	onlyVersion     = regexp.MustCompile(`^()` + versionNumber)
)

// mask returns the text without its version number, and false if it cannot be read.
func (style versionStyle) mask(text string) (string, bool) {
	switch style {
	case mavenPOM:
		return maskPOM(text)
	case packageJSON:
		return maskPackageJSON(text)
	case tomlManifest:
		return tomlVersion.ReplaceAllString(text, "${1}0"), true
	case gradleScript:
		return gradleVersion.ReplaceAllString(text, "${1}0"), true
	case versionConstant:
		return constantVersion.ReplaceAllString(text, "${1}0"), true
	case bareVersion:
		return onlyVersion.ReplaceAllString(text, "${1}0"), true
	}
	return "", false
}

func maskPackageJSON(text string) (string, bool) {
	var manifest struct {
		Version string `json:"version"`
	}
	if json.Unmarshal([]byte(text), &manifest) != nil {
		return "", false
	}
	own := regexp.MustCompile(`"version"\s*:\s*"` + regexp.QuoteMeta(manifest.Version) + `"`)
	return own.ReplaceAllString(text, `"version"`), len(own.FindAllStringIndex(text, 2)) == 1
}

// maskPOM masks the project's version and tag. It masks the parent's version
// only if the parent is of the same group, since an outside parent is a dependency.
func maskPOM(text string) (string, bool) {
	var kept, parentVersion, group, parentGroup strings.Builder
	var open []string
	decoder := newXMLDecoder(text)
	for {
		start := decoder.InputOffset()
		token, err := decoder.RawToken()
		if err != nil {
			if group.Len() > 0 && group.String() != parentGroup.String() {
				kept.WriteString("\x00" + parentVersion.String())
			}
			return kept.String(), errors.Is(err, io.EOF) && len(open) == 0 && kept.Len() > 0
		}
		source := text[start:decoder.InputOffset()]
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token.Name.Local)
		case xml.EndElement:
			if len(open) == 0 || open[len(open)-1] != token.Name.Local {
				return "", false
			}
			open = open[:len(open)-1]
		case xml.CharData:
			switch in := func(names ...string) bool { return slices.Equal(open, names) }; {
			case in("project", "version") || in("project", "scm", "tag"):
				continue
			case in("project", "parent", "version"):
				parentVersion.WriteString(source)
				continue
			case in("project", "groupId"):
				group.Write(token)
			case in("project", "parent", "groupId"):
				parentGroup.Write(token)
			}
		}
		kept.WriteString(source)
	}
}

func newXMLDecoder(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// Only ASCII element names are looked at, so the declared encoding does not matter.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}
