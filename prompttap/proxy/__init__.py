"""The relay: moves bytes as they come and notes them down. It knows no dialect."""
