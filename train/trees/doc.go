// Package trees fits random forests and gradient-boosted trees for two classes.
//
// Put the rows in a [Data], and call [ForestSettings.Fit] or [BoostSettings.Fit]. The result is a [models.Ensemble];
// this package does not predict. Both learners take row weights, learn where missing values (NaN) should go, and use
// every processor. The same data and seed give the same model at any number of threads and in any order of columns.
//
// A fit goes through these stages, each in a file of its own:
//
//   - binning.go replaces each value by the number of its bin, once.
//   - histogram.go sums the rows of a node by bin.
//   - split.go finds the best split in a histogram, and partition.go divides a node's rows by it.
//   - forest_grower.go and boost_grower.go repeat that to grow one tree. For boosting, boost_search.go shares the
//     search among threads, and loss.go gives the gradients that a tree is fitted to.
//   - forest.go and boost.go hold the settings and the loop over trees. Start reading there.
package trees
