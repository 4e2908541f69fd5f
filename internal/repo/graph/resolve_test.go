package graph

import "testing"

func TestResolve(t *testing.T) {
	resolver := tree{
		"core/src/test/a/CallTest.java": "class CallTest { @Test void retries() {} @Test void shared() {} }",
		"core/src/test/b/CallTest.java": "class CallTest { @Test void shared() {} }",
		"core/src/test/b/PoolTest.java": "class PoolTest extends BaseTest {}",
		"core/src/test/b/BaseTest.java": "class BaseTest {}",
		"gem/features/cli.feature":      "",
		"spec/unit/lexer_spec.rb":       "",
		"test/api/v2/entries_test.rb":   "",
		"test/api/v1/entries_test.rb":   "",
		"test/misc_test.rb":             "class Shop::RoutingTest; end",
		"test/output_test.rb":           "",
	}.graph().Resolver()
	for name, want := range map[string]string{
		"PoolTest":                     "core/src/test/b/PoolTest.java",
		"PoolTest>BaseTest":            "core/src/test/b/PoolTest.java",
		"a.CallTest":                   "core/src/test/a/CallTest.java",
		"retries[0]":                   "core/src/test/a/CallTest.java",
		"features/cli.feature":         "gem/features/cli.feature",
		"./spec/unit/lexer_spec.rb:12": "spec/unit/lexer_spec.rb",
		"Api::V2::EntriesTest":         "test/api/v2/entries_test.rb",
		"test_path(RoutingTest)":       "test/misc_test.rb",
		"Shop::Output::.render":        "test/output_test.rb",
		"CallTest":                     "",
		"shared":                       "",
		"Expected PoolTest":            "",
		"spec/other/lexer_spec.rb":     "",
	} {
		got := ""
		if file := resolver.Resolve(name); file != nil {
			got = file.Path
		}
		if got != want {
			t.Errorf("%q resolves to %q, want %q", name, got, want)
		}
	}
}
