"""Whether extra features improve an SVM classification."""
