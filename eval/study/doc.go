// Package study answers, on any dataset, the nine research questions of HybridCISave's paper.
//
// A study has two phases. [Study.RunFolds] fits each fold's models and measures the projects that the fold holds out
// (fold.go). It does so once for all the questions that are asked, and keeps its work in a [Cache] for later ones.
// [Study.Answer] then turns the measurements into a section of a report for each question (analysis.go).
// Each question is in the file that bears its number, from rq1_rivals.go to rq9_net_savings.go.
//
// Safety is the share of its failing builds that the median project sees. Techniques are compared at matched safety:
// each takes the setting that saves most while it is at least that safe.
package study
