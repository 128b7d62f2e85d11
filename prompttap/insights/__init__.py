"""What a capture means: one module a question, on the neutral model alone."""
