package trace

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

func TestASetYieldsItsIDsInOrder(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var ids []ID
		for _, number := range rapid.SliceOf(rapid.Uint32()).Draw(t, "numbers") {
			ids = append(ids, ID(number))
		}
		want := slices.Compact(slices.Sorted(slices.Values(ids)))
		if got := slices.Collect(NewSet(ids).All()); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

var (
	rates   = Key{Kind: Content, Path: "rates.csv"}
	taxTest = Key{Kind: Case, Path: "test_shop.py", Name: "test_tax"}
	tipTest = Key{Kind: Case, Path: "test_shop.py", Name: "test_tip"}
)

// traceOf returns a trace in which one test has passed, and has read a file in some state.
func traceOf(test Key, state string) *Trace {
	t := &Trace{Runner: "pytest", Versions: map[string]string{"money": "1"}}
	builder := NewBuilder(t)
	builder.Use(test, rates)
	t.Nodes[builder.ID(test)].Passed = true
	t.Nodes[builder.ID(rates)].State = state
	return t
}

func usesOf(t *Trace, user Key) []Key {
	var keys []Key
	for id := range t.Nodes[NewBuilder(t).ID(user)].Uses.All() {
		keys = append(keys, t.Nodes[id].Key)
	}
	return keys
}

func TestATraceIsReadAsItWasWritten(t *testing.T) {
	want := traceOf(taxTest, "one")
	want.Sources = map[string]*Source{"shop.py": {State: "two"}, "tax.py": {Definitions: []Definition{{Name: "tax"}}}}
	want.Nodes = append(want.Nodes, make([]Node, nodesPerPart)...)
	got := testenv.Must(Decode(testenv.Must(want.Encode())(t)))(t)
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestADamagedOrNewerTraceIsRefused(t *testing.T) {
	encoded := testenv.Must(traceOf(taxTest, "one").Encode())(t)
	dangling := &Trace{Nodes: []Node{{Key: taxTest, Uses: NewSet([]ID{1})}}}
	if _, err := Decode(testenv.Must(dangling.Encode())(t)); !errors.Is(err, ErrDamaged) {
		t.Errorf("a trace that lacks a node gives %v", err)
	}
	for size := range encoded {
		if _, err := Decode(encoded[:size]); !errors.Is(err, ErrDamaged) {
			t.Errorf("the first %d bytes give %v", size, err)
		}
	}

	encoded[0] = Version + 1
	if _, err := Decode(encoded); err == nil || !strings.Contains(err.Error(), "upgrade cisave") {
		t.Errorf("a newer trace gives %v", err)
	}
}

func TestShardsAreJoined(t *testing.T) {
	whole := traceOf(taxTest, "one")
	builder := NewBuilder(whole)
	builder.AddShard(traceOf(tipTest, "one"))
	for _, test := range []Key{taxTest, tipTest} {
		if uses := usesOf(whole, test); !slices.Equal(uses, []Key{rates}) || !whole.Nodes[builder.ID(test)].Passed {
			t.Errorf("%s uses %v, or has not passed", test, uses)
		}
	}
	if state := whole.Nodes[builder.ID(rates)].State; state != "one" || whole.Problem != "" {
		t.Errorf("the state is %q, and the problem %q", state, whole.Problem)
	}
}

func TestShardsThatDisagreeVouchForNeitherState(t *testing.T) {
	whole := traceOf(taxTest, "one")
	other := traceOf(tipTest, "two")
	other.Versions["money"] = "2"
	builder := NewBuilder(whole)
	builder.AddShard(other)
	if state := whole.Nodes[builder.ID(rates)].State; state == "one" || state == "two" || whole.Problem == "" {
		t.Errorf("the state is %q, and the problem %q", state, whole.Problem)
	}
}

func TestALineStandsForItsDefinitionOrElseForTheWholeFile(t *testing.T) {
	tax := Definition{Name: "tax", Form: Function, Line: 3, EndLine: 5}
	for line, want := range map[string]Key{
		"3": {Kind: Code, Path: "shop.py", Name: "function tax"},
		"9": {Kind: Content, Path: "shop.py"},
	} {
		built := &Trace{Sources: map[string]*Source{"shop.py": {Definitions: []Definition{tax}}}}
		NewBuilder(built).AddRecording(Recording{Nodes: []RecordedNode{
			{Key: Key{Kind: EnteredFunction, Path: "shop.py", Name: line}},
			{Key: taxTest, Uses: []byte{0, 0, 0, 0}},
		}})
		if got := usesOf(built, taxTest); !slices.Equal(got, []Key{want}) {
			t.Errorf("line %s gives %v, want %v", line, got, want)
		}
	}
}

func TestParseMention(t *testing.T) {
	x, m := SymbolOf("x"), SymbolOf("m")
	for text, want := range map[string]Mention{
		"x":     {Name: x},
		"m.x()": {Name: x, Module: m, IsCall: true},
		"p/m.x": {Name: x, Module: m, Package: SymbolOf("p")},
		".x'":   {Name: x, IsMember: true, IsText: true},
		"C>.x":  {Name: x, IsMember: true, Owner: SymbolOf("C")},
		"^.x&":  {Name: x, IsMember: true, IsOwn: true, IsHolder: true},
		"x:":    {Name: x, IsAnnotation: true},
	} {
		if got := ParseMention(text); got != want {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}
