"""The demo: a toy agent, the made-up project it works on, and the model's side as a script."""
