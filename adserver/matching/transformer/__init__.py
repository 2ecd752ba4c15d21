"""MiniLM, rebuilt from its weights: the published graph spends a sixth of its time on needless steps."""
