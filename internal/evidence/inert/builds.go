package inert

import (
	"io/fs"
	"path"
	"strings"
)

// datedBuilds are the files that name the inputs of tools which go by dates, and so do not open an input that is older
// than its output. Rust's are where a crate includes its README.
var datedBuilds = []string{
	"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "Rakefile", "build.rs", "src/lib.rs",
	"src/main.rs",
}

// isPrerequisite reports whether a build in a folder above a file names it, or has a pattern for its extension.
func isPrerequisite(files fs.FS, file string) bool {
	mentions := []string{path.Base(file)}
	if extension := path.Ext(file); extension != "" {
		mentions = append(mentions, "%"+extension, "*"+extension)
	}
	for _, folder := range foldersAbove(file) {
		for _, build := range datedBuilds {
			content, _ := fs.ReadFile(files, path.Join(folder, build)) // Most of them are missing.
			text := string(content)
			for _, mention := range mentions {
				if strings.Contains(text, mention) {
					return true
				}
			}
		}
	}
	return false
}

// isInPythonPackage finds the product in a folder that is named for the project. An install copies its data.
func isInPythonPackage(files fs.FS, file string) bool {
	for _, folder := range foldersAbove(file) {
		if folder != "." && exists(files, path.Join(folder, "__init__.py")) {
			return true
		}
	}
	return false
}

// foldersAbove takes a relative path, and returns its folders from the nearest to ".".
func foldersAbove(file string) []string {
	var folders []string
	for path.Dir(file) != file {
		file = path.Dir(file)
		folders = append(folders, file)
	}
	return folders
}

func exists(files fs.FS, file string) bool {
	_, err := fs.Stat(files, file)
	return err == nil
}
