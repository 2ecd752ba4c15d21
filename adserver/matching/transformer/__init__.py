"""MiniLM, rebuilt from its weights: the published graph spends over a tenth of its time on needless steps."""
