package lab

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestGoldenFitHelp(t *testing.T) {
	clitest.Golden(t, "fit-help", lab.OK(t, "fit", "--help").Stdout)
}

func TestGoldenWorkerHelp(t *testing.T) {
	// The default of --tasks is the number of processors.
	processors := regexp.MustCompile(`\(default \d+\)`)
	help := lab.OK(t, "worker", "--help").Stdout
	clitest.Golden(t, "worker-help", processors.ReplaceAllString(help, "(default PROCESSORS)"))
}

func TestGoldenFit(t *testing.T) {
	var table strings.Builder
	table.WriteString("author,size,weight,failed\n")
	for size := range 100 {
		fmt.Fprintf(&table, "ann,%d,%d,%t\n", size, size%5, size >= 60)
	}
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(dir+"/builds.csv", []byte(table.String()), 0o600))

	var transcript strings.Builder
	for _, flags := range []string{
		"--label failed --learner forest --trees 5",
		"--label failed --learner boost --trees 3 --weight weight --drop author",
		"--label failed --learner forest --leaves 4",
		"--label failed --learner boost --learning-rate 2",
		"--label outcome --learner boost",
		"--label size --learner boost",
	} {
		args := append([]string{"fit", dir + "/builds.csv", "--out", dir + "/model.txt"}, strings.Fields(flags)...)
		result := lab.Run(t, args...)
		fmt.Fprintf(&transcript, "$ cisave-lab %s\n", strings.Join(args, " "))
		fmt.Fprintf(&transcript, "stdout: %q\n%sexit code %d\n\n", result.Stdout, result.Stderr, result.Code)
	}

	seconds := regexp.MustCompile(`in \d+\.\d\d s`)
	text := strings.ReplaceAll(transcript.String(), dir+"/", "")
	clitest.Golden(t, "fit", seconds.ReplaceAllString(text, "in 0.00 s"))
}
