// Package replay decides a project's recorded builds in order, as a pipeline would have.
//
// For each build it makes the [infer.Request] that CI would have made, calls [infer.Decide], and then shows the history
// a [features.Run] that holds only what really ran. The outcome of a skipped build or test stays hidden.
//
// [Builds] replays whole builds under many settings of a gate at once, and [Tests] replays per-test results under one
// policy. [Rules] replays HybridTestSkip's rules as its paper does. The Walk functions leave the deciding to their
// caller, which is how training gets its rows.
package replay
