"""Instructions, scripts, stats and saved stories. No models."""
