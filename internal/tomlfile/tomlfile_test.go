package tomlfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cisave/cisave/internal/testenv"
)

type settings struct {
	Name   string
	Limits struct{ Size int }
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "name = \"café\"\n[limits]\nsize = 3\n"
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, content := range map[string]string{
		"UTF-8":  text,
		"BOM":    "\ufeff" + text,
		"CRLF":   strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16": testenv.Must(utf16.String(text))(t),
	} {
		var got settings
		err := Read(testenv.WriteFile(t, "settings.toml", content), &got)
		if err != nil || got.Name != "café" || got.Limits.Size != 3 {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestProblemsNameTheFile(t *testing.T) {
	for want, content := range map[string]string{
		`there is no setting "limits.name"`: "[limits]\nname = \"shop\"\n",
		"line 2":                            "\nname = shop\n",
		"over the limit of 1 MiB":           strings.Repeat("\n", maxBytes+1),
	} {
		err := Read(testenv.WriteFile(t, "settings.toml", content), &settings{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "settings.toml: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCallersCanTellThatTheFileIsAbsent(t *testing.T) {
	err := Read(filepath.Join(t.TempDir(), "settings.toml"), &settings{})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
