"""Live updates, looking back, saving, streams, clusters and limits."""
