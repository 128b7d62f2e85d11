"""How a run's threads were set up, in a form that is the same from one run to the next.

A setup is a thread's system prompt, instructions, tools and parameters. What was said in the
thread, and how many turns it took, are no part of it.
"""
