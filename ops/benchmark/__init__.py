"""The figures of docs/performance.md: the product beside its peers, in one run."""
