package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

// model is a small graph that is judged by brute force, with none of the planner's code. A component requires only earlier ones.
type model []struct {
	versions int
	// required holds the parts of an AND, each the alternatives of an XOR.
	required [][]int
	rules    []rule
}

// rule sees the version, from 1, of each component that its owner is built on, and 0 for the others.
type rule struct {
	text  string
	holds func(versions []int) bool
}

func drawRule(t *rapid.T, m model, below []int, depth int) rule {
	operator := rapid.SampledFrom([]string{"", "=", "!=", "<", ">=", "not", "and", "or", "xor", "implies"}[:5+min(depth, 1)*5]).Draw(t, "operator")
	if slices.Contains([]string{"not", "and", "or", "xor", "implies"}, operator) {
		a := drawRule(t, m, below, depth-1)
		b := drawRule(t, m, below, depth-1)
		if operator == "not" {
			return rule{"not " + a.text, func(v []int) bool { return !a.holds(v) }}
		}
		return rule{fmt.Sprintf("(%s %s %s)", a.text, operator, b.text), func(v []int) bool {
			x := a.holds(v)
			y := b.holds(v)
			return map[string]bool{"and": x && y, "or": x || y, "xor": x != y, "implies": !x || y}[operator]
		}}
	}
	c := rapid.SampledFrom(below).Draw(t, "component")
	bound := rapid.IntRange(1, m[c].versions).Draw(t, "bound")
	if operator == "" {
		return rule{fmt.Sprint("c", c), func(v []int) bool { return v[c] > 0 }}
	}
	return rule{fmt.Sprintf("c%d %s %d", c, operator, bound), func(v []int) bool {
		return v[c] > 0 && map[string]bool{"=": v[c] == bound, "!=": v[c] != bound, "<": v[c] < bound, ">=": v[c] >= bound}[operator]
	}}
}

func drawModel(t *rapid.T) (m model, text string) {
	m = make(model, rapid.IntRange(2, 5).Draw(t, "components"))
	below := map[int][]int{}
	for c := range m {
		m[c].versions = rapid.IntRange(1, 3).Draw(t, "versions")
		below[c] = []int{c}
		if c > 0 {
			m[c].required = rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.IntRange(0, c-1), 1, 2, rapid.ID), 1, 2).Draw(t, "required")
		}
		var parts, rules []string
		for _, alternatives := range m[c].required {
			parts = append(parts, fmt.Sprintf("(c%d)", alternatives[0]))
			if len(alternatives) > 1 {
				parts[len(parts)-1] = fmt.Sprintf("(c%d xor c%d)", alternatives[0], alternatives[1])
			}
			below[c] = slices.Concat(below[c], below[alternatives[0]], below[alternatives[len(alternatives)-1]])
		}
		for range min(c, rapid.IntRange(0, 1).Draw(t, "rules")) {
			r := drawRule(t, m, below[c], 2)
			m[c].rules = append(m[c].rules, r)
			rules = append(rules, `"`+r.text+`"`)
		}
		text += fmt.Sprintf("[components.c%d]\nversions = [%s]\nrequires = %q\nconstraints = [%s]\n", c, `"1","2","3"`[:4*m[c].versions-1], strings.Join(parts, " and "), strings.Join(rules, ","))
	}
	return m, text
}

// relationsOf names the direct dependencies of a configuration, in order.
func relationsOf(configuration Configuration) (names []string) {
	versions := map[string]string{}
	for _, instance := range configuration {
		versions[instance.Component] = instance.Version
		name := instance.String()
		for _, provider := range slices.Compact(slices.Sorted(slices.Values(instance.Providers))) {
			name += " " + provider + "@" + versions[provider]
		}
		names = append(names, name)
	}
	return slices.Sorted(slices.Values(names))
}

// configurations returns the relations of every valid configuration of a subject, by trying every version and alternative.
func (m model) configurations(subject int, withheld Release) (all [][]string) {
	versions := make([]int, len(m))
	providers := make([][]int, len(m))
	var under func(c int, into []int) []int
	under = func(c int, into []int) []int {
		into[c] = versions[c]
		for _, p := range providers[c] {
			under(p, into)
		}
		return into
	}
	var try func(c int)
	try = func(c int) {
		if c <= subject {
			for choice := range m[c].versions << len(m[c].required) {
				versions[c] = 1 + choice>>len(m[c].required)
				providers[c] = nil
				for part, alternatives := range m[c].required {
					providers[c] = append(providers[c], alternatives[(choice>>part&1)%len(alternatives)])
				}
				try(c + 1)
			}
			return
		}
		var configuration Configuration
		for c, version := range under(subject, make([]int, len(m))) {
			instance := Instance{Release: Release{fmt.Sprint("c", c), fmt.Sprint(version)}}
			if version == 0 {
				continue
			} else if instance.Release == withheld || slices.ContainsFunc(m[c].rules, func(r rule) bool { return !r.holds(under(c, make([]int, len(m)))) }) {
				return
			}
			for _, p := range providers[c] {
				instance.Providers = append(instance.Providers, fmt.Sprint("c", p))
			}
			configuration = append(configuration, instance)
		}
		all = append(all, relationsOf(configuration))
	}
	try(0)
	return all
}

func setOf(configurations [][]string) map[string]bool {
	set := map[string]bool{}
	for _, name := range slices.Concat(configurations...) {
		set[name] = true
	}
	return set
}

func TestPlansAgreeWithBruteForce(outer *testing.T) {
	planned, refused := 0, 0
	testenv.Property(outer, func(t *rapid.T) {
		m, text := drawModel(t)
		satisfiable := true
		whole := [][]string{}
		for c := range m {
			own := m.configurations(c, Release{})
			for v := range m[c].versions {
				satisfiable = satisfiable && slices.ContainsFunc(own, func(names []string) bool {
					return strings.HasPrefix(names[len(names)-1], fmt.Sprintf("c%d@%d", c, v+1))
				})
			}
			whole = append(whole, own...)
		}
		g, err := Load(testenv.WriteFile(outer, "components.toml", text))
		if (err == nil) != satisfiable {
			t.Fatalf("got %v for\n%s", err, text)
		} else if err != nil {
			refused++
			return
		}
		planned++
		check := func(subject string, before Moment, valid, old [][]string) {
			plan, err := Moment{Graph: g}.Plan(subject, before)
			covered := setOf(old)
			for _, configuration := range plan {
				names := relationsOf(configuration)
				size := len(covered)
				maps.Copy(covered, setOf([][]string{names}))
				if !slices.ContainsFunc(valid, func(other []string) bool { return slices.Equal(names, other) }) || len(covered) == size {
					t.Fatalf("%s is invalid, or covers nothing new, in\n%s", configuration, text)
				}
			}
			if err != nil || !maps.Equal(covered, setOf(valid)) {
				t.Fatalf("for %q, %v covers %v, want %v: %v\n%s", subject, plan, covered, setOf(valid), err, text)
			}
		}
		top := len(m) - 1
		released := rapid.IntRange(0, len(m)-1).Draw(t, "released")
		release := Release{fmt.Sprint("c", released), fmt.Sprint(m[released].versions)}
		check("", Moment{}, whole, nil)
		check(fmt.Sprint("c", top), Moment{}, m.configurations(top, Release{}), nil)
		check(fmt.Sprint("c", top), Moment{g, []Release{release}}, m.configurations(top, Release{}), m.configurations(top, release))
	})
	// Both outcomes must be well tried. These are shares, since -short draws fewer graphs.
	if drawn := planned + refused; planned*10 < drawn*3 || refused*10 < drawn {
		outer.Errorf("only %d graphs were planned, and %d refused", planned, refused)
	}
}

func TestFaultsInTheFileAreNamed(t *testing.T) {
	const providers = "[components.zlib]\nversions = ['1', '2']\n[components.ssl]\nversions = ['1']\n[components.app]\nversions = ['1']\n"
	for rest, want := range map[string]string{
		"requires = 'app'": "cycle: app requires app",
		"requires = 'b'\n[components.b]\nversions = ['1']\nrequires = 'zlib xor c'\n[components.c]\nversions = ['1']\nrequires = 'app'": "cycle: c requires app requires b requires c",
		"requires = 'zlib and ssl'\nconstraints = ['zlib > 1', 'ssl = 1', 'zlib < 2']":                                                  `app@1 cannot be built, since nothing satisfies app's "zlib > 1" together with app's "zlib < 2";`,
		"requires = 'zlib and ssl xor app'":              "say with brackets",
		"requires = 'zlib or ssl'":                       "only join names with and and xor",
		"requires = 'zlb'":                               `no component "zlb"`,
		"requires = '(zlib'":                             "not closed",
		"requires = 'zlib, ssl'":                         `"," is out of place`,
		"requires = 'zlib'\nconstraints = ['zlib >= 3']": "one of 1, 2",
		"requires = 'zlib'\nconstraints = ['ssl']":       "app is not built on ssl",
		"require = 'zlib'":                               `no setting "components.app.require"`,
		"[components.b]\nversions = ['1', '1']":          "different versions",
		"[components.b]\nversions = [1.10]":              "versions",
		"[components.b]\nversions = ['$(id)']":           "is no name",
		"requires = '" + strings.Repeat("(", 5000) + "'": "limit of 2000 words",
		"#" + strings.Repeat(" ", 1<<20):                 "limit of 1 MiB",
	} {
		if _, err := Load(testenv.WriteFile(t, "components.toml", providers+rest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s gives %v, want %q", rest, err, want)
		}
	}
}
