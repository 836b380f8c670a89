"""The names that `compare` and `enhance` accept. They stand apart so that ``--help`` imports nothing heavy."""

METHODS = ("original", "assorep", "powers", "af", "af+x", "cram-d", "cram-c", "fs-mi", "fs-lr")
CLASSIFIERS = ("lr", "svm", "knn", "rf", "perceptron", "gnb")
ASSOCIATIONS = ("dcor", "dcor-u", "pearson", "spearman", "nmi", "mic", "mice")  # dcor-u is bias-corrected
