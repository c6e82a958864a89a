"""What commands and a server share: loaded models, typed queries, and background jobs."""
