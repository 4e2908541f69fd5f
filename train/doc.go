// Package train fits a bundle's models on the recorded builds of many projects.
//
// Start with [NewCorpus] and [Corpus.Fit]. A bundle has three parts, which are fitted apart:
//
//   - cisave's own gate (gate.go), which is then calibrated on projects that it has not seen (calibrate.go);
//   - the model that gives each test's risk (test_risk.go), which is learnt from per-test results;
//   - the stack of HybridCISave's models (stack.go), two of which learn from [ci skip] commits (ciskip.go).
//
// Each part draws its samples from a replay of one project at a time, and hands them to a learner from the subpackage
// trees. Thresholds and scores come from inner folds: models that are fitted again without a third of the projects.
package train
