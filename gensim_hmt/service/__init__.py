"""What a server holds between requests: loaded models, and their background jobs."""
