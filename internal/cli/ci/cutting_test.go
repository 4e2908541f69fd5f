//go:build linux

package ci

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
)

func TestRecallCutsTheCasesThatATraceTiesToAChange(t *testing.T) {
	const tests = `import time
import pytest
import tax

@pytest.mark.parametrize("price", range(1, 21))
def test_tax(price):
    assert tax.tax(price) > 0

@pytest.mark.parametrize("price", range(1, 11))
def test_invoice(price):
    time.sleep(0.1)
    assert tax.label() and tax.tax(price) > 0
`
	s, command := newTaxOffice(t)
	s.Commit("Test more", files{"test_tax.py": tests})
	s.do("run", command...)
	s.Git("checkout", "-q", "-b", "work")
	cut := append([]string{"--recall", "0.95"}, command...)
	setTax := func(expression string, more files) {
		more["tax.py"] = strings.Replace(fmt.Sprintf(taxModule, 1, "a"), "price * RATE", expression, 1)
		s.Commit("Change the tax", more)
	}

	setTax("RATE * price", files{})
	output := s.do("run", cut...).Stdout
	if strings.Contains(output, "30 passed") || !strings.Contains(output, "deselected") {
		t.Errorf("pytest says %s", output)
	}
	// A run that was cut by prediction vouches for nothing, so the next one takes the change again.
	s.Commit("Explain", files{"README.md": "Taxes, explained\n"})
	if output := s.do("run", command...).Stdout; !strings.Contains(output, "30 passed") {
		t.Errorf("the next run says %s", output)
	}

	setTax("-price", files{})
	if result := s.try("run", cut...); result.Code != cli.ExitFailed || s.lastRecord().Status != history.Failed {
		t.Errorf("a fault that fails every case gives %+v", result)
	}

	setTax("price * RATE + 1", files{"test_tax.py": tests + "\ndef test_new():\n    assert tax.tax(1) == 1\n"})
	if result := s.try("run", cut...); result.Code != cli.ExitFailed {
		t.Errorf("a new test that fails gives %+v", result)
	}
}
