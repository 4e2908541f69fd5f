package source

import "path"

// manifest is a kind of file, such as go.mod, that names the packages in and below its folder.
type manifest struct {
	fileName string
	// declaredName returns the name in a manifest's text, or "" if it has none or is malformed.
	// The result must not share the text's memory.
	declaredName func(text string) string
	// importKey implements [Modules.ImportKey] for the files in a folder.
	importKey func(modules Modules, folder string) (Key, bool)
}

var manifestByName = indexManifests()

func indexManifests() map[string]*manifest {
	index := map[string]*manifest{}
	for _, language := range languages {
		if language.manifest != nil {
			index[language.manifest.fileName] = language.manifest
		}
	}
	return index
}

// Modules holds the name that each manifest declares, by the manifest's path.
type Modules map[string]string

// ImportKey returns the key under which other packages import a file, and false if they cannot.
// The key is not among the file's Links because it depends on another file, the nearest manifest.
func (m Modules) ImportKey(file string, language Language) (Key, bool) {
	manifest := languages[language].manifest
	if manifest == nil {
		return 0, false
	}
	return manifest.importKey(m, path.Dir(file))
}

// nearest finds the closest manifest with the given file name in or above a folder.
// It returns the folder of that manifest, and the name that it declares.
func (m Modules) nearest(fileName, folder string) (root, declared string, found bool) {
	for root := range ancestors(folder) {
		if declared, found := m[path.Join(root, fileName)]; found {
			return root, declared, true
		}
	}
	return "", "", false
}
