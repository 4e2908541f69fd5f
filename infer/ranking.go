package infer

// rankByRisk scores the tests with the bundle's model. They must still be in the order of the request.
func rankByRisk(s *suite) {
	s.History.TestRows(s.Tests, s.Commits, func(place int, row []float64) {
		test := s.tests[place]
		test.risk = s.engine.testRisk.Predict(row)
		test.priority = test.risk
	})
}

func rankByRiskPerSecond(s *suite) {
	rankByRisk(s)
	for _, test := range s.tests {
		test.priority /= test.cost
	}
}

// rankByFailures is GoogleTCP: the more often a test has failed, the sooner it runs.
func rankByFailures(s *suite) {
	for _, test := range s.tests {
		test.priority = float64(test.Failures)
	}
}

func rankByShortness(s *suite) {
	for _, test := range s.tests {
		test.priority = 1 / test.cost
	}
}

// RunsSinceNoFailure is how long ago the simple rules take a test to have failed, if it never has.
const RunsSinceNoFailure = 1000

func rankByRecentFailure(s *suite) {
	for _, test := range s.tests {
		runs := RunsSinceNoFailure
		if test.Failures > 0 {
			runs = test.RunsSinceFailure
		}
		test.priority = 1 / float64(runs+1)
	}
}

func rankByRecentFailurePerSecond(s *suite) {
	rankByRecentFailure(s)
	for _, test := range s.tests {
		test.priority /= test.cost
	}
}
