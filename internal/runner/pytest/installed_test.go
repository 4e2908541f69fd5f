package pytest

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/cisave/cisave/internal/testenv"
)

// installation holds the contents of files, by their paths in a folder of packages.
type installation map[string]string

func (i installation) versions(t *testing.T) map[string]string {
	files := fstest.MapFS{}
	for name, content := range i {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	folder := t.TempDir()
	testenv.Check(t, os.CopyFS(folder, files))
	return installedVersions(filepath.Join(folder, "elsewhere"), []string{folder})
}

func TestInstallationsDifferOnlyIfTheirCodeMay(t *testing.T) {
	const (
		record   = "money-1.dist-info/RECORD"
		code     = "money.py,sha256=one,1\n"
		editable = `{"dir_info": {"editable": true}}`
	)
	plain := installation{record: code}
	inPlace := installation{"shop-1.dist-info/direct_url.json": editable}
	for name, c := range map[string]struct {
		before, after installation
		same          bool
	}{
		"an upgrade":    {plain, installation{"money-2.dist-info/RECORD": code}, false},
		"another build": {plain, installation{record: "money.py,sha256=two,1\n"}, false},
		"a removal":     {plain, installation{}, false},
		"another place": {plain, installation{record: code + "../bin/money,sha256=x,1\n__pycache__/m.pyc,,\n"}, true},

		"an editable's version": {inPlace, installation{"shop-2.dist-info/direct_url.json": editable}, true},
		"an editable's entry points": {inPlace, installation{
			"shop-1.dist-info/direct_url.json": editable, "shop-1.dist-info/entry_points.txt": "[pytest11]",
		}, false},
	} {
		before, after := c.before.versions(t), c.after.versions(t)
		if maps.Equal(before, after) != c.same {
			t.Errorf("%s gives %v and %v", name, before, after)
		}
	}
}

func TestSettingsDifferOnlyIfPytestMayReadTheDifference(t *testing.T) {
	const table = "[tool.pytest.ini_options]\naddopts = '-x'\n"
	const section = "[pytest]\naddopts = -x\n"
	for _, c := range []struct {
		file, before, after string
		same                bool
	}{
		{"pyproject.toml", table, "[project]\nversion = '2'\n" + table + "[tool.ruff]\nfix = true\n", true},
		{"pyproject.toml", table, "# A comment\r\n[tool.pytest]\r\nini_options.addopts = \"-x\"\r\n", true},
		{"pyproject.toml", table, table + "xfail_strict = true\n", false},
		{"pyproject.toml", table, table + "[tool.some-plug-in]\non = true\n", false},
		{"pyproject.toml", table, table + "[broken", false},
		{"tox.ini", section, "[tox]\nenvlist = py\n" + section, true},
		{"tox.ini", section, section + "  -q\n", false},
		{"tox.ini", "\uFEFF" + section, "\uFEFF" + section + "  -q\n", false},
		{"tox.ini", "[tox]\r[pytest]\r", "[tox]\r[pytest]\raddopts = -x\r", false},
		{"setup.cfg", "", "[tool:pytest]\n", false},
		{"pytest.ini", "", "# A comment\n", false},
	} {
		before, after := Runner.Settings(c.file, []byte(c.before)), Runner.Settings(c.file, []byte(c.after))
		if bytes.Equal(before, after) != c.same {
			t.Errorf("in %s, %q and %q give %q and %q", c.file, c.before, c.after, before, after)
		}
	}
}
