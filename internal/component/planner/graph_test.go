package planner

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func TestFaultsInTheFileAreNamed(t *testing.T) {
	// Each case continues the table of app.
	const start = `[components.zlib]
versions = ['1', '2']
[components.ssl]
versions = ['1']
[components.app]
versions = ['1']
`
	const longCycle = `requires = 'b'
[components.b]
versions = ['1']
requires = 'zlib xor c'
[components.c]
versions = ['1']
requires = 'app'`

	for _, c := range []struct{ rest, want string }{
		{"requires = 'app'", "cycle: app requires app"},
		{longCycle, "cycle: c requires app requires b requires c"},
		{
			"requires = 'zlib and ssl'\nconstraints = ['zlib > 1', 'ssl = 1', 'zlib < 2']",
			`app@1 cannot be built, since nothing satisfies app's "zlib > 1" together with app's "zlib < 2";`,
		},
		{"requires = 'zlib and ssl xor app'", "say with brackets"},
		{"requires = 'zlib'\nconstraints = ['zlib implies zlib implies zlib']", "say with brackets"},
		{"requires = 'zlib or ssl'", "only join names with and and xor"},
		{"requires = 'zlib > 1'", "only join names with and and xor"},
		{"requires = 'zlb'", `no component "zlb"`},
		{"requires = '(zlib'", "not closed"},
		{"requires = 'zlib, ssl'", `"," is out of place`},
		{"requires = 'zlib'\nconstraints = ['zlib >= 3']", "one of 1, 2"},
		{"requires = 'zlib'\nconstraints = ['ssl']", "app is not built on ssl"},
		{"require = 'zlib'", `no setting "components.app.require"`},
		{"[components.b]\nversions = ['1', '1']", "different versions"},
		{"[components.b]\nversions = [1.10]", "versions"},
		{"[components.b]\nversions = ['$(id)']", "is no name"},
		{"requires = '" + strings.Repeat("(", 5000) + "'", "limit of 2000 words"},
		{"#" + strings.Repeat(" ", 1<<20), "limit of 1 MiB"},
	} {
		_, err := Load(testenv.WriteFile(t, "components.toml", start+c.rest))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100s gives %v, want %q", c.rest, err, c.want)
		}
	}
}
