package infer

func rankByRisk(s *suite) {
	s.history.tests.Rows(s.request.Tests, s.request.Commits, func(test int, row []float64) {
		c := s.tests[test]
		c.risk = s.engine.testRisk.Predict(row)
		c.priority = c.risk
	})
}

func rankByRiskPerSecond(s *suite) {
	rankByRisk(s)
	for _, c := range s.tests {
		c.priority /= c.cost
	}
}
