// Package models stores and scores tree models.
//
// Every model, whether cisave, LightGBM or XGBoost trained it, becomes an [Ensemble], is stored as LightGBM text, and
// is scored by a [Model]. A [Bundle] is the set of models behind one decision.
//
// Start with [Open], which reads a bundle, or [Load], which reads one model. Then [Model.Bind] matches a model's
// features to the columns of your rows by name.
package models
