package tasks

import (
	"errors"
	"runtime"
	"slices"
	"testing"
)

func TestResultsAreInTheOrderOfTheTasks(t *testing.T) {
	square := func(number int) (int, error) { return number * number, nil }
	got, err := Run(t.Context(), nil, "squaring", 5, square)
	if err != nil || !slices.Equal(got, []int{0, 1, 4, 9, 16}) {
		t.Errorf("got %v and the error %v", got, err)
	}
}

func TestNoTaskStartsAfterOneHasFailed(t *testing.T) {
	// With one processor, the tasks run one after another.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	errBroken := errors.New("broken")
	var started []int
	failSecond := func(number int) (int, error) {
		started = append(started, number)
		if number == 1 {
			return 0, errBroken
		}
		return number, nil
	}

	_, err := Run(t.Context(), nil, "failing", 5, failSecond)
	if !errors.Is(err, errBroken) || !slices.Equal(started, []int{0, 1}) {
		t.Errorf("the tasks %v started, and the error is %v", started, err)
	}
}
