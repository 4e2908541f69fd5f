package changes_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/changes"
)

func ExampleRead() {
	classify := func(path string) datasets.FileKind {
		if strings.HasSuffix(path, ".md") {
			return datasets.Doc
		}
		return datasets.Source
	}
	commits, err := changes.Read("testdata/acme+shop", classify, datasets.DetectDateOrder)
	if err != nil {
		log.Fatal(err)
	}

	for _, file := range commits["aaa"].Files {
		fmt.Printf("%s (%s) is new: %t\n", file.Path, file.Kind, !file.Old.Exists())
	}
	// Output:
	// README.md (doc) is new: true
	// cart.py (source) is new: false
}
