package impact_test

import "testing"

const (
	javaA = "src/main/java/p/A.java"
	javaB = "src/main/java/p/B.java"
)

var javaProject = files{
	javaA:                        "package p; class A {}",
	javaB:                        "package p; class B {}",
	"src/test/java/p/ATest.java": "package p; class ATest { A a; }",
	"src/test/java/p/BTest.java": "package p; class BTest { B b; }",
}

func TestJavaSelection(t *testing.T) {
	checkSelections(t, javaProject, []selectionCase{
		{
			name:   "plain import",
			with:   files{javaB: `package p; class B { Object c = Charset.forName(name); }`},
			change: javaA,
			want:   onlyA,
		},
		{
			name:   "reflection",
			with:   files{javaB: "package p; class B { Object c = Class.forName(name); }"},
			change: javaA,
			want:   both,
		},
		{
			name:   "service provider",
			with:   files{"src/main/resources/META-INF/services/java.sql.Driver": "p.A\n"},
			change: javaA,
			want:   both,
		},
		{
			name:   "injection",
			with:   files{javaB: "package p; import org.springframework.stereotype.Service; class B {}"},
			change: javaA,
			want:   both,
		},
		{
			name:   "main class",
			with:   files{"pom.xml": "<mainClass>p.A</mainClass>"},
			change: javaA,
			want:   onlyA,
		},
		{
			name:   "resource",
			with:   files{"src/main/resources/x.txt": ""},
			change: "src/main/resources/x.txt",
			want:   both,
		},
	})
}
